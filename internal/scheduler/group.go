package scheduler

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/nodematch"
	"github.com/topospread/topospread/internal/workload"
)

// A Template describes pods that are alike to the scheduler.
type Template struct {
	Namespace string
	Labels    map[string]string
	// Spec's constraints are as written, without matchLabelKeys merged in.
	Spec *corev1.PodSpec
	// DefaultSelector is what the pods' owner and Services demand. Without it the defaults do not apply.
	DefaultSelector []metav1.LabelSelectorRequirement
	// Defaults holds the constraints of each profile that lists its own, by scheduler name.
	Defaults map[string][]corev1.TopologySpreadConstraint
}

// A Group is the pods of one template.
type Group struct {
	Template
	// Constraints are those in force: the pods' own, or else the defaults.
	Constraints []Constraint
	// lenient is for the system's defaults, which also count nodes that lack one of their keys.
	lenient bool

	matcher          nodematch.Matcher
	requests, scored resources
	repels           []repulsion
	on               map[int]int // how many pods each node has
}

// A Constraint has its selector worked out.
type Constraint struct {
	corev1.TopologySpreadConstraint
	requirements []metav1.LabelSelectorRequirement
}

// IsHard reports whether the constraint filters nodes rather than scoring them.
func (c *Constraint) IsHard() bool { return c.WhenUnsatisfiable == corev1.DoNotSchedule }

// counts reports whether a constraint of g counts the pods of other. An empty selector counts none.
func (c *Constraint) counts(g, other *Group) bool {
	return len(c.requirements) > 0 && other.Namespace == g.Namespace && workload.Meets(other.Labels, c.requirements...)
}

var systemDefaults = []corev1.TopologySpreadConstraint{
	{MaxSkew: 3, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.ScheduleAnyway},
	{MaxSkew: 5, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.ScheduleAnyway},
}

// NewGroup returns a group that has no pods yet.
func (c *Cluster) NewGroup(t Template) *Group {
	g := &Group{Template: t, matcher: nodematch.For(t.Spec), on: map[int]int{}}
	g.requests, g.scored = requestsOf(t.Spec)
	for _, own := range t.Spec.TopologySpreadConstraints {
		g.Constraints = append(g.Constraints, Constraint{own, workload.Merged(own.LabelSelector, own.MatchLabelKeys, t.Labels)})
	}
	if len(g.Constraints) == 0 && len(t.DefaultSelector) > 0 {
		defaults, listed := t.Defaults[cmp.Or(t.Spec.SchedulerName, corev1.DefaultSchedulerName)]
		if !listed {
			defaults, g.lenient = systemDefaults, true
		}
		for _, d := range defaults {
			d.LabelSelector = &metav1.LabelSelector{}
			g.Constraints = append(g.Constraints, Constraint{d, t.DefaultSelector})
		}
	}
	if affinity := t.Spec.Affinity; affinity != nil && affinity.PodAntiAffinity != nil {
		for _, term := range affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			g.repels = append(g.repels, repulsionOf(term, t.Labels))
		}
	}
	if c.groups[t.Namespace] = append(c.groups[t.Namespace], g); len(g.repels) > 0 {
		c.repelling = append(c.repelling, g)
	}
	return g
}

// A repulsion is a term of required pod anti-affinity.
type repulsion struct {
	corev1.PodAffinityTerm
	requirements []metav1.LabelSelectorRequirement
}

func repulsionOf(term corev1.PodAffinityTerm, labels map[string]string) repulsion {
	r := repulsion{term, workload.Merged(term.LabelSelector, term.MatchLabelKeys, labels)}
	for _, key := range term.MismatchLabelKeys {
		if value, labelled := labels[key]; labelled {
			r.requirements = append(r.requirements, metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpNotIn, Values: []string{value}})
		}
	}
	return r
}

// keepsAway reports whether a term of g is about the pods of other. Of a namespace's labels, only its name is known.
func (r *repulsion) keepsAway(g, other *Group) bool {
	inScope := slices.Contains(r.Namespaces, other.Namespace)
	if r.NamespaceSelector != nil {
		inScope = inScope || workload.Meets(map[string]string{corev1.LabelMetadataName: other.Namespace}, workload.Requirements(r.NamespaceSelector)...)
	} else if len(r.Namespaces) == 0 {
		inScope = other.Namespace == g.Namespace
	}
	return inScope && r.LabelSelector != nil && workload.Meets(other.Labels, r.requirements...)
}
