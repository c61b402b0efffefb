package model

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/kube/workload"
)

// A Template describes pods that are alike to the scheduler. It never changes.
type Template struct {
	Identity
	// Spec's constraints and affinity are as written, without matchLabelKeys merged in.
	Spec *corev1.PodSpec
	// DefaultSelector is what the pods' owner and Services demand. Without it the default constraints do not apply.
	DefaultSelector []metav1.LabelSelectorRequirement
	// Revision rises with each rollout.
	Revision int
	// Variant tells apart the templates of one owner and revision, other than by ordinal.
	Variant int
	// ClaimsOf returns the claims of the pod with an ordinal. It is nil if the pods have none.
	ClaimsOf func(ordinal int) []*Claim
	// IsDaemon says that each pod is tied to one node.
	IsDaemon bool
	// DeletionCost is higher for the pods that a ReplicaSet would rather keep.
	DeletionCost int32

	// Complete fills in the rest.
	Matcher Matcher
	Usage   Usage
	Terms   []Term
	Ports   []Port
}

// An Identity is what selectors look at.
type Identity struct {
	Namespace               string
	Labels, NamespaceLabels map[string]string
}

// Complete works out what follows from the spec.
func (t Template) Complete() *Template {
	t.Matcher = MatcherFor(t.Spec)
	t.Usage = UsageOf(t.Spec)
	if t.IsDaemon {
		t.Usage.Daemons = 1
	}
	t.Ports = portsOf(t.Spec)
	affinity := ptr.Deref(t.Spec.Affinity, corev1.Affinity{})
	t.Terms = nil
	if a := affinity.PodAffinity; a != nil {
		t.addTerms(false,
			a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if a := affinity.PodAntiAffinity; a != nil {
		t.addTerms(true,
			a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	return &t
}

// Claims returns the claims of the pod with an ordinal.
func (t *Template) Claims(ordinal int32) []*Claim {
	if t.ClaimsOf == nil {
		return nil
	}
	return t.ClaimsOf(int(ordinal))
}

// A Term is one of pod affinity or anti-affinity.
type Term struct {
	corev1.PodAffinityTerm
	IsAnti bool
	// Weight is 0 for a required term.
	Weight int32

	namespace    string
	requirements []metav1.LabelSelectorRequirement
}

func (t *Template) addTerms(
	isAnti bool, required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm,
) {
	add := func(term corev1.PodAffinityTerm, weight int32) {
		requirements := workload.Merged(term.LabelSelector, term.MatchLabelKeys, t.Labels)
		for _, key := range term.MismatchLabelKeys {
			if value, isLabelled := t.Labels[key]; isLabelled {
				requirements = append(requirements, metav1.LabelSelectorRequirement{
					Key: key, Operator: metav1.LabelSelectorOpNotIn, Values: []string{value},
				})
			}
		}
		t.Terms = append(t.Terms, Term{term, isAnti, weight, t.Namespace, requirements})
	}
	for _, term := range required {
		add(term, 0)
	}
	for _, term := range preferred {
		add(term.PodAffinityTerm, max(term.Weight, 1))
	}
}

// WithoutSelector returns the term less all that says which pods it is about.
func (t *Term) WithoutSelector() Term {
	bare := *t
	bare.LabelSelector, bare.MatchLabelKeys, bare.MismatchLabelKeys, bare.requirements = nil, nil, nil, nil
	bare.NamespaceSelector, bare.Namespaces, bare.namespace = nil, nil, ""
	return bare
}

// Matches reports whether the term is about some pods.
func (t *Term) Matches(pods *Identity) bool {
	inScope := slices.Contains(t.Namespaces, pods.Namespace)
	if t.NamespaceSelector != nil {
		inScope = inScope || workload.Meets(pods.NamespaceLabels, workload.Requirements(t.NamespaceSelector)...)
	} else if len(t.Namespaces) == 0 {
		inScope = pods.Namespace == t.namespace
	}
	return inScope && t.LabelSelector != nil && workload.Meets(pods.Labels, t.requirements...)
}

// A Port is one that a pod takes on its node.
type Port struct {
	number   int32
	protocol corev1.Protocol
	address  string
}

const anyAddress = "0.0.0.0"

func portsOf(spec *corev1.PodSpec) (ports []Port) {
	runsOnce := func(c corev1.Container) bool { return c.RestartPolicy == nil }
	sidecars := slices.DeleteFunc(slices.Clone(spec.InitContainers), runsOnce)
	for _, container := range slices.Concat(spec.Containers, sidecars) {
		for _, p := range container.Ports {
			number := p.HostPort
			if spec.HostNetwork {
				number = p.ContainerPort
			}
			if number > 0 {
				protocol := cmp.Or(p.Protocol, corev1.ProtocolTCP)
				ports = append(ports, Port{number, protocol, cmp.Or(p.HostIP, anyAddress)})
			}
		}
	}
	return ports
}

// SharesPort reports whether pods of the two templates cannot be on one node.
func (t *Template) SharesPort(other *Template) bool {
	for _, a := range t.Ports {
		for _, b := range other.Ports {
			sharesAddress := a.address == b.address || a.address == anyAddress || b.address == anyAddress
			if a.number == b.number && a.protocol == b.protocol && sharesAddress {
				return true
			}
		}
	}
	return false
}
