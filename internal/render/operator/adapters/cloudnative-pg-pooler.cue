adapter: {
	group:        "postgresql.cnpg.io"
	kind:         "Pooler"
	plural:       "poolers"
	comparedWith: "CloudNativePG 1.31.0"
	ignores: ["monitoring", "pgbouncer", "serviceAccountName", "serviceTemplate", "template.metadata", "type"]
}

resource: {
	metadata: name: string
	spec: {
		cluster: name: string
		instances: *1 | int
		deploymentStrategy: {...}
		template: {
			metadata: labels: {...}
			spec: {...}
		}
	}
}

let Name = resource.metadata.name
let Spec = resource.spec
let Selector = {"cnpg.io/poolerName": Name}
let Labels = {
	Selector
	"cnpg.io/cluster":              Spec.cluster.name
	"cnpg.io/podRole":              "pooler"
	"app.kubernetes.io/name":       "postgresql"
	"app.kubernetes.io/instance":   Spec.cluster.name
	"app.kubernetes.io/component":  "pooler"
	"app.kubernetes.io/managed-by": "cloudnative-pg"
}

// The operator adds each of its containers that the template lacks.
let OwnContainers = {containers: "pgbouncer", initContainers: "bootstrap-controller"}

workloads: (Name): {
	kind: "Deployment"
	fields: {
		constraints: "spec.template.spec.topologySpreadConstraints"
		replicas:    "spec.instances"
		strategy:    "spec.deploymentStrategy"
	}
	spec: {
		replicas: Spec.instances
		strategy: Spec.deploymentStrategy
		selector: matchLabels: Selector
		template: metadata: labels: {
			for key, value in Spec.template.metadata.labels if Labels[key] == _|_ {(key): value}
			Labels
		}
		template: spec: {
			for key, value in Spec.template.spec if OwnContainers[key] == _|_ {(key): value}
			for key, own in OwnContainers
			let Given = [if Spec.template.spec[key] != _|_ {Spec.template.spec[key]}, []][0] {
				(key): [for c in Given {c}, if len([for c in Given if c.name == own {c}]) == 0 {name: own}]
			}
		}
	}
}

services: (Name): Selector
