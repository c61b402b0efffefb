adapter: {kind: "ThanosRuler", plural: "thanosrulers"}

_kind: {
	name:   "thanos-ruler"
	volume: "thanos-ruler-\(Name)-data"
	containers: {
		"thanos-ruler": {
			requests: Spec.resources.requests
			limits:   Spec.resources.limits
			if Spec.resources.requests.memory == _|_ {requests: memory: "200Mi"}
		}
		"config-reloader": _reloader
	}
	sets: "": {
		selector: {
			for key, value in Spec.podMetadata.labels if _selector[key] == _|_ {(key): value}
			_selector
		}
		nodeSelector: Spec.nodeSelector
		constraints:  Spec.topologySpreadConstraints
	}
	ignores: [
		"alertDropLabels", "alertQueryUrl", "alertRelabelConfigFile", "alertRelabelConfigs", "alertmanagersConfig",
		"alertmanagersUrl", "enforcedNamespaceLabel", "evaluationInterval", "excludedFromEnforcement", "externalPrefix",
		"grpcServerTlsConfig", "labels", "objectStorageConfig", "objectStorageConfigFile",
		"prometheusRulesExcludedFromEnforce", "queryConfig", "queryEndpoints", "remoteWrite", "resendDelay",
		"ruleConcurrentEval", "ruleGracePeriod", "ruleNamespaceSelector", "ruleOutageTolerance", "ruleQueryOffset",
		"ruleSelector", "tracingConfig", "tracingConfigFile",
	]
}
