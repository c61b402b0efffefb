import (
	"list"
	"strings"
)

adapter: {
	group:        "elasticsearch.k8s.elastic.co"
	kind:         "Elasticsearch"
	plural:       "elasticsearches"
	comparedWith: "ECK 3.5.0"
	needs:        "a majority of its master pods"
	ignores: [
		"auth", "http", "image", "monitoring", "nodeSets.config", "nodeSets.podTemplate.metadata",
		"remoteClusterServer", "remoteClusters", "revisionHistoryLimit", "secureSettings",
		"serviceAccountName", "transport", "updateStrategy.changeBudget.maxSurge", "version", "volumeClaimDeletePolicy",
	]
}

resource: {
	metadata: name: string
	spec: {
		nodeSets: [...{
			name:   string
			count?: int
			config: {
				"node.roles"?: [...string] | string
				"node.master"?: _
				"node.data"?:   _
				"node.ingest"?: _
				node: {roles?: [...string] | string, master?: _, data?: _, ingest?: _}
			}
			podTemplate: {
				metadata: {labels: {...}, annotations: {...}}
				spec: {...}
			}
			resources: {requests: {...}, limits: {...}}
			volumeClaimTemplates: [...]
			zoneAwareness?: {
				topologyKey: *"topology.kubernetes.io/zone" | string
				zones: [...string]
			}
		}]
		updateStrategy: changeBudget: maxUnavailable: *1 | int
		podDisruptionBudget?: {metadata: {...}, spec: {...}}
	}
	status: health: *"green" | string
}

let Name = resource.metadata.name
let Spec = resource.spec
let Prefix = "elasticsearch.k8s.elastic.co/"
let WholeCluster = {(Prefix + "cluster-name"): Name}
let DataTiers = ["data", "data_content", "data_hot", "data_warm", "data_cold"]
let Preparation = {name: "elastic-internal-init-filesystem", resources: requests: {cpu: "100m", memory: "50Mi"}}
let ZoneKeys = [for set in Spec.nodeSets if set.zoneAwareness != _|_ {set.zoneAwareness.topologyKey}]

// A set without a count is left to an ElasticsearchAutoscaler, and so is unknown.
let Counts = [for set in Spec.nodeSets {[if set.count != _|_ {set.count}, 1][0]}]

// Elasticsearch also takes a string for the list. What the operator makes of that has not been compared, so it is unknown.
let WrittenRoles = [for set in Spec.nodeSets {
	[if set.config["node.roles"] != _|_ {set.config["node.roles"]}, if set.config.node.roles != _|_ {set.config.node.roles}]
}]

// Roles has the roles of each set. Without node.roles it has all that the older settings, such as node.master, leave on.
let Roles = [for i, set in Spec.nodeSets {
	let Config = set.config
	[
		for roles in WrittenRoles[i] if (roles & string) == _|_ {list.SortStrings(roles)},
		[
			for role in ["data", "ingest", "master"]
			let Settings = [if Config["node."+role] != _|_ {Config["node."+role]}, if Config.node[role] != _|_ {Config.node[role]}, true]
			if "\(Settings[0])" != "false" {role},
		],
	][0]
}]
let IsMaster = [for roles in Roles {list.Contains(roles, "master")}]
let IsIngest = [for roles in Roles {list.Contains(roles, "ingest")}]
let HasData = [for roles in Roles {len([for role in roles if list.Contains(DataTiers, role) {role}]) > 0}]

// All masters are one quorum. Other sets stand in for each other only if they have the same roles.
let Groups = [for i, roles in Roles {[if IsMaster[i] {"masters"}, if len(roles) == 0 {"coordinating"}, strings.Join(roles, "-")][0]}]

workloads: {
	for i, set in Spec.nodeSets {
		let SetName = "\(Name)-es-\(set.name)"
		let Pod = set.podTemplate.spec
		let OwnPods = {WholeCluster, (Prefix + "statefulset-name"): SetName}
		let Selector = {OwnPods, "common.k8s.elastic.co/type": "elasticsearch"}
		let Labels = {
			Selector
			(Prefix + "node-master"): "\(IsMaster[i])"
			(Prefix + "node-ingest"): "\(IsIngest[i])"
			(Prefix + "node-data"):   "\(list.Contains(Roles[i], "data"))"
		}
		let Given = {for key in ["containers", "initContainers", "volumes", "topologySpreadConstraints"] {(key): [if Pod[key] != _|_ {Pod[key]}, []][0]}}

		// Any affinity of the user's takes the place of the operator's.
		let Affinity = [
			if Pod.affinity != _|_ {Pod.affinity},
			{podAntiAffinity: preferredDuringSchedulingIgnoredDuringExecution: [{
				weight: 100
				podAffinityTerm: {topologyKey: "kubernetes.io/hostname", labelSelector: matchLabels: WholeCluster}
			}]},
		][0]

		// Once one set knows of zones, the nodes of all sets must be in one.
		let InZone = [
			if set.zoneAwareness != _|_ if len(set.zoneAwareness.zones) > 0 {
				{key: set.zoneAwareness.topologyKey, operator: "In", values: set.zoneAwareness.zones}
			},
			if set.zoneAwareness != _|_ {key: set.zoneAwareness.topologyKey, operator: "Exists"},
			for zoneKey in ZoneKeys {key: zoneKey, operator: "Exists"},
		]
		let NodeTerms = [
			if Affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0] != _|_ {
				Affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms
			},
			[{}],
		][0]

		let Main = [for c in Given.containers if c.name == "elasticsearch" {c}, {name: "elasticsearch"}][0]
		let HasSize = Main.resources.requests != _|_ || Main.resources.limits != _|_ ||
		len(set.resources.requests)+len(set.resources.limits) > 0

		(SetName): {
			kind: "StatefulSet"
			if IsMaster[i] {minAvailable: "majority"}
			if len([for other in Groups if other == Groups[i] {other}]) > 1 {group: "\(Name)-es-\(Groups[i])"}
			fields: {
				constraints: "spec.nodeSets[\(i)].podTemplate.spec.topologySpreadConstraints"
				replicas:    "spec.nodeSets[\(i)].count"
				budget:      "spec.podDisruptionBudget"
			}
			otherLabels: [for key in [
				"version", "http-scheme", "node-data_cold", "node-data_content", "node-data_frozen", "node-data_hot",
				"node-data_warm", "node-ml", "node-remote_cluster_client", "node-transform", "node-voting_only",
			] {Prefix + key}, "eck.k8s.elastic.co/watched"]
			assumes: [
				if HasData[i] {"each index of \(Name) has a copy on the data pods that are left"},
				if Spec.podDisruptionBudget == _|_ {"ECK has no enterprise licence, with which it makes a budget for each role"},
			]

			// The StatefulSet is OnDelete, and the operator deletes one pod at a time, as a RollingUpdate does.
			spec: {
				replicas:            Counts[i]
				podManagementPolicy: "Parallel"
				selector: matchLabels: Selector
				template: metadata: annotations: set.podTemplate.metadata.annotations
				template: metadata: labels: {
					for key, value in Labels if set.podTemplate.metadata.labels[key] == _|_ {(key): value}
					set.podTemplate.metadata.labels
				}
				template: spec: {
					for key, value in Pod if !list.Contains(["containers", "initContainers", "affinity", "topologySpreadConstraints"], key) {(key): value}

					containers: [
						{
							for key, value in Main if key != "resources" {(key): value}
							for part, amounts in set.resources {
								resources: (part): {
									amounts
									if !HasSize {memory: "2Gi"}
									if Main.resources[part] != _|_ for key, value in Main.resources[part] if amounts[key] == _|_ {(key): value}
								}
							}
						},
						for c in Given.containers if c.name != "elasticsearch" {c},
					]

					initContainers: [
						if len([for c in Given.initContainers if c.name == Preparation.name {c}]) == 0 {Preparation},
						for c in Given.initContainers {c},
					]

					if len(InZone) == 0 {affinity: Affinity}
					if len(InZone) > 0 {
						affinity: {
							for key, value in Affinity if key != "nodeAffinity" {(key): value}
							if Affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution != _|_ {
								nodeAffinity: preferredDuringSchedulingIgnoredDuringExecution: Affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution
							}
							nodeAffinity: requiredDuringSchedulingIgnoredDuringExecution: nodeSelectorTerms: [for term in NodeTerms {
								let Written = [if term.matchExpressions != _|_ {term.matchExpressions}, []][0]
								let Implying = [
									for e in Written if e.key == InZone[0].key
									let NeedsLabel = list.Contains(["In", "Exists", "Gt", "Lt"], e.operator)
									if list.Contains([e], InZone[0]) || InZone[0].operator == "Exists" && NeedsLabel {e},
								]
								if term.matchFields != _|_ {matchFields: term.matchFields}
								matchExpressions: [for e in Written {e}, if len(Implying) == 0 {InZone[0]}]
							}]
						}
					}

					// With zoneAwareness, a user's constraint on zones stands in place of the operator's, and gets its selector.
					let OnZones = [
						if set.zoneAwareness != _|_
						for j, c in Given.topologySpreadConstraints if c.topologyKey == set.zoneAwareness.topologyKey {j},
						-1,
					][0]
					topologySpreadConstraints: [
						for j, c in Given.topologySpreadConstraints {
							let Demands = [if c.labelSelector != _|_ for _, part in c.labelSelector if len(part) > 0 {part}]
							if j != OnZones || len(Demands) > 0 {c}
							if j == OnZones && len(Demands) == 0 {
								for key, value in c if key != "labelSelector" {(key): value}
								labelSelector: matchLabels: OwnPods
							}
						},
						if set.zoneAwareness != _|_ && OnZones < 0 {
							maxSkew:           1
							topologyKey:       set.zoneAwareness.topologyKey
							whenUnsatisfiable: "DoNotSchedule"
							labelSelector: matchLabels: OwnPods
						},
					]
				}
				volumeClaimTemplates: [
					for claim in set.volumeClaimTemplates {claim},
					if len(set.volumeClaimTemplates)+len([for v in Given.volumes if v.name == "elasticsearch-data" {v}]) == 0 {
						metadata: name: "elasticsearch-data"
						spec: {accessModes: ["ReadWriteOnce"], resources: requests: storage: "1Gi"}
					},
				]
			}
		}
	}
}

// The operator's budget lets one pod go. It lets none go unless the cluster is green, or if only one pod has a role.
let Pods = list.Sum(Counts)
let PodsByRole = [for has in [IsMaster, HasData, IsIngest] {list.Sum([for i, count in Counts if has[i] {count}])}]
let LetsNoneGo = Pods > 1 && (resource.status.health != "green" || list.Contains(PodsByRole, 1))
let Usual = {maxUnavailable: [if LetsNoneGo {0}, 1][0], selector: matchLabels: WholeCluster}

if Spec.podDisruptionBudget == _|_ {budgets: "\(Name)-es-default": Usual}
if Spec.podDisruptionBudget != _|_ {
	if len(Spec.podDisruptionBudget.spec) > 0 {budgets: "\(Name)-es-default": Spec.podDisruptionBudget.spec}
	if len(Spec.podDisruptionBudget.spec) == 0 && len(Spec.podDisruptionBudget.metadata) > 0 {budgets: "\(Name)-es-default": Usual}
}

services: "\(Name)-es-http": {WholeCluster, "common.k8s.elastic.co/type": "elasticsearch"}

unknown: [
	if Spec.updateStrategy.changeBudget.maxUnavailable != 1 {"spec.updateStrategy.changeBudget.maxUnavailable"},
	for i, set in Spec.nodeSets if set.count == _|_ {"spec.nodeSets[\(i)].count"},
	for i, all in WrittenRoles for roles in all if (roles & string) != _|_ {"spec.nodeSets[\(i)].config"},
]
