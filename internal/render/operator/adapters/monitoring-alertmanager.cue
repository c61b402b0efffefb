adapter: {kind: "Alertmanager", plural: "alertmanagers"}

resource: spec: hostNetwork: *false | bool

// Alertmanager has no quorum: each pod sends all alerts that no other is known to have sent.
_kind: {
	name:   "alertmanager"
	volume: "alertmanager-\(Name)-db"
	containers: {
		alertmanager: {
			requests: Spec.resources.requests
			limits:   Spec.resources.limits
			if Spec.resources.requests.memory == _|_ {requests: memory: "200Mi"}
		}
		"config-reloader": _reloader
	}
	sets: "": {selector: _selector, nodeSelector: Spec.nodeSelector, constraints: Spec.topologySpreadConstraints}
	unknown: [if Spec.hostNetwork {"spec.hostNetwork"}]
	ignores: [
		"additionalPeers", "alertmanagerConfigMatcherStrategy", "alertmanagerConfigNamespaceSelector",
		"alertmanagerConfigSelector", "alertmanagerConfiguration", "automountServiceAccountToken", "baseImage",
		"clusterAdvertiseAddress", "clusterGossipInterval", "clusterLabel", "clusterPeerName", "clusterPeerTimeout",
		"clusterPushpullInterval", "clusterTLS", "configMaps", "configSecret", "externalUrl", "forceEnableClusterMode",
		"limits", "persistentVolumeClaimRetentionPolicy", "secrets", "sha", "tag",
	]
}
