// Package spread builds, validates and applies Kubernetes pod topology spread
// constraints.
//
// A preset is one line that keeps a workload up. [RequireZones] and
// [PreferZones] say what they guarantee, need and cost, and [Budget] returns the
// PodDisruptionBudget that goes with them.
//
//	err := spread.RequireZones().Apply(deployment)
//
// The builder makes any other list:
//
//	err := spread.New(
//		spread.Across(spread.Zone).WithMatchLabelKeys(spread.PodTemplateHash).
//			WithMinDomains(2).WithNodeTaintsPolicy(spread.Honor),
//		spread.Across(spread.Hostname).WithMaxSkew(2).WithWhenUnsatisfiable(spread.ScheduleAnyway),
//	).Apply(deployment) // the selector comes from the workload
//
// A [Constraint] and a [Builder] are immutable values. Setters return a new
// value and never fail, inputs and outputs are copied, and both types are safe
// to share between goroutines.
//
// To change the list that a workload has, start with [FromWorkload], and use
// [Builder.Update], [Builder.Replace] and [Builder.Remove].
// [Constraint.Spec] reads a constraint, and setters such as [Constraint.WithoutMinDomains] unset a field.
//
// A [Spec] is the same list as plain data, for a custom resource or a
// configuration file.
//
// # Errors
//
// The final call (Build, Unresolved, Parameter, Patch, Apply, ApplyToTemplate
// or Merge) reports every fault at once and changes nothing when it fails. The
// error joins one *field.Error for each fault: [errors.As] reaches the first,
// and its Unwrap() []error method lists them all. Their Field, such as
// "constraints[1].maxSkew", and their Type are stable; their wording is not.
// An object that is no workload gets a plain error.
//
// A list that passes is valid, which is not the same as useful: package lint
// finds a selector that misses its pods, or a misspelt topology key.
//
// The package links no module beyond k8s.io/api, k8s.io/apimachinery and what
// those two need.
package spread

// Without the setting, controller-gen cannot copy a map whose values are of an alias.
//go:generate env GODEBUG=gotypesalias=0 controller-gen object paths=.
