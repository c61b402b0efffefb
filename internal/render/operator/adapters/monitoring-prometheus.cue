adapter: {kind: "Prometheus", plural: "prometheuses"}

resource: spec: {
	shards: *1 | int & <=1000
	shardingStrategy: {
		mode: *"Address" | "Topology"
		topology: values: [...string]
	}
	thanos?: resources: {requests: {...}, limits: {...}}
	hostNetwork: *false | bool
}

let Zones = Spec.shardingStrategy.topology.values
let ShardLabel = "operator.prometheus.io/shard"

_kind: {
	name:   "prometheus"
	volume: "prometheus-\(Name)-db"
	containers: {
		prometheus:        Spec.resources
		"config-reloader": _reloader
		if Spec.thanos != _|_ {"thanos-sidecar": Spec.thanos.resources}
	}

	// Shards hold different data, so each is a workload that needs a pod of its own.
	sets: {
		for shard in list.Range(0, list.Max([Spec.shards, 1]), 1) {
			let Selector = {_selector, "operator.prometheus.io/name": Name, (ShardLabel): "\(shard)"}
			let IsPinned = Spec.shardingStrategy.mode == "Topology" && len(Zones) > 0
			([if shard > 0 {"-shard-\(shard)"}, ""][0]): {
				selector: Selector
				nodeSelector: {
					for key, value in Spec.nodeSelector if !IsPinned || key != "topology.kubernetes.io/zone" {(key): value}
					if IsPinned {"topology.kubernetes.io/zone": Zones[mod(shard, len(Zones))]}
				}
				constraints: [for c in Spec.topologySpreadConstraints {
					if c.additionalLabelSelectors == _|_ {c}
					if c.additionalLabelSelectors != _|_ {
						let Added = {
							for key, value in Selector if key != ShardLabel || c.additionalLabelSelectors == "OnShard" {(key): value}
						}
						for key, value in c if key != "additionalLabelSelectors" && key != "labelSelector" {(key): value}
						labelSelector: matchLabels: Added
						if c.labelSelector.matchExpressions != _|_ {labelSelector: matchExpressions: c.labelSelector.matchExpressions}
						if c.labelSelector.matchLabels != _|_ {
							labelSelector: matchLabels: {for key, value in c.labelSelector.matchLabels if Added[key] == _|_ {(key): value}}
						}
					}
				}]
			}
		}
	}

	unknown: [
		if Spec.hostNetwork {"spec.hostNetwork"},

		// The operator crashes if it is to add to a selector that has no matchLabels.
		for i, c in Spec.topologySpreadConstraints if c.additionalLabelSelectors != _|_
		let Crashes = c.labelSelector != _|_ && c.labelSelector.matchLabels == _|_
		if Crashes || !list.Contains(["OnShard", "OnResource"], c.additionalLabelSelectors) {
			"spec.topologySpreadConstraints[\(i)].additionalLabelSelectors"
		},
	]
	ignores: [
		"additionalAlertManagerConfigs", "additionalAlertRelabelConfigs", "additionalScrapeConfigs", "alerting",
		"allowOverlappingBlocks", "apiserverConfig", "arbitraryFSAccessThroughSMs", "automountServiceAccountToken",
		"baseImage", "bodySizeLimit", "configMaps", "convertClassicHistogramsToNHCB", "disableCompaction",
		"enableAdminAPI", "enableOTLPReceiver", "enableRemoteWriteReceiver", "enforcedBodySizeLimit",
		"enforcedKeepDroppedTargets", "enforcedLabelLimit", "enforcedLabelNameLengthLimit",
		"enforcedLabelValueLengthLimit", "enforcedNamespaceLabel", "enforcedSampleLimit", "enforcedTargetLimit",
		"evaluationInterval", "excludedFromEnforcement", "exemplars", "externalLabels", "externalUrl",
		"ignoreNamespaceSelectors", "keepDroppedTargets", "labelLimit", "labelNameLengthLimit", "labelValueLengthLimit",
		"maximumStartupDurationSeconds", "nameEscapingScheme", "nameValidationScheme", "otlp", "overrideHonorLabels",
		"overrideHonorTimestamps", "persistentVolumeClaimRetentionPolicy", "podMonitorNamespaceSelector",
		"podMonitorSelector", "podTargetLabels", "probeNamespaceSelector", "probeSelector",
		"prometheusExternalLabelName", "prometheusRulesExcludedFromEnforce", "query", "queryLogFile", "reloadStrategy",
		"remoteRead", "remoteWrite", "remoteWriteReceiverMessageVersions", "replicaExternalLabelName",
		"retentionPercentage", "retentionSize", "ruleNamespaceSelector", "ruleQueryOffset", "ruleSelector", "rules",
		"runtime", "sampleLimit", "scrapeClasses", "scrapeClassicHistograms", "scrapeConfigNamespaceSelector",
		"scrapeConfigSelector", "scrapeFailureLogFile", "scrapeInterval", "scrapeNativeHistograms", "scrapeProtocols",
		"scrapeTimeout", "secrets", "serviceDiscoveryRole", "serviceMonitorNamespaceSelector", "serviceMonitorSelector",
		"sha", "shardRetentionPolicy", "shardingStrategy.topology.externalLabelName", "tag", "targetLimit", "thanos",
		"tracingConfig", "tsdb", "walCompression",
	]
}

// All shards share one list, in which this stands for the selector of each.
workloads: [string]: ownSelector: additionalLabelSelectors: "OnShard"
