package schema

// #RequireZones keeps a workload up when a zone fails: it is hard over zones, and
// soft over nodes. It needs nodes in two zones, and leaves a pod Pending rather
// than spread unevenly. Its constraints equal those of spread.RequireZones in Go.
//
//	(#RequireZones & {kind: "StatefulSet", selector: matchLabels: app: "db"}).constraints
#RequireZones: _preset & {
	kind: _
	_zones: {
		whenUnsatisfiable: "DoNotSchedule"
		minDomains:        2

		// A StatefulSet's pod that went to another zone during an outage would be kept there by its volume.
		if kind != "StatefulSet" {
			nodeTaintsPolicy: "Honor"
		}
	}
}

// #PreferZones is soft over zones and over nodes. It leaves no pod Pending on any
// cluster, and guarantees no spread. Its constraints equal those of spread.PreferZones in Go.
#PreferZones: _preset & {
	_zones: whenUnsatisfiable: "ScheduleAnyway"
}

_preset: {
	// The kind and the selector are the workload's.
	kind:     *"Deployment" | string
	selector: _

	_zones: topologyKey: "topology.kubernetes.io/zone"
	_nodes: {topologyKey: "kubernetes.io/hostname", whenUnsatisfiable: "ScheduleAnyway"}

	// Each pod of a DaemonSet is tied to a node, so it gets no constraints.
	_input: [if kind != "DaemonSet" for entry in [_zones, _nodes] {
		entry
		maxSkew: 1
		if kind == "Deployment" {
			matchLabelKeys: ["pod-template-hash"]
		}
		if kind == "Rollout" {
			matchLabelKeys: ["rollouts-pod-template-hash"]
		}
	}]

	let workloadSelector = selector
	constraints: (#WithSelector & {input: _input, selector: workloadSelector}).constraints
}

// #Budget is the PodDisruptionBudget that goes with a preset, as spread.Budget
// makes it in Go. It is for a Deployment, a StatefulSet or another kind with replicas.
//
//	#Budget & {metadata: name: "web", spec: selector: matchLabels: app: "web"}
#Budget: {
	apiVersion: "policy/v1"
	kind:       "PodDisruptionBudget"
	metadata: {
		name!: string
		...
	}
	spec: {
		selector!:                  #LabelSelector
		maxUnavailable:             1
		unhealthyPodEvictionPolicy: "AlwaysAllow"
	}
}
