package operated

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Kinds are those that [Generate] makes.
var Kinds = []string{"Cluster", "Pooler", "Prometheus", "Alertmanager", "ThanosRuler", "Elasticsearch"}

// A generator writes YAML in flow style.
type generator struct {
	*rand.Rand
	name string
}

// Generate returns a resource with random values in the fields that its adapter reads. Its pods fit on nodes in
// zone-a to zone-c that have the label pool=data. A Pooler is for the Cluster of the same seed.
func Generate(kind string, seed int) []byte {
	g := generator{rand.New(rand.NewPCG(uint64(seed), uint64(len(kind)))), fmt.Sprint(strings.ToLower(kind), "-", seed)}
	var apiVersion, spec string
	switch kind {
	case "Cluster":
		apiVersion, spec = "postgresql.cnpg.io/v1", g.cluster()
	case "Pooler":
		apiVersion, spec = "postgresql.cnpg.io/v1", g.pooler(seed)
	case "Elasticsearch":
		apiVersion, spec = "elasticsearch.k8s.elastic.co/v1", g.elasticsearch()
	default:
		apiVersion, spec = "monitoring.coreos.com/v1", g.monitoring(kind)
	}
	return fmt.Appendf(nil, "apiVersion: %s\nkind: %s\nmetadata: {name: %s, namespace: default}\nspec: %s\n",
		apiVersion, kind, g.name, spec)
}

// oneOf returns one of some texts. maybe returns "" half of the time.
func (g generator) oneOf(texts ...string) string { return texts[g.IntN(len(texts))] }

func (g generator) maybe(texts ...string) string { return g.oneOf("", g.oneOf(texts...)) }

// fields returns a map of the entries that are not empty.
func fields(entries ...string) string {
	var written []string
	for _, entry := range entries {
		if entry != "" {
			written = append(written, entry)
		}
	}
	return "{" + strings.Join(written, ", ") + "}"
}

const (
	zone          = "topology.kubernetes.io/zone"
	nodeSelector  = "nodeSelector: {pool: data}"
	tolerations   = "tolerations: [{key: dedicated, operator: Exists, effect: NoSchedule}]"
	priority      = "priorityClassName: system-cluster-critical"
	requiredNodes = "nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [%s]}}"
	othersTerm    = "{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: batch}}}"
)

func (g generator) resources() string {
	return g.maybe(
		"resources: {requests: {cpu: 20m, memory: 1Gi}}", "resources: {limits: {memory: 1Gi}}",
		"resources: {requests: {cpu: 20m}, limits: {cpu: 200m, memory: 2Gi}}")
}

func (g generator) nodeAffinity() string {
	return g.maybe(
		fmt.Sprintf(requiredNodes, "{matchExpressions: [{key: pool, operator: In, values: [data]}]}"),
		fmt.Sprintf(requiredNodes, "{matchExpressions: [{key: pool, operator: Exists}]}, "+
			"{matchExpressions: [{key: "+zone+", operator: In, values: [zone-a, zone-b]}]}"),
		"nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: "+
			"[{weight: 5, preference: {matchExpressions: [{key: pool, operator: Exists}]}}]}")
}

func (g generator) podTerms(key string) string {
	return key + ": " + g.oneOf(
		"{requiredDuringSchedulingIgnoredDuringExecution: ["+othersTerm+"]}",
		"{preferredDuringSchedulingIgnoredDuringExecution: [{weight: 9, podAffinityTerm: "+othersTerm+"}]}")
}

func (g generator) affinity() string {
	return g.maybe("affinity: " + fields(g.nodeAffinity(), g.podTerms("podAntiAffinity")))
}

// constraints returns a list whose entries each end in one of some fields, or in a selector of the label own.
func (g generator) constraints(own string, endings ...string) string {
	endings = append(endings, "", "labelSelector: {matchLabels: {"+own+": "+g.name+"}}")
	entry := func(key string) string {
		action := "whenUnsatisfiable: " + g.oneOf("DoNotSchedule", "ScheduleAnyway")
		return fields("maxSkew: "+g.oneOf("1", "2"), "topologyKey: "+key, action, g.oneOf(endings...))
	}
	return g.oneOf("", "topologySpreadConstraints: ["+entry(zone)+"]",
		"topologySpreadConstraints: ["+entry("kubernetes.io/hostname")+", "+entry(zone)+"]")
}

func (g generator) cluster() string {
	const template = "pvcTemplate: {storageClassName: other, accessModes: [ReadWriteOncePod], " +
		"resources: {requests: {storage: 3Gi}}}"
	storage := func() string {
		return g.oneOf("{size: 1Gi}", "{size: 2Gi, storageClass: other}", fields(template),
			fields(template, "size: 2Gi", "storageClass: zonal"))
	}
	return fields(
		"instances: "+g.oneOf("1", "2", "3", "4"), "storage: "+storage(), g.maybe("walStorage: "+storage()),
		g.maybe("", "tablespaces: [{name: Old_rows, storage: "+storage()+"}]"),
		g.maybe("inheritedMetadata: {labels: {team: shop}}"), g.resources(), g.constraints("cnpg.io/cluster"),
		g.maybe(priority), g.maybe("enablePDB: false", "enablePDB: true", "nodeMaintenanceWindow: {inProgress: true}"),
		"affinity: "+fields(
			g.maybe("enablePodAntiAffinity: false", "podAntiAffinityType: required", "topologyKey: "+zone),
			g.maybe(nodeSelector), g.maybe(tolerations), g.nodeAffinity(),
			g.maybe(g.podTerms("additionalPodAntiAffinity"))))
}

func (g generator) pooler(seed int) string {
	containers := "containers: " + g.oneOf("[]", "[{name: pgbouncer, resources: {requests: {cpu: 30m}}}]",
		"[{name: exporter, image: exporter, resources: {requests: {cpu: 5m}}}]")
	pod := fields(containers, g.maybe(nodeSelector), g.maybe(tolerations), g.affinity(),
		g.constraints("cnpg.io/poolerName"))
	return fields(
		fmt.Sprintf("cluster: {name: cluster-%d}", seed), "pgbouncer: {}", g.maybe("instances: 2", "instances: 5"),
		g.maybe("deploymentStrategy: {type: Recreate}",
			"deploymentStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}"),
		g.oneOf("", "template: {spec: "+pod+"}",
			"template: {metadata: {labels: {team: shop, cnpg.io/podRole: other}}, spec: "+pod+"}"))
}

func (g generator) monitoring(kind string) string {
	const claim = "resources: {requests: {storage: 1Gi}}"
	main := strings.ToLower(strings.Replace(kind, "Ruler", "-ruler", 1))
	entries := []string{
		g.maybe("replicas: 2", "replicas: 3"), g.resources(), g.affinity(), g.maybe(nodeSelector), g.maybe(tolerations),
		g.maybe("podMetadata: {labels: {team: watch, app.kubernetes.io/name: other}}"), g.maybe(priority),
		g.maybe("podManagementPolicy: OrderedReady"),
		g.maybe("updateStrategy: {type: OnDelete}", "schedulerName: other"),
		g.maybe("storage: {emptyDir: {}}", "storage: {volumeClaimTemplate: {spec: {"+claim+"}}}",
			"storage: {volumeClaimTemplate: {metadata: {name: data}, spec: {storageClassName: other, "+claim+"}}}"),
		g.maybe("containers: [{name: proxy, image: proxy, resources: {requests: {cpu: 15m}}}]",
			"containers: [{name: config-reloader, resources: {requests: {cpu: 5m}}}]",
			"containers: [{name: "+main+", resources: {requests: {cpu: 70m}}}]"),
	}
	switch kind {
	case "Alertmanager":
		return fields(append(entries, g.constraints(main))...)
	case "ThanosRuler":
		return fields(append(entries, g.constraints(main), "queryEndpoints: ['127.0.0.1:10902']")...)
	}
	return fields(append(entries,
		g.constraints(main, "additionalLabelSelectors: OnShard", "additionalLabelSelectors: OnResource",
			"additionalLabelSelectors: OnShard, labelSelector: {matchLabels: {team: watch, prometheus: other}}"),
		g.maybe("shards: 2", "shards: 3, shardingStrategy: {mode: Topology, topology: {values: [zone-a, zone-b]}}"),
		g.maybe("thanos: {}", "thanos: {resources: {requests: {cpu: 40m}}}"))...)
}

func (g generator) elasticsearch() string {
	set := func(name string, configs ...string) string {
		pod := fields(g.maybe(nodeSelector), g.maybe(tolerations), g.affinity(),
			g.constraints("elasticsearch.k8s.elastic.co/cluster-name", "labelSelector: {}"),
			g.maybe("containers: ["+fields("name: elasticsearch", g.resources())+"]",
				"containers: [{name: exporter, image: exporter, resources: {requests: {cpu: 5m}}}]"),
			g.maybe("", "volumes: [{name: elasticsearch-data, emptyDir: {}}]"))
		return fields("name: "+name, "count: "+g.oneOf("1", "2", "3"), g.oneOf(configs...),
			g.oneOf("", "podTemplate: {spec: "+pod+"}",
				"podTemplate: {metadata: {labels: {tier: hot}}, spec: "+pod+"}"),
			g.maybe("zoneAwareness: {}", "zoneAwareness: {zones: [zone-a, zone-b]}"),
			g.maybe("", "resources: {requests: {cpu: 300m}}"),
			g.maybe("", "volumeClaimTemplates: [{metadata: {name: elasticsearch-data}, spec: "+
				"{accessModes: [ReadWriteOnce], storageClassName: other, resources: {requests: {storage: 5Gi}}}}]"))
	}
	sets := fields(
		set("one", "", "config: {node.roles: [master]}", "config: {node: {roles: [master, data]}}"),
		g.maybe(set("two", "config: {node.roles: [data_hot, data_content, ingest]}", "config: {node.roles: []}", "")))
	return fields("version: 9.1.0", "nodeSets: ["+sets[1:len(sets)-1]+"]", g.maybe(
		"podDisruptionBudget: {}", "podDisruptionBudget: {metadata: {labels: {team: logs}}}",
		"podDisruptionBudget: {spec: {maxUnavailable: 1, selector: {matchLabels: {tier: hot}}}}"))
}
