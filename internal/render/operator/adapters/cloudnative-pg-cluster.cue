import (
	"list"
	"strings"
)

// The operator makes bare pods, each with claims of its own, and replaces them one at a time. A StatefulSet stands for them.
adapter: {
	group:        "postgresql.cnpg.io"
	kind:         "Cluster"
	plural:       "clusters"
	comparedWith: "CloudNativePG 1.31.0"
	ignores: [
		"backup", "bootstrap", "certificates", "description", "enableSuperuserAccess", "env", "envFrom",
		"ephemeralVolumesSizeLimit", "externalClusters", "failoverDelay", "imageCatalogRef", "imageName",
		"imagePullPolicy", "imagePullSecrets", "immediateShutdownTimeout", "inheritedMetadata.annotations",
		"livenessProbeTimeout", "logLevel", "managed", "maxSyncReplicas", "minSyncReplicas", "monitoring", "plugins",
		"podSecurityContext", "primaryUpdateStrategy",
		"podSelectorRefs", "postgresGID", "postgresUID", "postgresql", "primaryLease", "primaryUpdateMethod", "probes",
		"projectedVolumeTemplate", "replica", "replicationSlots", "resourcesUpdateStrategy", "seccompProfile",
		"securityContext", "serviceAccountName", "serviceAccountTemplate", "smartShutdownTimeout", "startDelay",
		"stopDelay", "storage.resizeInUseVolumes", "superuserSecret", "switchoverDelay", "tablespaces.owner",
		"tablespaces.storage.resizeInUseVolumes", "tablespaces.temporary", "walStorage.resizeInUseVolumes",
	]
}

resource: {
	metadata: {
		name: string
		annotations: {
			"cnpg.io/hibernation"?:        string
			"cnpg.io/podPatch"?:           string
			"cnpg.io/reconcilePodSpec"?:   string
			"cnpg.io/reconciliationLoop"?: string
		}
	}
	spec: {
		instances: *1 | int
		inheritedMetadata: labels: {...}
		affinity: {
			enablePodAntiAffinity: *true | bool
			podAntiAffinityType:   *"preferred" | "required" | ""
			topologyKey:           *"" | string
			nodeSelector: {...}
			tolerations: [...]
			nodeAffinity?: {...}
			additionalPodAffinity?: {...}
			additionalPodAntiAffinity: {
				requiredDuringSchedulingIgnoredDuringExecution: [...]
				preferredDuringSchedulingIgnoredDuringExecution: [...]
			}
		}
		topologySpreadConstraints: [...]
		resources: {...}
		priorityClassName?: string
		schedulerName?:     string
		storage:            _storage
		walStorage?:        _storage
		tablespaces: [...{name: string, storage: _storage}]
		ephemeralVolumeSource?: {...}
		plugins: [...{name?: string}]
		enablePDB: *true | bool
		nodeMaintenanceWindow: {
			inProgress: *false | bool
			reusePVC:   *true | bool
		}
		postgresql: synchronous: {
			number:         *0 | int
			dataDurability: *"required" | "preferred"
		}
	}
}

_storage: {
	size?:         _
	storageClass?: string
	pvcTemplate: {...}
}

let Name = resource.metadata.name
let Annotations = resource.metadata.annotations
let Spec = resource.spec
let Placing = Spec.affinity
let Window = Spec.nodeMaintenanceWindow
let Instances = {"cnpg.io/cluster": Name, "cnpg.io/podRole": "instance"}
let Labels = {
	Instances
	"app.kubernetes.io/name":       "postgresql"
	"app.kubernetes.io/instance":   Name
	"app.kubernetes.io/component":  "database"
	"app.kubernetes.io/managed-by": "cloudnative-pg"
}

let OwnTerm = {
	topologyKey: [if Placing.topologyKey != "" {Placing.topologyKey}, "kubernetes.io/hostname"][0]
	labelSelector: matchExpressions: [
		{key: "cnpg.io/cluster", operator: "In", values: [Name]},
		{key: "cnpg.io/podRole", operator: "In", values: ["instance"]},
	]
}
let Required = list.Concat([
	[if Placing.enablePodAntiAffinity && Placing.podAntiAffinityType == "required" {OwnTerm}],
	Placing.additionalPodAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution,
])
let Preferred = list.Concat([
	[if Placing.enablePodAntiAffinity && Placing.podAntiAffinityType != "required" {weight: 100, podAffinityTerm: OwnTerm}],
	Placing.additionalPodAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution,
])

let Volumes = [
	{name: "pgdata", storage: Spec.storage},
	if Spec.walStorage != _|_ {name: "pg-wal", storage: Spec.walStorage},
	for t in Spec.tablespaces {name: "tbs-" + strings.ToLower(strings.Replace(t.name, "_", "-", -1)), storage: t.storage},
]

// Writes wait for so many standbys. The older minSyncReplicas gives way when there are fewer.
let Standbys = [if Spec.postgresql.synchronous.dataDurability == "required" {Spec.postgresql.synchronous.number}, 0][0]

let IsHibernated = [if Annotations["cnpg.io/hibernation"] != _|_ {Annotations["cnpg.io/hibernation"] == "on"}, false][0]

workloads: (Name): {
	kind:         "StatefulSet"
	minAvailable: "\(1+Standbys)"
	fields: {constraints: "spec.topologySpreadConstraints", replicas: "spec.instances", budget: "spec.enablePDB"}
	otherLabels: [
		"cnpg.io/instanceName", "cnpg.io/instanceRole", "role", "app.kubernetes.io/version", "controller-revision-hash",
	]
	waitsForPendingPods: true
	// The next primary is a replica until the switchover ends, and only the replicas' budget then keeps a pod.
	if Spec.enablePDB {switchover: {if !Window.inProgress {keepsOneFrom: 3}}}
	assumes: [if len(Spec.plugins) > 0 {"the plugins of \(Name) change neither where its pods may go nor their size"}]
	spec: {
		replicas: [if IsHibernated {0}, Spec.instances][0]
		selector: matchLabels: Instances
		template: metadata: labels: {
			for key, value in Spec.inheritedMetadata.labels if Labels[key] == _|_ {(key): value}
			Labels
		}
		template: spec: {
			containers: [{name: "postgres", resources: Spec.resources}]
			nodeSelector:              Placing.nodeSelector
			tolerations:               Placing.tolerations
			topologySpreadConstraints: Spec.topologySpreadConstraints
			if Spec.priorityClassName != _|_ {priorityClassName: Spec.priorityClassName}
			if Spec.schedulerName != _|_ {schedulerName: Spec.schedulerName}
			if Spec.ephemeralVolumeSource != _|_ {volumes: [{name: "scratch-data", ephemeral: Spec.ephemeralVolumeSource}]}
			if Placing.nodeAffinity != _|_ {affinity: nodeAffinity: Placing.nodeAffinity}
			if Placing.additionalPodAffinity != _|_ {affinity: podAffinity: Placing.additionalPodAffinity}
			if len(Required)+len(Preferred) > 0 {
				affinity: podAntiAffinity: {
					requiredDuringSchedulingIgnoredDuringExecution:  Required
					preferredDuringSchedulingIgnoredDuringExecution: Preferred
				}
			}
		}
		volumeClaimTemplates: [for volume in Volumes {
			let Storage = volume.storage
			metadata: name: volume.name
			spec: {
				for key, value in Storage.pvcTemplate
				if !(key == "storageClassName" && Storage.storageClass != _|_) && !(key == "resources" && Storage.size != _|_) {
					(key): value
				}
				if Storage.pvcTemplate.accessModes == _|_ {accessModes: ["ReadWriteOnce"]}
				if Storage.storageClass != _|_ {storageClassName: Storage.storageClass}
				if Storage.size != _|_ {resources: requests: storage: Storage.size}
			}
		}]
	}
}

// The operator has one budget that holds the primary, and from three instances on another that lets one replica go.
// When the primary's node is cordoned it makes a replica the primary. For one drain that comes to one budget.
if Spec.enablePDB {
	if Spec.instances == 1 && !Window.inProgress || Spec.instances > 1 && Window.inProgress {
		budgets: "\(Name)-primary": {minAvailable: 1, selector: matchLabels: Instances}
	}
	if Spec.instances > 1 && !Window.inProgress {
		budgets: ([if Spec.instances > 2 {Name}, "\(Name)-primary"][0]): {maxUnavailable: 1, selector: matchLabels: Instances}
	}
}

// Any instance may come to serve any of them.
services: {for role in ["rw", "ro", "r"] {"\(Name)-\(role)": Instances}}

unknown: [
	if Window.inProgress && !Window.reusePVC {"spec.nodeMaintenanceWindow.reusePVC"},
	for key, _ in Annotations if key != "cnpg.io/hibernation" if Annotations[key] != "enabled" {"metadata.annotations[\"\(key)\"]"},
]
