// ignores lists the fields under spec that do not bear on where pods go. A field that is neither here nor in
// resource makes the verdicts unknown, so that a misspelt field is never taken for its default.
adapter: {group: "example.com", kind: "Cache", ignores: ["image"]}

// resource declares the fields that the adapter reads, with their defaults.
resource: {
	metadata: name: string
	spec: {
		members: *1 | int
		paused:  *false | bool
		topologySpreadConstraints: [...]
	}
}

let Name = resource.metadata.name
let Labels = {"example.com/cache": Name}

workloads: (Name): {
	kind:         "StatefulSet" // or "Deployment". Bare pods that each keep a claim are a StatefulSet.
	minAvailable: "majority"    // or a number or a percentage, as a string. The default is "1".
	// fields says where a cure goes in the resource. It may also name the strategy and the budget.
	fields: {constraints: "spec.topologySpreadConstraints", replicas: "spec.members"}
	spec: {
		replicas: resource.spec.members
		selector: matchLabels: Labels
		template: metadata: labels:                Labels
		template: spec: topologySpreadConstraints: resource.spec.topologySpreadConstraints
	}
}

// The operator also makes a PodDisruptionBudget with this spec, and a Service with this selector.
budgets: (Name): {maxUnavailable: 1, selector: matchLabels: Labels}
services: (Name): Labels

// unknown lists the fields whose values the adapter cannot follow.
unknown: [if resource.spec.paused {"spec.paused"}]
