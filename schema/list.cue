package schema

// #Constraint is one constraint with the trait's defaults, and with values that Kubernetes accepts.
#Constraint: _traitConstraint & _kubernetesConstraint

// #Constraints is a bare list of them, as in the values of a Timoni module.
//
// It does not find two entries with the same topologyKey and whenUnsatisfiable,
// because CUE has no way for a list to refer to itself that works both before
// and after v0.18. #WithSelector and #Parameter find those too.
#Constraints: [...#Constraint]

// #WithSelector gives a workload's selector to each constraint of input that
// has none, or an empty one. Read the checked list from constraints.
//
//	(#WithSelector & {input: values.spread, selector: matchLabels: app: "web"}).constraints
#WithSelector: {
	input: #Constraints

	// It must be a #LabelSelector. Declared as one, a missing selector would pass for an empty one.
	selector: _

	constraints: (#Parameter & {constraints: _completed}).constraints

	_selector: #LabelSelector & selector
	_completed: [
		if len(selector) == 0 || len([for terms in _selector for term in terms {term}]) == 0 {
			error("the selector is empty, so the constraints would spread nothing")
		},
		for constraint in input {
			let hasOwn = len([for terms in constraint.labelSelector for term in terms {term}]) > 0
			for name, value in constraint if name != "labelSelector" || hasOwn {(name): value}

			// Kubernetes adds the keys of matchLabelKeys itself, and refuses a pod whose selector has them already.
			let isListed = {if constraint.matchLabelKeys != _|_ for key in constraint.matchLabelKeys {(key): true}}
			if !hasOwn if _selector.matchLabels != _|_ {
				labelSelector: matchLabels: {for key, value in _selector.matchLabels if isListed[key] == _|_ {(key): value}}
			}
			if !hasOwn if _selector.matchExpressions != _|_ {
				labelSelector: matchExpressions: [for e in _selector.matchExpressions if isListed[e.key] == _|_ {e}]
			}
		},
	]
}
