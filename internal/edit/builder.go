package edit

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/diag"
)

// listFor returns the list that the builder's Apply or Merge gives a target.
//
// The builder works on API types, which cannot hold all that a file may: a
// placeholder, or an entry with a fault. So it gets a ReplicaSet with stand-ins
// for those, and they are put back afterwards.
func (a *Apply) listFor(t source.Target, existing *manifest.Node) (*manifest.Node, diag.List) {
	var placeholders standIns
	set := &appsv1.ReplicaSet{}
	set.Spec.Selector = noWorkload
	if t.Workload != nil && a.takesSelector {
		pods, faults := podsOf(t)
		if faults != nil {
			return nil, faults
		}
		set.Spec.Selector = placeholders.hideIn(pods.OwnSelector())
		set.Spec.Template.Labels = pods.Labels
	}
	list := &set.Spec.Template.Spec.TopologySpreadConstraints
	for i, entry := range existing.Elements() {
		*list = append(*list, corev1.TopologySpreadConstraint{
			MaxSkew:           int32(-i), // the builder's own are above 0
			TopologyKey:       entry.Get("topologyKey").Scalar(),
			WhenUnsatisfiable: corev1.UnsatisfiableConstraintAction(entry.Get("whenUnsatisfiable").Scalar()),
		})
	}
	fitted := a.builderFor(t)
	put := fitted.Apply
	if a.Mode == Merge {
		put = fitted.Merge
	}
	var refusal *field.Error
	if errors.As(put(set), &refusal) {
		fault := decode.Fault{AtKey: true, Message: "with the workload's selector, " + refusal.Error()}
		return nil, decode.Invalid(t.Site, t.List, fault)
	}

	if t.Workload == workload.Pod {
		pods, _ := decode.Pods(t.Object, t.Workload)
		*list = pods.KeepAdmitted(*list, decode.Constraints(existing, decode.Kubernetes).Constraints)
	}
	out := manifest.NewList()
	for _, c := range *list {
		if c.MaxSkew <= 0 {
			out.Items = append(out.Items, existing.Items[-c.MaxSkew])
			continue
		}
		c.LabelSelector = placeholders.restoreIn(c.LabelSelector)
		entry, _ := manifest.FromValue(c) // API types always encode
		out.Items = append(out.Items, entry)
	}
	return out, nil
}

// builderFor fits a preset to the target's kind. A list outside a workload is taken to be a Deployment's.
func (a *Apply) builderFor(t source.Target) spread.Builder {
	if t.Workload == nil {
		return a.Builder.ForKind(workload.Deployment.Name)
	}
	return a.Builder.ForKind(t.Kind)
}

// podsOf fails if the target has no selector to give. A fault in what is not copied is for lint to report.
func podsOf(t source.Target) (workload.Pods, diag.List) {
	pods, faults := decode.Pods(t.Object, t.Workload)
	if pods.Selector != nil && pods.OwnSelector() == pods.Selector {
		faults = slices.DeleteFunc(faults, func(f decode.Fault) bool { return !f.Path.Within(t.Workload.Selector) })
	}
	if pods.OwnSelector() == nil && len(faults) == 0 {
		const message = "the pods have no labels to select them by; " +
			"label them, write a labelSelector in the parameters, or choose other workloads with --kind or -l"
		faults = []decode.Fault{{Path: t.Workload.PodLabels(), AtKey: true, Message: message}}
	}
	return pods, decode.Invalid(t.Site, "", faults...)
}

const standInPrefix = "topospread-stand-in-"

// noWorkload stands for the selector of a list that has no workload, and so is left without one.
var noWorkload = &metav1.LabelSelector{MatchLabels: map[string]string{standInPrefix + "selector": ""}}

// standIns holds the placeholders, such as ${APP}, that valid words stand in for.
type standIns []string

func (s *standIns) hideIn(selector *metav1.LabelSelector) *metav1.LabelSelector {
	return replaceInSelector(selector, func(word string) string {
		if !phrase.IsPlaceholder(word) {
			return word
		}
		*s = append(*s, word)
		return standInPrefix + strconv.Itoa(len(*s)-1)
	})
}

func (s *standIns) restoreIn(selector *metav1.LabelSelector) *metav1.LabelSelector {
	if maps.Equal(selector.MatchLabels, noWorkload.MatchLabels) {
		return nil
	}
	return replaceInSelector(selector, func(word string) string {
		number, isStandIn := strings.CutPrefix(word, standInPrefix)
		if i, err := strconv.Atoi(number); isStandIn && err == nil && 0 <= i && i < len(*s) {
			return (*s)[i]
		}
		return word
	})
}

// replaceInSelector returns a copy of a selector with each key and value replaced.
func replaceInSelector(selector *metav1.LabelSelector, replace func(string) string) *metav1.LabelSelector {
	out := selector.DeepCopy()
	clear(out.MatchLabels)
	for key, value := range selector.MatchLabels {
		out.MatchLabels[replace(key)] = replace(value)
	}
	for i, e := range out.MatchExpressions {
		out.MatchExpressions[i].Key = replace(e.Key)
		for j, value := range e.Values {
			e.Values[j] = replace(value)
		}
	}
	return out
}
