// Package validation is the one Go statement of what Kubernetes refuses in a
// list of topology spread constraints. schema/kubernetes.cue says the same in
// CUE, and a property test holds the two equal. It also has what Kubernetes
// refuses in a strategy, a budget and an autoscaler.
package validation

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/text/phrase"
)

// A Fault is one mistake, told both to a person and as the API server tells it.
type Fault struct {
	// Index is that of the constraint.
	Index int
	// Path leads from the list to the value at fault, as in [0].maxSkew.
	Path fieldpath.Path
	// Value is the text at fault, if it is one, and Meant what it is a misspelling of.
	Value, Meant string
	// AtKey says that the last key of Path is at fault rather than its value.
	AtKey bool
	// Enum marks a value outside an enumeration, which the trait refuses too.
	Enum bool
	// Message says what is wrong and what to do. It is empty for a fault that
	// merely follows from another one.
	Message string
	// Errors holds the API server's view, which may split one mistake into several errors.
	Errors field.ErrorList
}

// Rules selects whose verdict to give. The zero value is the current API
// server's on a pod template.
type Rules struct {
	// PodHasLabel, if set, also refuses what fails only once a pod is created
	// and its matchLabelKeys are merged into the selector.
	PodHasLabel func(key string) bool
	// NoSelectorMerge applies the matchLabelKeys rule of Kubernetes 1.27 to 1.33.
	NoSelectorMerge bool
	// SelectorToCome takes an absent selector as one that will be filled in.
	SelectorToCome bool
}

// MaxConstraints is the most that a list of parameters may hold. Kubernetes itself sets no limit.
const MaxConstraints = 1000

// Parameters are the rules for constraints that have not met their pods yet, which may carry any label.
var Parameters = Rules{PodHasLabel: func(string) bool { return true }, SelectorToCome: true}

var (
	actions  = []corev1.UnsatisfiableConstraintAction{corev1.DoNotSchedule, corev1.ScheduleAnyway}
	policies = []corev1.NodeInclusionPolicy{corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore}
)

// Identity is what must be unique among the entries of a list.
type Identity struct {
	TopologyKey       string
	WhenUnsatisfiable corev1.UnsatisfiableConstraintAction
}

// IdentityOf returns the pair by which Kubernetes tells c from its neighbours.
func IdentityOf(c *corev1.TopologySpreadConstraint) Identity {
	return Identity{c.TopologyKey, c.WhenUnsatisfiable}
}

// Check returns every fault, in the API server's order. root prefixes the paths of [Fault.Errors].
func (r Rules) Check(constraints []corev1.TopologySpreadConstraint, root *field.Path) []Fault {
	last := map[Identity]int{}
	for i := range constraints {
		last[IdentityOf(&constraints[i])] = i
	}
	v := validator{rules: r, root: root}
	for i := range constraints {
		v.index = i
		v.constraint(&constraints[i], last[IdentityOf(&constraints[i])])
	}
	return v.faults
}

// Errors gathers the API server's view of faults.
func Errors(faults []Fault) field.ErrorList {
	var errs field.ErrorList
	for _, f := range faults {
		errs = append(errs, f.Errors...)
	}
	return errs
}

// validator builds paths and messages only once it has found a fault, so valid input costs no allocation for them.
type validator struct {
	rules  Rules
	root   *field.Path
	index  int
	faults []Fault
}

// constraint checks c. lastDuplicate is the index of the last entry with its identity, which may be its own.
func (v *validator) constraint(c *corev1.TopologySpreadConstraint, lastDuplicate int) {
	v.positive("maxSkew", c.MaxSkew)
	if c.TopologyKey == "" {
		v.add(Fault{Path: "topologyKey", Message: "is empty; name a node label such as " + corev1.LabelTopologyZone},
			field.Required(v.field("topologyKey"), "can not be empty"))
	}
	oneOf(v, "whenUnsatisfiable", &c.WhenUnsatisfiable, actions)
	if lastDuplicate != v.index {
		message := fmt.Sprintf("has the same topologyKey and whenUnsatisfiable as entry [%d]; "+
			"keep one of the two", lastDuplicate)
		v.add(Fault{Message: message}, field.Duplicate(
			v.field("{topologyKey, whenUnsatisfiable}"), fmt.Sprintf("{%s, %s}", c.TopologyKey, c.WhenUnsatisfiable)))
	}
	v.minDomains(c)
	oneOf(v, "nodeAffinityPolicy", c.NodeAffinityPolicy, policies)
	oneOf(v, "nodeTaintsPolicy", c.NodeTaintsPolicy, policies)
	v.matchLabelKeys(c.MatchLabelKeys, c.LabelSelector)
	v.selector(c.LabelSelector)
}

func (v *validator) minDomains(c *corev1.TopologySpreadConstraint) {
	if c.MinDomains == nil {
		return
	}
	v.positive("minDomains", *c.MinDomains)
	if c.WhenUnsatisfiable == corev1.DoNotSchedule {
		return
	}
	fault := Fault{Path: "minDomains"}
	if c.WhenUnsatisfiable == corev1.ScheduleAnyway {
		fault.Message = "Kubernetes refuses minDomains with ScheduleAnyway; remove it, or use DoNotSchedule"
	}
	v.add(fault, field.Invalid(v.field("minDomains"), *c.MinDomains,
		"can only use minDomains if whenUnsatisfiable=DoNotSchedule, not "+string(c.WhenUnsatisfiable)))
}

func (v *validator) positive(name string, n int32) {
	if n <= 0 {
		v.add(Fault{Path: fieldpath.Path(name), Message: fmt.Sprintf("%d is below the minimum; write 1 or more", n)},
			field.Invalid(v.field(name), n, "must be greater than zero"))
	}
}

func oneOf[S ~string](v *validator, name string, got *S, allowed []S) {
	if got != nil && !slices.Contains(allowed, *got) {
		v.add(enumFault(fieldpath.Path(name), *got, allowed), field.NotSupported(v.field(name), *got, allowed))
	}
}

func enumFault[S ~string](path fieldpath.Path, got S, allowed []S) Fault {
	fault := Fault{Path: path, Value: string(got), Enum: true, Message: phrase.NotOneOf(got, allowed)}
	if near, _ := phrase.Nearest(got, allowed); phrase.IsSlip(got, near) {
		fault.Meant = string(near)
	}
	return fault
}

// add records a fault whose path starts at the current constraint.
func (v *validator) add(fault Fault, errs ...*field.Error) {
	fault.Path = fieldpath.Path("").Index(v.index).Join(fault.Path)
	fault.Index = v.index
	fault.Errors = errs
	v.faults = append(v.faults, fault)
}

func (v *validator) field(name string) *field.Path {
	return v.root.Index(v.index).Child(name)
}
