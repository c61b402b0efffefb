// Package policy writes constraints in the forms in which a cluster enforces
// them itself: Kyverno policies, a MutatingAdmissionPolicy, and the scheduler's
// defaults. It also judges which lists those defaults make redundant.
//
// A policy gives a workload the list that [spread.Builder.Apply] would, so a preset is fitted to each kind. Where
// a selector is omitted and the workload has no labels to select its pods by,
// the policy leaves it as it is. It
// also leaves alone a ReplicaSet that has an owner, which would otherwise fall
// out of step with its Deployment, and, if a selector is omitted, such a Pod.
//
// A function fails as [spread.Builder.Unresolved] does for invalid constraints,
// with a [diag.List] for valid ones that the system cannot take, and with a
// plain error for a bad option.
package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8svalidation "k8s.io/apimachinery/pkg/util/validation"

	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/diag"
)

// Options choose the workloads that a policy changes. The zero value gives the
// constraints to every Deployment, StatefulSet, Job and CronJob that has none, outside kube-system.
type Options struct {
	// Name is the policy's name. It defaults to "topospread".
	Name string
	// Kinds are built-in kinds with a pod spec, such as "Deployment". Jobs and
	// Pods are changed only as they are created, since they cannot be afterwards.
	Kinds []string
	// Selector, unless nil, must match the workload's own labels.
	Selector *metav1.LabelSelector
	// Namespaces, unless empty, are the only ones to act in.
	Namespaces []string
	// ExcludeNamespaces are never acted in.
	ExcludeNamespaces []string
	// IncludeKubeSystem lets a policy for all namespaces change, and so roll out, the cluster's own workloads too,
	// such as CoreDNS.
	IncludeKubeSystem bool
	// Mode defaults to [IfAbsent].
	Mode Mode
	// KubeVersion, such as "1.34", is the cluster's. It defaults to the newest.
	KubeVersion string
}

// A Mode says what a policy does with a workload that has constraints.
type Mode string

const (
	// IfAbsent leaves it as it is.
	IfAbsent Mode = "if-absent"
	// Replace overwrites them.
	Replace Mode = "replace"
)

// A design is a policy before it is put in one engine's terms.
type design struct {
	Options
	version     validation.Version
	kinds       []*workload.Kind
	constraints []corev1.TopologySpreadConstraint
	// fitted has the constraints for each of the kinds. They differ only for a preset.
	fitted map[*workload.Kind][]corev1.TopologySpreadConstraint
	// takesSelector says that some constraint gets the workload's selector.
	takesSelector bool
}

func newDesign(b spread.Builder, opts Options) (d design, err error) {
	d.Options = opts
	d.Name = cmp.Or(opts.Name, "topospread")
	if err := d.readOptions(); err != nil {
		return d, err
	}
	if len(d.Namespaces) == 0 && !d.IncludeKubeSystem && !slices.Contains(d.ExcludeNamespaces, metav1.NamespaceSystem) {
		d.ExcludeNamespaces = append([]string{metav1.NamespaceSystem}, d.ExcludeNamespaces...)
	}
	d.constraints, err = b.Unresolved()
	if err != nil {
		return d, err
	}
	if len(d.constraints) == 0 {
		return d, diag.List{{
			Rule:     rule.Invalid,
			Severity: diag.Error,
			Path:     "constraints",
			Message:  "is empty, so there is nothing to enforce; add a constraint",
		}}
	}
	d.takesSelector = slices.ContainsFunc(d.constraints, func(c corev1.TopologySpreadConstraint) bool {
		return c.LabelSelector == nil
	})
	if err := d.fitToKinds(b); err != nil {
		return d, err
	}
	return d, refusals(d.version.Lacks(d.constraints)).Err()
}

func (d *design) fitToKinds(b spread.Builder) error {
	d.fitted = map[*workload.Kind][]corev1.TopologySpreadConstraint{}
	for _, kind := range d.kinds {
		constraints, err := b.ForKind(kind.Name).Unresolved()
		if err != nil {
			return err
		}
		if len(constraints) == 0 {
			return fmt.Errorf("kind: a preset has no constraints for a %s; leave that kind out", kind.Name)
		}
		d.fitted[kind] = constraints
	}
	return nil
}

func refusals(faults []validation.Fault) (list diag.List) {
	for _, f := range faults {
		list = append(list, diag.Diagnostic{
			Rule:     rule.Invalid,
			Severity: diag.Error,
			Path:     "constraints" + string(f.Path),
			Message:  f.Message,
		})
	}
	return list
}

func (d *design) readOptions() error {
	version, err := validation.ParseVersion(d.KubeVersion)
	d.version = version
	errs := []error{err}
	if len(k8svalidation.IsDNS1123Subdomain(d.Name)) > 0 || len(d.Name) > k8svalidation.DNS1123LabelMaxLength {
		errs = append(errs, errors.New("name: "+validation.NotAName(d.Name)))
	}
	if modes := []Mode{IfAbsent, Replace}; d.Mode != "" && !slices.Contains(modes, d.Mode) {
		errs = append(errs, errors.New("mode: "+phrase.NotOneOf(d.Mode, modes)))
	}
	for _, namespace := range d.ExcludeNamespaces {
		if slices.Contains(d.Namespaces, namespace) {
			errs = append(errs, errors.New("namespace: "+phrase.Quote(namespace)+" is both chosen and excluded"))
		}
	}
	for _, namespace := range slices.Concat(d.Namespaces, d.ExcludeNamespaces) {
		if len(k8svalidation.IsDNS1123Label(namespace)) > 0 {
			errs = append(errs, errors.New("namespace: "+validation.NotAName(namespace)))
		}
	}
	if _, err := metav1.LabelSelectorAsSelector(d.Selector); err != nil {
		errs = append(errs, fmt.Errorf("selector: %w", err))
	}
	if workload.IsEmpty(d.Selector) {
		d.Selector = nil
	}
	wanted := d.Kinds
	if len(wanted) == 0 {
		wanted = []string{workload.Deployment.Name, workload.StatefulSet.Name, workload.Job.Name, workload.CronJob.Name}
	}
	for _, name := range wanted {
		if workload.Lookup("", name) == workload.Custom {
			errs = append(errs, errors.New("kind: "+phrase.NotOneOf(name, workload.KindNames())))
		}
	}
	isUnwanted := func(k *workload.Kind) bool { return !slices.Contains(wanted, k.Name) }
	d.kinds = slices.DeleteFunc(slices.Clone(workload.Kinds), isUnwanted)
	return errors.Join(errs...)
}

func (d design) skipsOwned(kind *workload.Kind) bool {
	return kind == workload.ReplicaSet || kind == workload.Pod && d.takesSelector
}

// isAdded reports whether the controller of a kind gives its pods a label.
func isAdded(kind *workload.Kind, key string) bool {
	return workload.Pods{Kind: kind}.ControllerAdds(key)
}

func operations(kind *workload.Kind) []string {
	if kind.Immutable {
		return []string{"CREATE"}
	}
	return []string{"CREATE", "UPDATE"}
}

// pointer returns the JSON pointer to the kind's list.
func pointer(kind *workload.Kind) string { return "/" + strings.Join(kind.Constraints().Keys(), "/") }

type object[Spec any] struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Metadata   metadata `json:"metadata"`
	Spec       Spec     `json:"spec"`
}

// leastKyverno is the annotation in which policies name the oldest Kyverno that takes them.
const leastKyverno = "policies.kyverno.io/minversion"

type metadata struct {
	Name        string            `json:"name"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

func toYAML[T any](value T) []byte { return toNode(value).YAML() }

func toNode[T any](value T) *manifest.Node {
	n, _ := manifest.FromValue(value) // the types here always encode
	return n
}
