adapter: {group: "example.com", kind: "Cache", ignores: ["image"]}

resource: {
	metadata: name: string
	spec: {
		members: *1 | int
		topologySpreadConstraints: [...]
	}
}

let Name = resource.metadata.name
let Labels = {"example.com/cache": Name}

workloads: (Name): {
	kind:         "StatefulSet"
	minAvailable: "majority"
	fields: {constraints: "spec.topologySpreadConstraints", replicas: "spec.members"}
	spec: {
		replicas: resource.spec.members
		selector: matchLabels: Labels
		template: metadata: labels:                Labels
		template: spec: topologySpreadConstraints: resource.spec.topologySpreadConstraints
	}
}

budgets: (Name): {maxUnavailable: 1, selector: matchLabels: Labels}
