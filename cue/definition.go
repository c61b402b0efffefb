package cue

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/format"
	k8svalidation "k8s.io/apimachinery/pkg/util/validation"

	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread"
)

// A Flavor is the platform whose own definition a [Definition] can replace.
type Flavor string

const (
	// KubeVela lets constraints be left out, and marks the trait as restarting
	// pods and as fit for Deployments, StatefulSets, DaemonSets and Jobs.
	KubeVela Flavor = "kubevela"
	// Spectro requires constraints, and files the trait under Scheduling.
	Spectro Flavor = "spectro"
)

// A Mode says what a trait does to a workload that has constraints already.
// Without one, it fails on any that differ from its own, as the original does.
type Mode string

const (
	// Replace puts the trait's list in place of the workload's, as [spread.Builder.Apply] does.
	Replace Mode = "replace"
	// Merge replaces the entries with the same key and action and keeps the others, as [spread.Builder.Merge] does.
	Merge Mode = "merge"
)

// A Definition describes a trait definition to generate. The zero value is a
// drop-in replacement for KubeVela's own. The result is self-contained, and
// evaluates under CUE v0.14.1 and later.
//
// With Strict, Mode or Defaults, a constraint without a selector gets the
// workload's own, as in [spread.Builder.Apply]. With Mode or Defaults, the
// trait also reaches the pods of a CronJob.
type Definition struct {
	// Flavor defaults to [KubeVela].
	Flavor Flavor
	// Name defaults to topologyspreadconstraints.
	Name string
	// Namespace defaults to vela-system. Only the YAML form has one.
	Namespace string
	// Description replaces the default one, which says what the trait applies.
	Description string
	// Labels are added to the flavor's own.
	Labels map[string]string
	// Strict makes the trait refuse what [Vet] refuses, and a workload that it cannot patch.
	Strict bool
	// Mode, if set, lets the trait work on a workload that has constraints already.
	Mode Mode
	// Defaults, unless empty, are applied when the trait is used without constraints. Such a trait is a preset.
	// Give [spread.RequireZones], [spread.PreferZones] or a list of your own.
	Defaults spread.Builder
	// Budget makes the trait also output the PodDisruptionBudget of [spread.Budget], for the kinds that can have one.
	Budget bool
}

// CUE returns the definition as a CUE file, for vela def apply. It refuses
// names and labels that vela cannot take in this form, but for the category
// label of [Spectro]: that file is for Spectro's platform. [Definition.YAML] takes them all.
func (d Definition) CUE() ([]byte, error) {
	d, template, err := d.prepare()
	if err := errors.Join(err, d.faultsAsCUE()); err != nil {
		return nil, err
	}
	labels := block()
	for _, key := range slices.Sorted(maps.Keys(d.Labels)) {
		labels.Elts = append(labels.Elts, &ast.Field{Label: ast.NewString(key), Value: ast.NewString(d.Labels[key])})
	}
	attributes := block()
	if d.Flavor == KubeVela {
		workloads := ast.NewList()
		for _, resource := range d.workloads() {
			workloads.Elts = append(workloads.Elts, ast.NewString(resource))
		}
		attributes = block(field("podDisruptive", ast.NewBool(true)), field("appliesToWorkloads", workloads))
	}
	header := field(d.Name, block(
		field("type", ast.NewString("trait")),
		field("annotations", block()),
		field("labels", labels),
		field("description", ast.NewString(d.Description)),
		field("attributes", attributes),
	))
	if d.Name != traitName {
		// Unquoted, a name like context or string would capture the template's references.
		header.Label = ast.NewString(d.Name)
	}
	return format.Node(&ast.File{Decls: []ast.Decl{header, field("template", block(template...))}})
}

// YAML returns the definition as a TraitDefinition object, for kubectl apply.
func (d Definition) YAML() ([]byte, error) {
	d, template, err := d.prepare()
	if err != nil {
		return nil, err
	}
	body, err := format.Node(&ast.File{Decls: template})
	if err != nil {
		return nil, err
	}
	object := traitDefinition{APIVersion: "core.oam.dev/v1beta1", Kind: "TraitDefinition"}
	object.Metadata.Name, object.Metadata.Namespace = d.Name, d.Namespace
	object.Metadata.Annotations = map[string]string{"definition.oam.dev/description": d.Description}
	object.Metadata.Labels = map[string]string{}
	for key, value := range d.Labels {
		if !strings.Contains(key, "/") { // a label has room for one prefix
			key = "custom.definition.oam.dev/" + key
		}
		object.Metadata.Labels[key] = value
	}
	if d.Flavor == KubeVela {
		object.Spec.PodDisruptive = true
		object.Spec.AppliesToWorkloads = d.workloads()
	}
	object.Spec.Schematic.CUE.Template = string(body)
	n, err := manifest.FromValue(object)
	if err != nil {
		return nil, err
	}
	return n.YAML(), nil
}

func (d Definition) workloads() []string {
	resources := []string{"deployments.apps", "statefulsets.apps", "daemonsets.apps", "jobs.batch"}
	if d.reachesCronJobs() {
		resources = append(resources, "cronjobs.batch")
	}
	return resources
}

const spectroCategory = "definition.spectrocloud.com/category"

type traitDefinition struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name        string            `json:"name"`
		Namespace   string            `json:"namespace"`
		Labels      map[string]string `json:"labels,omitempty"`
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		AppliesToWorkloads []string `json:"appliesToWorkloads,omitempty"`
		PodDisruptive      bool     `json:"podDisruptive,omitempty"`
		Schematic          struct {
			CUE struct {
				Template string `json:"template"`
			} `json:"cue"`
		} `json:"schematic"`
	} `json:"spec"`
}

// prepare fills in the defaults, checks the settings and builds the template.
func (d Definition) prepare() (Definition, []ast.Decl, error) {
	d.Flavor = cmp.Or(d.Flavor, KubeVela)
	d.Name = cmp.Or(d.Name, traitName)
	d.Namespace = cmp.Or(d.Namespace, "vela-system")
	d.Description = cmp.Or(d.Description, d.defaultDescription())
	labels := map[string]string{}
	if d.Flavor == Spectro {
		labels[spectroCategory] = "Scheduling"
	}
	maps.Copy(labels, d.Labels)
	d.Labels = labels

	template, err := d.template()
	return d, template, errors.Join(append(d.faults(), err)...)
}

func (d Definition) faults() []error {
	var errs []error
	if flavors := []Flavor{KubeVela, Spectro}; !slices.Contains(flavors, d.Flavor) {
		errs = append(errs, errors.New("flavor: "+phrase.NotOneOf(d.Flavor, flavors)))
	}
	if modes := []Mode{Replace, Merge}; d.Mode != "" && !slices.Contains(modes, d.Mode) {
		errs = append(errs, errors.New("mode: "+phrase.NotOneOf(d.Mode, modes)))
	}
	// KubeVela labels each revision of a definition with its name.
	if len(k8svalidation.IsDNS1123Subdomain(d.Name)) > 0 || len(d.Name) > k8svalidation.LabelValueMaxLength {
		errs = append(errs, errors.New("name: "+validation.NotAName(d.Name)))
	}
	if d.Name == "template" {
		errs = append(errs, errors.New(`name: KubeVela reserves "template" for the definition's body; choose another`))
	}
	if len(k8svalidation.IsDNS1123Label(d.Namespace)) > 0 {
		errs = append(errs, errors.New("namespace: "+validation.NotAName(d.Namespace)))
	}
	for _, key := range slices.Sorted(maps.Keys(d.Labels)) {
		if len(k8svalidation.IsQualifiedName(key)) > 0 {
			errs = append(errs, errors.New("labels: "+validation.NotALabelKey(key)))
		}
		if value := d.Labels[key]; len(k8svalidation.IsValidLabelValue(value)) > 0 {
			errs = append(errs, fmt.Errorf("labels[%q]: %s", key, validation.NotALabelValue(value)))
		}
	}
	return errs
}

func (d Definition) faultsAsCUE() error {
	const advice = "generate the YAML form (-o yaml) and use kubectl apply"
	var errs []error
	// vela takes the quotes off the name, and then reads the file again.
	if d.Name == "import" || d.Name == "package" {
		errs = append(errs, fmt.Errorf("name: vela def apply takes %q for a keyword of CUE; choose another, or %s",
			d.Name, advice))
	}
	for _, key := range slices.Sorted(maps.Keys(d.Labels)) {
		isDemanded := d.Flavor == Spectro && key == spectroCategory
		if strings.Contains(key, "/") && !strings.Contains(key, "oam.dev") && !isDemanded {
			errs = append(errs, fmt.Errorf("labels: vela def apply would give %s a second prefix, "+
				"which Kubernetes refuses; leave out its own, or %s", phrase.Quote(key), advice))
		}
	}
	return errors.Join(errs...)
}
