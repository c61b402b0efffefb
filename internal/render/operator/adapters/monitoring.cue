// What the kinds of prometheus-operator share. The file of each kind follows this one, and fills in _kind.

import "list"

adapter: {
	group:        "monitoring.coreos.com"
	comparedWith: "prometheus-operator 0.94.2"
	ignores: list.Concat([_kind.ignores, [
		"additionalArgs", "dnsConfig", "dnsPolicy", "enableFeatures", "enableServiceLinks", "hostAliases", "hostUsers",
		"image", "imagePullPolicy", "imagePullSecrets", "listenLocal", "logFormat", "logLevel", "minReadySeconds",
		"podMetadata", "portName", "retention", "routePrefix", "securityContext", "serviceAccountName", "serviceName",
		"storage.disableMountSubPath", "storage.volumeClaimTemplate", "version", "volumeMounts", "web",
	]])
}

resource: {
	metadata: name: string
	spec: {
		replicas: *1 | int
		podMetadata: {labels: {...}, annotations: {...}}
		affinity?: {...}
		nodeSelector: {...}
		tolerations: [...]
		topologySpreadConstraints: [...]
		resources: {requests: {...}, limits: {...}}
		containers: [...]
		initContainers: [...]
		volumes: [...]
		priorityClassName?:             string
		schedulerName?:                 string
		terminationGracePeriodSeconds?: int
		podManagementPolicy:            *"Parallel" | "OrderedReady"
		updateStrategy: {type: *"RollingUpdate" | "OnDelete", rollingUpdate?: {...}}
		storage?: {
			emptyDir?: {...}
			ephemeral?: {...}
			volumeClaimTemplate: {metadata: name?: string, spec: {...}}
		}
		paused: *false | bool
	}
}

_kind: {
	// name is that of the main container, and begins that of the StatefulSet.
	name: string
	// volume is the name of the claim, unless the resource gives another.
	volume: string
	ignores: [...string]
	// containers are the operator's own, by name.
	containers: [string]: {requests: {...}, limits: {...}}
	// sets has an entry for each StatefulSet, by the end of its name.
	sets: [string]: {selector: {...}, nodeSelector: {...}, constraints: [...]}
	unknown: [...string]
}

let Name = resource.metadata.name
let Spec = resource.spec

_selector: {
	"app.kubernetes.io/name":       _kind.name
	"app.kubernetes.io/instance":   Name
	"app.kubernetes.io/managed-by": "prometheus-operator"
	(_kind.name):                   Name
}

// The size of the reloader is a flag of the operator, which has this default.
_reloader: {requests: {cpu: "10m", memory: "50Mi"}, limits: {cpu: "10m", memory: "50Mi"}}

// A container of the resource is merged into the operator's container of the same name.
let Containers = [
	for own, sizes in _kind.containers {
		name: own
		for c in Spec.containers if c.name == own for key, value in c if key != "resources" {(key): value}
		resources: {
			for part, amounts in sizes {
				let Given = {for c in Spec.containers if c.name == own if c.resources[part] != _|_ {c.resources[part]}}
				(part): {
					for key, value in amounts if Given[key] == _|_ {(key): value}
					Given
				}
			}
		}
	},
	for c in Spec.containers if _kind.containers[c.name] == _|_ {c},
]

let Storage = [
	if Spec.storage == _|_ {"emptyDir"},
	if Spec.storage.emptyDir != _|_ {"emptyDir"},
	if Spec.storage.ephemeral != _|_ {"ephemeral"},
	"claim",
][0]

workloads: {
	for suffix, set in _kind.sets {
		(Name + suffix): {
			kind:   "StatefulSet"
			madeAs: "\(_kind.name)-\(Name)\(suffix)"
			fields: {constraints: "spec.topologySpreadConstraints", replicas: "spec.replicas"}
			otherLabels: [if Spec.podMetadata.labels["app.kubernetes.io/version"] == _|_ {"app.kubernetes.io/version"}]
			spec: {
				replicas:            Spec.replicas
				podManagementPolicy: Spec.podManagementPolicy
				updateStrategy:      Spec.updateStrategy
				selector: matchLabels: set.selector
				template: metadata: annotations: Spec.podMetadata.annotations
				template: metadata: labels: {
					for key, value in Spec.podMetadata.labels if set.selector[key] == _|_ {(key): value}
					set.selector
				}
				template: spec: {
					containers:                Containers
					initContainers:            Spec.initContainers
					nodeSelector:              set.nodeSelector
					tolerations:               Spec.tolerations
					topologySpreadConstraints: set.constraints
					if Spec.affinity != _|_ {affinity: Spec.affinity}
					if Spec.priorityClassName != _|_ {priorityClassName: Spec.priorityClassName}
					if Spec.schedulerName != _|_ {schedulerName: Spec.schedulerName}
					if Spec.terminationGracePeriodSeconds != _|_ {terminationGracePeriodSeconds: Spec.terminationGracePeriodSeconds}
					volumes: [
						if Storage == "ephemeral" {name: _kind.volume, ephemeral: Spec.storage.ephemeral},
						for volume in Spec.volumes {volume},
					]
				}
				if Storage == "claim" {
					let Claim = Spec.storage.volumeClaimTemplate
					volumeClaimTemplates: [{
						metadata: name: [if Claim.metadata.name != _|_ {Claim.metadata.name}, _kind.volume][0]
						spec: Claim.spec
						if Claim.spec.accessModes == _|_ {spec: accessModes: ["ReadWriteOnce"]}
					}]
				}
			}
		}
	}
}

unknown: [if Spec.paused {"spec.paused"}, for path in _kind.unknown {path}]
