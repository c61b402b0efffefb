package spread

import (
	"fmt"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/text/phrase"
)

// String describes the constraint on one line, as in
// "kubernetes.io/hostname (ScheduleAnyway, maxSkew 1)". The wording is not stable.
func (c Constraint) String() string {
	parts := []string{string(c.api.WhenUnsatisfiable), "maxSkew " + strconv.Itoa(int(c.api.MaxSkew))}
	if c.api.MinDomains != nil {
		parts = append(parts, "minDomains "+strconv.Itoa(int(*c.api.MinDomains)))
	}
	if c.api.NodeAffinityPolicy != nil {
		parts = append(parts, "nodeAffinityPolicy "+string(*c.api.NodeAffinityPolicy))
	}
	if c.api.NodeTaintsPolicy != nil {
		parts = append(parts, "nodeTaintsPolicy "+string(*c.api.NodeTaintsPolicy))
	}
	if len(c.api.MatchLabelKeys) > 0 {
		parts = append(parts, fmt.Sprint("matchLabelKeys ", c.api.MatchLabelKeys))
	}
	if c.api.LabelSelector != nil {
		parts = append(parts, "labelSelector "+describeSelector(c.api.LabelSelector))
	}
	if c.addedTerms != nil {
		parts = append(parts, "also selecting "+describeSelector(c.addedTerms))
	}
	return phrase.Printable(c.api.TopologyKey + " (" + strings.Join(parts, ", ") + ")")
}

// String describes the list on one line. The wording is not stable.
func (b Builder) String() string {
	if !b.hasList {
		return "no list"
	}
	entries := make([]string, len(b.constraints))
	for i, c := range b.constraints {
		entries[i] = c.String()
	}
	text := "[" + strings.Join(entries, "; ") + "]"
	if b.selector != nil {
		text += " with labelSelector " + phrase.Printable(describeSelector(b.selector))
	}
	return text
}

func describeSelector(selector *metav1.LabelSelector) string {
	return "{" + workload.Describe(workload.Requirements(selector)...) + "}"
}
