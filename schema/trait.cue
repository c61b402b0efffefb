// Package schema describes the parameters of the topologyspreadconstraints
// trait, checks them as Kubernetes will, and renders the trait's patch.
//
//	cue vet -c -d '#Parameter' ./schema params.yaml
//	cue export -d '#Render' -e patch ./schema params.yaml
package schema

// #Parameter is what a parameter file holds: the trait's fields and no others,
// with values that Kubernetes accepts.
#Parameter: _kubernetes & {
	// +usage=The constraints; a pod is placed so as to satisfy all of them
	constraints!: [..._traitConstraint]

	// +usage=The JSON Schema by which an editor checks this file
	"$schema"?: string
}

// #LenientParameter accepts exactly what the trait accepts: any integer, any
// string, and unknown fields, which #Template then drops.
#LenientParameter: {
	constraints!: [..._traitConstraint & {...}]
	...
}

// #TraitConstraint is one constraint as the trait takes it, with its defaults.
#TraitConstraint: _traitConstraint

// _traitConstraint is no definition, so that #LenientParameter can leave it open. Embedding
// a definition would do that only up to CUE v0.17.
//
// Its required fields carry no "!": #Template's loop would pass over such a
// field when it is missing, where now it makes the patch incomplete.
_traitConstraint: {
	// +usage=How many more matching pods a domain may hold than the emptiest one
	maxSkew: int

	// +usage=The node label whose values are the domains, such as topology.kubernetes.io/zone
	topologyKey: string

	// +usage=Whether a pod that would exceed maxSkew stays Pending or is placed where it adds the least skew
	whenUnsatisfiable: *"DoNotSchedule" | "ScheduleAnyway"

	// +usage=The pods to count, usually the workload's own; an empty selector counts none
	labelSelector: #LabelSelector

	// +usage=While there are fewer domains than this, act as if an empty one existed; needs DoNotSchedule
	minDomains?: int

	// +usage=Whether nodes outside the pod's node selector and affinity are left out; when absent, Kubernetes uses Honor
	nodeAffinityPolicy?: *"Honor" | "Ignore"

	// +usage=Whether nodes with taints that the pod does not tolerate are left out; when absent, Kubernetes uses Ignore
	nodeTaintsPolicy?: *"Honor" | "Ignore"

	// +usage=Label keys on which a counted pod must agree with the pod being scheduled, such as pod-template-hash
	matchLabelKeys?: [...string]
}

// #LabelSelector selects the pods that meet all of its requirements.
#LabelSelector: {
	// +usage=Labels that a pod must have
	matchLabels?: [string]: string

	// +usage=Further requirements on a pod's labels
	matchExpressions?: [...{
		// +usage=The label to look at
		key: string

		// +usage=How the label must relate to the values
		operator: *"In" | "NotIn" | "Exists" | "DoesNotExist"

		// +usage=The values for In and NotIn; the other operators take none
		values?: [...string]
	}]
}
