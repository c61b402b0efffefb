// Package lint finds topology spread constraints that Kubernetes refuses, and
// ones that it accepts although they do not do what was meant.
//
// The functions are pure: they read their arguments, change nothing, and are
// safe for concurrent use. Rule IDs and paths are stable. The wording of
// messages is not, and later releases may add rules.
package lint

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

// IgnoreAnnotation is the annotation in which an object lists the IDs of rules to skip for it, separated by commas.
const IgnoreAnnotation = rule.IgnoreAnnotation

// Options say what is known of the cluster. The zero value knows nothing, and runs every rule.
type Options struct {
	// KubeVersion, such as "1.33", picks the rules of validation. It defaults to the newest.
	KubeVersion string
	// Nodes turn on the rules that need them.
	Nodes []corev1.Node
	// Autoscaled says that nodes are added while pods wait, so that the domains of today are not all.
	// Karpenter's NodePools among the objects, and an autoscaler's marks on the nodes, need no saying.
	Autoscaled bool
	// Defaults holds the default constraints of each scheduler profile that lists some, by scheduler name.
	Defaults map[string][]corev1.TopologySpreadConstraint
	// RequireKeys are topology keys over which every replicated workload must spread.
	RequireKeys []string
	// Rules, unless nil, are run in place of [Rules].
	Rules []Rule
}

// A Rule finds one kind of mistake.
type Rule struct {
	ID string
	// Severity is that of the rule's findings, unless one sets its own.
	Severity diag.Severity
	// Summary is one line, and Doc says what happens and what to write.
	Summary, Doc string
	// Check returns findings with at least Path and Message set.
	Check func(*Subject) []Finding
	// Scope says on which subjects it runs.
	Scope Scope
}

// A Scope says what a rule must know to be right.
type Scope uint8

// The scopes.
const (
	// ConstraintScope is for a rule on whole constraints, in any list.
	// The command line drops its findings on a constraint that it could read only in part.
	ConstraintScope Scope = iota
	// ValueScope is for a rule whose findings each rest on the one value at their path.
	ValueScope
	// WorkloadScope is like ConstraintScope, but the rule runs only on a subject that has an Object.
	WorkloadScope
	// BudgetScope is for a rule whose subject's Object is a PodDisruptionBudget. No other rule runs on one.
	BudgetScope
)

func (r Rule) appliesTo(s *Subject) bool {
	return r.Check != nil && (r.Scope == BudgetScope) == (s.budget != nil) &&
		(r.Scope != WorkloadScope || s.pods != nil)
}

// A Finding is a diagnostic without a file position.
type Finding struct {
	diag.Diagnostic
	// Index is that of the object in the arguments of [Check].
	Index int `json:"index"`
	// Fix repairs the object, if there is just one sensible way to.
	Fix []Edit `json:"fix,omitempty"`
}

// An Edit sets the value at a path, or removes it if Value is nil.
type Edit struct {
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
}

// Check checks workloads and their budgets, typed or unstructured. It uses the Services,
// autoscalers, claims and volumes among objects, and follows an Argo Rollout's workloadRef. An object
// without a namespace is taken to be in "default". The findings are in the
// order of objects, and their paths start at the object.
//
// A KubeVela Application gets the error not-evaluated. Pass what cue.Objects returns for it instead.
//
// It fails only for a malformed option, or an object that is nil, a list, or does not decode.
func Check(objects []runtime.Object, opts Options) ([]Finding, error) {
	env, err := newEnvironment(opts)
	if err != nil {
		return nil, err
	}
	subjects := make([]Subject, 0, len(objects))
	var related []runtime.Object
	var findings []Finding
	isSuperseded := workload.Superseded(objects)
	for i, obj := range objects {
		w, isWorkload, err := workload.Of(obj)
		switch {
		case err != nil:
			return nil, fmt.Errorf("object %d: %w", i, err)
		case isSuperseded(obj):
		case isWorkload:
			subjects = append(subjects, Subject{
				Object: obj, Constraints: w.Constraints(), Path: string(w.Kind.Constraints()),
				Nodes: opts.Nodes, Objects: objects,
				index: i, pods: &inventory.Deployed{Workload: w}, env: env,
			})
		default:
			if application, ok := workload.AsUnrendered(obj); ok {
				findings = append(findings, Finding{Index: i, Diagnostic: diag.Diagnostic{
					Rule: rule.NotEvaluated, Severity: diag.Error, Object: application.Object(),
					Path: string(workload.UnrenderedPath), Message: workload.UnrenderedAdvice,
				}})
			}
			related = append(related, obj)
			if b := budgetOf(obj); b != nil {
				subjects = append(subjects, Subject{Object: obj, Objects: objects, index: i, budget: b, env: env})
			}
		}
	}
	env.related = inventory.OfRelated(related)
	for i := range subjects {
		if subjects[i].pods == nil {
			continue
		}
		namespace := subjects[i].pods.Namespace()
		env.inNamespace[namespace] = append(env.inNamespace[namespace], &subjects[i])
		if len(subjects) > 1 { // else there is nothing to compare it with
			env.addWorkload(&subjects[i].pods.Workload)
		}
		subjects[i].followReferences()
	}
	for i := range subjects {
		findings = subjects[i].check(findings)
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(a.Index, b.Index) })
	return findings, nil
}

// CheckList makes the checks that hold without knowing the pods, for a list in
// Helm values, a custom resource or a patch. The paths start at the list, as in [0].maxSkew.
func CheckList(constraints []corev1.TopologySpreadConstraint, opts Options) ([]Finding, error) {
	return checkAlone(&Subject{Constraints: constraints}, opts)
}

// CheckDefaults is like [CheckList] for the defaultConstraints of a scheduler profile, which has rules of its own.
func CheckDefaults(constraints []corev1.TopologySpreadConstraint, opts Options) ([]Finding, error) {
	return checkAlone(&Subject{Constraints: constraints, IsDefaults: true}, opts)
}

func checkAlone(s *Subject, opts Options) (findings []Finding, err error) {
	s.env, err = newEnvironment(opts)
	if err != nil {
		return nil, err
	}
	s.Nodes = opts.Nodes
	return s.check(nil), nil
}

// A Subject is the list that a rule looks at. A test of a rule can make one itself.
type Subject struct {
	Constraints []corev1.TopologySpreadConstraint
	// Object is the workload that has the list, or nil if the list stands alone.
	Object runtime.Object
	// Path is the list's path in Object. A finding's path starts with it, or is elsewhere in Object.
	Path string
	// IsDefaults says that the list is a scheduler's default constraints.
	IsDefaults bool
	// Nodes are those of the options, and Objects are all that were given to [Check]. A rule must not change them.
	Nodes   []corev1.Node
	Objects []runtime.Object

	index int
	// pods is the workload, and is nil if the list stands alone. budget is set for a PodDisruptionBudget instead.
	pods   *inventory.Deployed
	budget *policyv1.PodDisruptionBudget
	env    *environment
	// faults are what Kubernetes would refuse in the list.
	faults []validation.Fault
	// refused holds the indexes of the constraints with a fault that is not just a placeholder.
	refused map[int]bool
	// demands caches the result of nodeDemands.
	demands string
}

// followReferences takes in what an Argo Rollout or an autoscaler says of the workload.
func (s *Subject) followReferences() {
	rollout, keepsPods := s.env.related.RolloutOf(s.pods)
	if rollout == nil {
		s.env.related.SetReplicas(s.pods)
		return
	}
	s.env.related.SetReplicas(rollout)
	rollout.Meta, rollout.KindName = s.pods.Meta, s.pods.KindName // findings are on the object that has the list
	if keepsPods {
		rollout.Kind = s.pods.Kind
	}
	s.pods = rollout
}

func (s *Subject) check(findings []Finding) []Finding {
	var ignored []string
	var name string
	if s.pods != nil {
		ignored = rule.Split(s.pods.Meta.GetAnnotations()[IgnoreAnnotation])
		name = s.pods.String()
	}
	if b := s.budget; b != nil {
		ignored = rule.Split(b.Annotations[IgnoreAnnotation])
		name = workload.ObjectName("PodDisruptionBudget", b.Namespace, b.Name)
	}
	s.validate()
	for _, r := range s.env.rules {
		if !r.appliesTo(s) || slices.Contains(ignored, r.ID) {
			continue
		}
		for _, f := range r.Check(s) {
			f.Rule, f.Object, f.Index = r.ID, name, s.index
			if f.Severity == "" {
				f.Severity = r.Severity
			}
			findings = append(findings, f)
		}
	}
	return findings
}

// complete returns the subject as Check would have made it, if a caller has made it instead.
func (s *Subject) complete() *Subject {
	if s.env != nil {
		return s
	}
	made := *s
	made.env, _ = newEnvironment(Options{Nodes: s.Nodes}) // only a version can be malformed
	if w, ok, _ := workload.Of(s.Object); ok {
		made.env.related = inventory.OfRelated(s.Objects)
		made.pods = &inventory.Deployed{Workload: w}
		made.followReferences()
	}
	made.validate()
	return &made
}
