package lint

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/nodelabel"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/text/phrase"
)

// An antiAffinityTerm is one term of a workload's pod anti-affinity, required or preferred.
// People write one in place of a constraint, and make the same mistakes in it.
type antiAffinityTerm struct {
	corev1.PodAffinityTerm
	*Subject
	at         fieldpath.Path
	isRequired bool
}

// alsoInAntiAffinity extends a rule on constraints with a check on each term of pod anti-affinity.
func alsoInAntiAffinity(rule func(*Subject) []Finding, check func(antiAffinityTerm) *draft) func(*Subject) []Finding {
	return func(s *Subject) []Finding {
		findings := rule(s)
		for _, t := range s.allAntiAffinityTerms() {
			if f := check(t); f != nil {
				findings = append(findings, f.finding())
			}
		}
		return findings
	}
}

func (s *Subject) allAntiAffinityTerms() (all []antiAffinityTerm) {
	if s.pods == nil || s.pods.Spec.Affinity == nil || s.pods.Kind == workload.DaemonSet {
		return nil
	}
	anti := ptr.Deref(s.pods.Spec.Affinity.PodAntiAffinity, corev1.PodAntiAffinity{})
	path := s.pods.Kind.PodSpec().Join("affinity.podAntiAffinity")
	for i, term := range anti.RequiredDuringSchedulingIgnoredDuringExecution {
		all = append(all, antiAffinityTerm{
			term, s, path.Child("requiredDuringSchedulingIgnoredDuringExecution").Index(i), true,
		})
	}
	for i, term := range anti.PreferredDuringSchedulingIgnoredDuringExecution {
		at := path.Child("preferredDuringSchedulingIgnoredDuringExecution").Index(i).Child("podAffinityTerm")
		all = append(all, antiAffinityTerm{term.PodAffinityTerm, s, at, false})
	}
	return all
}

func (t antiAffinityTerm) isInOwnNamespace() bool {
	return len(t.Namespaces) == 0 && t.NamespaceSelector == nil
}

func (t antiAffinityTerm) selectorAdvice() string {
	if own := t.pods.OwnSelector(); own != nil {
		return "select " + describe(own)
	}
	return "select the pods by their labels"
}

func termSelectorMissing(t antiAffinityTerm) *draft {
	if t.LabelSelector != nil {
		return nil
	}
	return found(t.at.Child("labelSelector"), "is missing: the term matches no pods, so it keeps none apart; %s",
		t.selectorAdvice())
}

// termSelectorMismatch is only a note unless the selector nearly matches the workload's own pods,
// since a term may be meant for another workload that is not in the input.
func termSelectorMismatch(t antiAffinityTerm) *draft {
	e, misses := t.unmetRequirement(t.LabelSelector)
	if !misses || !t.isInOwnNamespace() || t.firstMatched(func(*workload.Workload) bool { return true }) != nil {
		return nil
	}
	f := found(t.at.Child("labelSelector"), "matches neither the workload's own pods, which lack %s, nor any other "+
		"in the input, so it keeps none apart; %s", workload.Describe(e), t.selectorAdvice())
	namesIt := func(value string) bool { return strings.HasSuffix("-"+value, "-"+t.pods.Meta.GetName()) }
	if workload.MissesBySlips(t.LabelSelector, t.pods.Labels) || slices.ContainsFunc(e.Values, namesIt) {
		return f
	}
	return f.asNote()
}

func (t antiAffinityTerm) firstMatched(isWanted func(*workload.Workload) bool) *workload.Workload {
	requirements := workload.Merged(t.LabelSelector, t.MatchLabelKeys, t.pods.Labels)
	for other := range t.env.byLabel.Candidates(t.pods.Namespace(), requirements) {
		if isWanted(other) && workload.Meets(other.Labels, requirements...) {
			return other
		}
	}
	return nil
}

func termSelectorOverlap(t antiAffinityTerm) *draft {
	_, misses := t.unmetRequirement(t.LabelSelector)
	isNarrowed := len(t.MatchLabelKeys)+len(t.MismatchLabelKeys) > 0
	if !t.isRequired || t.LabelSelector == nil || misses || isNarrowed || !t.isInOwnNamespace() ||
		t.pods.Kind == workload.Pod {
		return nil
	}
	other := t.firstMatched(func(w *workload.Workload) bool { return identityOf(w) != identityOf(&t.pods.Workload) })
	if other == nil {
		return nil
	}
	f := found(t.at.Child("labelSelector"), "also matches the pods of %s, so each of those needs a domain of its own "+
		"too, or stays Pending; add a label that only these pods have", other)
	// Where the other has such a rule too, or is listed beside this one, the two are meant to keep apart.
	isMutual := ptr.Deref(other.Spec.Affinity, corev1.Affinity{}).PodAntiAffinity != nil
	listsSeveral := func(e metav1.LabelSelectorRequirement) bool { return len(e.Values) > 1 }
	if isMutual || slices.ContainsFunc(t.LabelSelector.MatchExpressions, listsSeveral) {
		return f.asNote()
	}
	return f
}

func termKeyDeprecated(t antiAffinityTerm) *draft {
	current := nodelabel.Successor(t.TopologyKey)
	if current == "" {
		return nil
	}
	return found(t.at.Child("topologyKey"),
		"%s is deprecated, and on nodes without it no pods are kept apart; write %s",
		t.TopologyKey, current)
}

func termKeyTypo(t antiAffinityTerm) *draft {
	meant := nodelabel.Meant(t.TopologyKey)
	if meant == "" || slices.ContainsFunc(t.env.Nodes,
		func(n corev1.Node) bool { return hasLabel(&n, t.TopologyKey) }) {
		return nil
	}
	return found(t.at.Child("topologyKey"),
		"Kubernetes gives no node the label %s, so no pods are kept apart; did you mean %s?",
		phrase.Quote(t.TopologyKey), meant)
}
