// The parts of a trait definition that the schema has no use for. template.go
// takes those that a definition needs. KubeVela supplies context, whose output
// is the component's workload; it is absent while a definition is being checked.
context:   _
parameter: _
_preset:   _
_rendered: _

_isCronJob: [if context.output.kind != _|_ {context.output.kind == "CronJob"}, false][0]

checkedKind: {
	if _isCronJob {
		error("the trait patches spec.template, which a CronJob does not have; use a preset trait, which reaches its pods")
	}
}

// Comparing with _|_ would also take faulty constraints for absent ones.
_chosen: [for name, given in parameter if name == "constraints" {given}, _preset][0]

patch: {
	if _isCronJob {
		spec: jobTemplate: _rendered
	}
	if !_isCronJob {
		spec: _rendered.spec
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

checkedLabels: {
	let usesPreset = len([for name, _ in parameter if name == "constraints" {name}]) == 0
	if usesPreset && _workloadSpec.template != _|_ && len(_givenSelector)+len(_podLabels) == 0 {
		error("the workload has neither a selector nor pod labels, so the preset would spread nothing; label its pods")
	}
}
