// The parts of a trait definition that the schema has no use for. template.go
// takes those that a definition needs. KubeVela supplies context, whose output
// is the component's workload; it is absent while a definition is being checked.
context:      _
parameter:    _
_preset:      _
_isRendered:  _
_kubernetes:  _
_result:      _
_takesBudget: _
_budget:      _

_kind: [if context.output.kind != _|_ {context.output.kind}, "Deployment"][0]

_isCronJob: [if context.output.kind != _|_ {context.output.kind == "CronJob"}, false][0]

// Comparing with _|_ would also take faulty constraints for absent ones.
_given: [for name, list in parameter if name == "constraints" {list}]

_chosen: [for list in _given {list}, _preset][0]

// The constraints with the fields that the trait knows, and each with a selector.
_completed: [
	for constraint in _chosen {
		for name, value in constraint if _isRendered[name] != _|_ {(name): value}
		if len([for name, _ in constraint if name == "labelSelector" {name}]) == 0 {
			let listed = [for name, keys in constraint if name == "matchLabelKeys" {keys}, []][0]
			labelSelector: (_selectorFor & {keys: listed}).selector
		}
	},
]

_present: [if _workloadSpec.template.spec.topologySpreadConstraints != _|_ {_workloadSpec.template.spec.topologySpreadConstraints}, []][0]

// An entry with the same key and action is replaced where it stands, and the others are appended.
_merged: {
	let given = {for c in _completed {(c.whenUnsatisfiable + c.topologyKey): c}}
	let isPresent = {for c in _present {(c.whenUnsatisfiable + c.topologyKey): true}}
	[
		for c in _present {
			[for id, update in given if id == c.whenUnsatisfiable+c.topologyKey {update}, c][0]
		},
		for c in _completed if isPresent[c.whenUnsatisfiable+c.topologyKey] == _|_ {c},
	]
}

patch: {
	if _isCronJob {
		spec: jobTemplate: spec: template: spec: {
			// +patchStrategy=replace
			topologySpreadConstraints: _result
		}
	}
	if !_isCronJob {
		spec: template: spec: {
			// +patchStrategy=replace
			topologySpreadConstraints: _result
		}
	}
}

// What holds the pod template and its selector.
_workloadSpec: [
	if _isCronJob {context.output.spec.jobTemplate.spec},
	if context.output.spec != _|_ {context.output.spec},
	{},
][0]

_podLabels: [if _workloadSpec.template.metadata.labels != _|_ {_workloadSpec.template.metadata.labels}, {}][0]

_givenSelector: [if _workloadSpec.selector != _|_ {_workloadSpec.selector}, {}][0]

// The workload's selector, else the labels of its pods.
_ownSelector: [
	if _givenSelector.matchLabels != _|_ || _givenSelector.matchExpressions != _|_ {_givenSelector},
	if len(_givenSelector) > 0 {matchLabels: _givenSelector},
	if _workloadSpec.template != _|_ {matchLabels: _podLabels},
	{matchLabels: "app.oam.dev/component": context.name},
][0]

// That selector without the keys of matchLabelKeys, which Kubernetes adds itself.
_selectorFor: {
	keys: [...string]
	let isListed = {for key in keys {(key): true}}
	selector: {
		if _ownSelector.matchLabels != _|_ {
			matchLabels: {for key, value in _ownSelector.matchLabels if isListed[key] == _|_ {(key): value}}
		}
		if _ownSelector.matchExpressions != _|_ {
			matchExpressions: [for e in _ownSelector.matchExpressions if isListed[e.key] == _|_ || _podLabels[e.key] == _|_ {e}]
		}
	}
}

// The budget has the workload's name, which KubeVela takes from the component unless the workload has its own.
outputs: {
	// An empty selector would take in every pod of the namespace.
	if _takesBudget[_kind] != _|_ && len(_givenSelector)+len(_podLabels) > 0 {
		"disruption-budget": _budget & {
			metadata: name: [if context.output.metadata.name != _|_ {context.output.metadata.name}, context.name][0]
			if context.output.metadata.namespace != _|_ {
				metadata: namespace: context.output.metadata.namespace
			}
			spec: selector: _ownSelector
		}
	}
}

checkedLabels: {
	let takesSelector = len([for c in _chosen if c.labelSelector == _|_ {c}]) > 0
	if takesSelector && _workloadSpec.template != _|_ && len(_givenSelector)+len(_podLabels) == 0 {
		error("the workload has neither a selector nor pod labels, so a constraint would spread nothing; label its pods")
	}
}

checkedGiven: {
	let isRendering = (context.name + "") != _|_
	if isRendering && len(_given) == 0 {
		constraints: error("is required; write the list of constraints, or [] for none")
	}
}

// A required field that is missing stops the loop of _given, and leaves the patch incomplete without an error.
checkedRequired: {
	let isRendering = (context.name + "") != _|_
	if isRendering && parameter.constraints == _|_ {
		constraints: error("needs a valid list of constraints, or [] for none")
	}
}

// KubeVela can crash on a patch that is incomplete, so what would make it so is an error first.
checkedComplete: {
	for i, c in _chosen {
		if (c.maxSkew + 0) == _|_ {"constraints[\(i)].maxSkew": error("is required, as a whole number")}
		if (c.topologyKey + "") == _|_ {"constraints[\(i)].topologyKey": error("is required, as a string")}
	}
}

checkedCronJob: {
	if _isCronJob {
		error("the trait patches spec.template, which a CronJob does not have; use a preset trait, which reaches its pods")
	}
}

checkedKind: {
	if !_isCronJob if context.output.kind != _|_ if _workloadSpec.template == _|_ {
		error("the trait patches the component's first object, and this \(context.output.kind) has no spec.template; put the workload first")
	}
}

checkedFields: {
	for name, _ in parameter if name != "constraints" && name != "$schema" {
		(name): error("unknown field; the only field here is constraints")
	}
	for i, constraint in _chosen for name, _ in constraint if _isRendered[name] == _|_ {
		"constraints[\(i)].\(name)": error("unknown field")
	}
	if len(_chosen) > 1000 {
		constraints: error("are more than the limit of 1000")
	}
}

checked: _kubernetes & {constraints: _completed}
