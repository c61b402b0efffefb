package vela

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/text/phrase"
)

// A delivery is what one workflow step deploys, and where.
type delivery struct {
	components   []Component
	destinations []destination
	// inputs are the step's inputs that are filled into the components.
	inputs []Entry
	// doubts are the unknown things that may change any of the components.
	doubts []Unknown
	// condition is set if the step may be skipped.
	condition *Unknown
}

var inLocalCluster = []destination{namedCluster(LocalCluster, "")}

// deliveries follows the workflow. It also returns the steps and the components that it could not follow.
func (app Application) deliveries() (deliveries []delivery, unknown []Unknown) {
	if app.ignoresWorkflow {
		return []delivery{app.deliveryAsWritten()}, nil
	}
	steps := app.steps()
	if len(steps) == 0 {
		deliveries = app.defaultDeliveries()
	}
	var unknownSteps []Unknown
	for _, step := range steps {
		d, isFollowed := app.deliveryOf(step)
		switch {
		case isFollowed:
			d.condition = conditionOf(step)
			d.doubts = append(d.doubts, inputsToStep(app.root, step)...)
			deliveries = append(deliveries, d)
		case step.Type == "apply-deployment": // it makes a Deployment of its own, and no component's
			workload := unknownEntry("the workflow step type "+phrase.Quote(step.Type), step)
			workload.Component = step.Name
			unknown = append(unknown, workload)
		case !slices.Contains(harmlessSteps, step.Type):
			unknownSteps = append(unknownSteps, unknownEntry("the workflow step type "+phrase.Quote(step.Type), step))
		}
	}

	undelivered := app.componentsOutside(deliveries)
	if len(unknownSteps) > 0 { // which may be what deploys them
		deliveries = append(deliveries,
			delivery{components: undelivered, destinations: inLocalCluster, doubts: unknownSteps})
		return deliveries, append(unknown, unknownSteps...)
	}
	for _, component := range undelivered {
		left := unknownEntry("the component "+component.Name, component.Entry)
		left.Why = "no workflow step deploys it"
		if slices.ContainsFunc(steps, func(step Entry) bool { return step.Type == "deploy-cloud-resource" }) {
			left.Why += ", unless it is a Terraform resource"
		}
		unknown = append(unknown, left)
	}
	return deliveries, unknown
}

func (app Application) deliveryAsWritten() delivery {
	d := delivery{components: app.Components, destinations: inLocalCluster}
	if len(app.policiesOfType("topology"))+len(app.policiesOfType("env-binding")) > 0 {
		d.destinations = []destination{everyCluster}
	}
	return d
}

// steps returns the workflow's steps, with those of a step group after the group.
func (app Application) steps() (steps []Entry) {
	for _, step := range entriesAt(app.root, "spec.workflow.steps") {
		steps = append(steps, step)
		for _, inner := range entriesAt(app.root, step.Path.Child("subSteps")) {
			if conditionOf(step) != nil { // it is skipped with its group
				inner.Node = inner.Node.Merged(step.Node.Only("if"))
			}
			steps = append(steps, inner)
		}
	}
	return steps
}

// defaultDeliveries are those of an Application without steps. They follow pkg/workflow/step/generator.go.
func (app Application) defaultDeliveries() (deliveries []delivery) {
	overrides := app.policiesOfType("override")
	for _, topology := range app.policiesOfType("topology") {
		deliveries = append(deliveries, app.deploy(append(slices.Clip(overrides), topology)))
	}
	if len(deliveries) == 0 && len(overrides) == 0 {
		for _, environment := range app.Overrides {
			deliveries = append(deliveries, app.deployEnvironment(environment))
		}
	}
	if len(deliveries) == 0 {
		deliveries = append(deliveries, app.deploy(overrides))
	}
	if ref := app.root.At("spec.workflow.ref"); ref.Scalar() != "" {
		elsewhere := Unknown{What: "the workflow " + ref.Scalar(), Path: "spec.workflow.ref", Position: ref.Position}
		for i := range deliveries {
			deliveries[i].doubts = append(deliveries[i].doubts, elsewhere)
		}
	}
	return deliveries
}

// deliveryOf follows the built-in steps that deploy something.
func (app Application) deliveryOf(step Entry) (_ delivery, isFollowed bool) {
	properties := step.Properties()
	d := delivery{components: slices.Clone(app.Components), destinations: inLocalCluster}
	switch step.Type {
	case "deploy":
		d = app.deployStep(step)
	case "deploy2env":
		policy, name := properties.Get("policy").Scalar(), properties.Get("env").Scalar()
		i := slices.IndexFunc(app.Overrides, func(o Override) bool {
			return o.policy.Type == "env-binding" && o.Name == name && (policy == "" || policy == o.policy.Name)
		})
		if i < 0 {
			d.doubts = []Unknown{unknownEntry("the environment "+phrase.Quote(name), step)}
			break
		}
		d = app.deployEnvironment(app.Overrides[i])
	case "deploy2runtime":
		d.destinations = []destination{everyCluster}
		if properties.Get("clusters") != nil {
			d.destinations = destinationsOf(properties.Only("clusters"))
		}
	case "apply-component":
		name := properties.Get("component").Scalar()
		d.components = slices.DeleteFunc(d.components, func(c Component) bool { return c.Name != name })
		d.destinations = []destination{
			namedCluster(properties.Get("cluster").Scalar(), properties.Get("namespace").Scalar()),
		}
		d.inputs = entriesAt(app.root, step.Path.Child("inputs"))
	case "apply-remaining":
		exceptions := scalars(properties.Get("exceptions"))
		d.components = slices.DeleteFunc(d.components, func(c Component) bool {
			return slices.Contains(exceptions, c.Name)
		})
	case "apply-object": // the step stands for a component, see builtInComponent
		namespace := cmp.Or(properties.Get("value", "metadata", "namespace").Scalar(), metav1.NamespaceDefault)
		d.components = []Component{{Entry: step}}
		d.destinations = []destination{namedCluster(properties.Get("cluster").Scalar(), namespace)}
	case "apply-application", "apply-application-in-parallel":
	default:
		return delivery{}, false
	}
	return d, true
}

func (app Application) deployStep(step Entry) delivery {
	var policies []Entry
	var elsewhere []Unknown
	for _, name := range scalars(step.Properties().Get("policies")) {
		if i := slices.IndexFunc(app.policies, func(policy Entry) bool { return policy.Name == name }); i >= 0 {
			policies = append(policies, app.policies[i])
		} else {
			elsewhere = append(elsewhere, unknownEntry("the policy "+name, step))
		}
	}
	d := app.deploy(policies)
	d.doubts = append(d.doubts, elsewhere...)
	return d
}

// deploy follows Deploy in pkg/workflow/providers/multicluster/deploy.go.
func (app Application) deploy(policies []Entry) delivery {
	d := delivery{components: app.Components}
	hasTopology := false
	for _, policy := range policies {
		switch policy.Type {
		case "topology":
			hasTopology = true
			d.destinations = append(d.destinations, destinationsOf(policy.Properties())...)
			d.doubts = append(d.doubts, unknownProperties(policy,
				"clusters", "clusterLabelSelector", "clusterSelector", "allowEmpty", "namespace")...)
		case "override":
			d.components = overridesOf(app.root, policy)[0].apply(d.components)
			d.doubts = append(d.doubts, unknownProperties(policy, "components", "selector")...)
		}
	}
	for _, policy := range policies {
		if policy.Type == "replication" {
			d.components = replicate(d.components, policy)
		}
	}
	if !hasTopology {
		d.destinations = inLocalCluster
	}
	return d
}

// unknownProperties returns the properties that a policy does not have in the KubeVela that is followed here.
func unknownProperties(policy Entry, known ...string) (unknown []Unknown) {
	for _, field := range policy.Properties().Without(known...).Entries() {
		unknown = append(unknown, Unknown{
			What: "the property " + phrase.Quote(field.Key.Text) + " of the policy " + policy.Name,
			Why:  "a policy of the type " + policy.Type + " has no such property",
			Path: policy.Path.Child("properties").Child(field.Key.Text), Position: field.Key.Position,
		})
	}
	return unknown
}

func (app Application) deployEnvironment(environment Override) delivery {
	return delivery{
		components:   environment.apply(app.Components),
		destinations: []destination{destinationOfEnvironment(environment.placement)},
	}
}

func (app Application) policiesOfType(typeName string) []Entry {
	return slices.DeleteFunc(slices.Clone(app.policies), func(policy Entry) bool { return policy.Type != typeName })
}

// componentsOutside returns the components that none of the deliveries has.
func (app Application) componentsOutside(deliveries []delivery) []Component {
	isDelivered := map[string]bool{}
	for _, d := range deliveries {
		for _, c := range d.components {
			if c.Type != "apply-object" && len(d.destinations) > 0 {
				isDelivered[c.Name] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(app.Components), func(c Component) bool { return isDelivered[c.Name] })
}

// conditionOf returns nil for a step that runs whenever the steps before it succeed.
func conditionOf(step Entry) *Unknown {
	condition := step.Node.Get("if")
	if slices.Contains([]string{"", "always", "true"}, condition.Scalar()) {
		return nil
	}
	return &Unknown{
		What: "the condition of the workflow step " + step.Name, Path: step.Path, Position: condition.Position,
	}
}

// inputsToStep returns the inputs that choose what a step deploys, or where.
// The inputs of apply-component and apply-object go to their component, and are left to [renderer.doubtInputs].
func inputsToStep(root *manifest.Node, step Entry) (unknown []Unknown) {
	if step.Type == "apply-component" || step.Type == "apply-object" {
		return nil
	}
	for _, input := range entriesAt(root, step.Path.Child("inputs")) {
		if !slices.Contains([]string{"", "auto", "parallel", "parallelism"}, parameterKey(input)) {
			unknown = append(unknown, unknownInput(input, "the workflow step "+step.Name))
		}
	}
	return unknown
}
