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

// A repulsion is one term of a workload's pod anti-affinity.
// People use it in place of a constraint, with the same slips.
type repulsion struct {
	corev1.PodAffinityTerm
	*Subject
	at         fieldpath.Path
	isRequired bool
}

// orInAntiAffinity adds to a rule a check on each such term.
func orInAntiAffinity(rule func(*Subject) []Finding, check func(repulsion) *draft) func(*Subject) []Finding {
	return func(s *Subject) []Finding {
		findings := rule(s)
		for _, r := range s.repulsions() {
			if f := check(r); f != nil {
				findings = append(findings, f.finding())
			}
		}
		return findings
	}
}

func (s *Subject) repulsions() (all []repulsion) {
	if s.pods == nil || s.pods.Spec.Affinity == nil || s.pods.Kind == workload.DaemonSet {
		return nil
	}
	anti := ptr.Deref(s.pods.Spec.Affinity.PodAntiAffinity, corev1.PodAntiAffinity{})
	path := s.pods.Kind.PodSpec().Join("affinity.podAntiAffinity")
	for i, term := range anti.RequiredDuringSchedulingIgnoredDuringExecution {
		all = append(all, repulsion{
			term, s, path.Child("requiredDuringSchedulingIgnoredDuringExecution").Index(i), true,
		})
	}
	for i, term := range anti.PreferredDuringSchedulingIgnoredDuringExecution {
		at := path.Child("preferredDuringSchedulingIgnoredDuringExecution").Index(i).Child("podAffinityTerm")
		all = append(all, repulsion{term.PodAffinityTerm, s, at, false})
	}
	return all
}

func (r repulsion) isInOwnNamespace() bool {
	return len(r.Namespaces) == 0 && r.NamespaceSelector == nil
}

func (r repulsion) advice() string {
	if own := r.pods.OwnSelector(); own != nil {
		return "select " + describe(own)
	}
	return "select the pods by their labels"
}

func repulsionSelectorMissing(r repulsion) *draft {
	if r.LabelSelector != nil {
		return nil
	}
	return found(r.at.Child("labelSelector"), "is missing: the term matches no pods, so it keeps none apart; %s",
		r.advice())
}

// A term may well be meant for another workload, also one that is not in the input.
func repulsionSelectorMismatch(r repulsion) *draft {
	e, misses := r.unmet(r.LabelSelector)
	if !misses || !r.isInOwnNamespace() || r.firstMatched(func(*workload.Workload) bool { return true }) != nil {
		return nil
	}
	f := found(r.at.Child("labelSelector"), "matches neither the workload's own pods, which lack %s, nor any other "+
		"in the input, so it keeps none apart; %s", workload.Describe(e), r.advice())
	namesIt := func(value string) bool { return strings.HasSuffix("-"+value, "-"+r.pods.Meta.GetName()) }
	if workload.MissesBySlips(r.LabelSelector, r.pods.Labels) || slices.ContainsFunc(e.Values, namesIt) {
		return f
	}
	return f.asNote()
}

func (r repulsion) firstMatched(isWanted func(*workload.Workload) bool) *workload.Workload {
	requirements := workload.Merged(r.LabelSelector, r.MatchLabelKeys, r.pods.Labels)
	for other := range r.world.byLabel.Candidates(r.pods.Namespace(), requirements) {
		if isWanted(other) && workload.Meets(other.Labels, requirements...) {
			return other
		}
	}
	return nil
}

func repulsionSelectorOverlap(r repulsion) *draft {
	_, misses := r.unmet(r.LabelSelector)
	isNarrowed := len(r.MatchLabelKeys)+len(r.MismatchLabelKeys) > 0
	if !r.isRequired || r.LabelSelector == nil || misses || isNarrowed || !r.isInOwnNamespace() ||
		r.pods.Kind == workload.Pod {
		return nil
	}
	other := r.firstMatched(func(w *workload.Workload) bool { return identityOf(w) != identityOf(&r.pods.Workload) })
	if other == nil {
		return nil
	}
	f := found(r.at.Child("labelSelector"), "also matches the pods of %s, so each of those needs a domain of its own "+
		"too, or stays Pending; add a label that only these pods have", other)
	// Where the other has such a rule too, or is listed beside this one, the two are meant to keep apart.
	isMutual := ptr.Deref(other.Spec.Affinity, corev1.Affinity{}).PodAntiAffinity != nil
	listsSeveral := func(e metav1.LabelSelectorRequirement) bool { return len(e.Values) > 1 }
	if isMutual || slices.ContainsFunc(r.LabelSelector.MatchExpressions, listsSeveral) {
		return f.asNote()
	}
	return f
}

func repulsionKeyDeprecated(r repulsion) *draft {
	current := nodelabel.Successor(r.TopologyKey)
	if current == "" {
		return nil
	}
	return found(r.at.Child("topologyKey"),
		"%s is deprecated, and on nodes without it no pods are kept apart; write %s",
		r.TopologyKey, current)
}

func repulsionKeyTypo(r repulsion) *draft {
	meant := nodelabel.Meant(r.TopologyKey)
	if meant == "" || slices.ContainsFunc(r.world.Nodes,
		func(n corev1.Node) bool { return hasLabel(&n, r.TopologyKey) }) {
		return nil
	}
	return found(r.at.Child("topologyKey"),
		"Kubernetes gives no node the label %s, so no pods are kept apart; did you mean %s?",
		phrase.Quote(r.TopologyKey), meant)
}
