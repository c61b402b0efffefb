package run_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/edit"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/run"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/standin"
	"github.com/topospread/topospread/spread/verify"
)

var operatorGroups = map[string]string{
	"Cluster": "postgresql.cnpg.io", "Prometheus": "monitoring.coreos.com", "Alertmanager": "monitoring.coreos.com",
	"Elasticsearch": "elasticsearch.k8s.elastic.co",
}

// resource returns an operator's resource. metadata has its name, and may go on with other fields.
func resource(kind, metadata, spec string) string {
	return fmt.Sprintf("---\napiVersion: %s/v1\nkind: %s\nmetadata: {name: %s}\nspec:\n  %s\n", operatorGroups[kind], kind, metadata, spec)
}

func madeByOperator(t *testing.T, name string) string {
	return read(t, "testdata/operators/"+name+".yaml")
}

func onZones(zones ...int) run.Input {
	return run.Input{Paths: []string{"."}, Facts: config.Facts{Zones: zones}}
}

// outcomesOn returns those of verify by workload and check, as in "Cluster/db drains".
func outcomesOn(t *testing.T, manifests string, zones ...int) map[string]verify.Outcome {
	t.Helper()
	inFolder(t, files{"all.yaml": manifests})
	r := fixture.Must(run.Verify(t.Context(), newReader(), run.VerifyOptions{Input: onZones(zones...)}))(t)
	outcomes := map[string]verify.Outcome{}
	for _, w := range r.Workloads {
		for _, o := range w.Checks {
			outcomes[w.Kind+"/"+w.Name+" "+string(o.Check)] = o
		}
	}
	return outcomes
}

const (
	hardOnZones   = "{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule"
	oneInEachZone = "\n  affinity: {podAntiAffinityType: required, topologyKey: topology.kubernetes.io/zone}"
)

func TestVerdictsOnWhatOperatorsMake(t *testing.T) {
	// The pods of the dumps have only some of the operator's labels, so the resource is newer than they are.
	pair := resource("Cluster", "db", "instances: 2"+oneInEachZone)
	ownedBudget := strings.Replace(madeByOperator(t, "switchover"), "  name: db-primary\n",
		"  name: db-primary\n  ownerReferences: [{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: db, uid: u1, controller: true}]\n", 1)
	inZone := func(zone string) string {
		return "{name: " + zone + ", count: 1, podTemplate: {spec: {nodeSelector: {topology.kubernetes.io/zone: zone-" + zone + "}}}}"
	}
	grouped := func(name string, instances int) string {
		return resource("Cluster", name+", annotations: {topospread/group: data}", fmt.Sprintf("instances: %d", instances))
	}
	spreadCluster := func(instances int, label string) string {
		return resource("Cluster", "db", fmt.Sprintf("instances: %d\n  topologySpreadConstraints: [%s, labelSelector: {matchLabels: {%s}}}]", instances, hardOnZones, label))
	}
	mastersAndData := resource("Elasticsearch", "logs", "nodeSets: [{name: master, count: 3, config: {node.roles: [master]}, zoneAwareness: {}},\n"+
		"    {name: data, count: 2, config: {node.roles: [data]}, zoneAwareness: {}}]")
	// Each of want is a workload, a check, its verdict, and words of its reason or its cure.
	for _, tc := range []struct {
		name, manifests string
		zones           []int
		want            []string
	}{
		{"a switchover frees the primary", ownedBudget + pair, nil, []string{"Cluster/db drains guaranteed", "Cluster/db survives-upgrade fails set spec.instances to 3 or more"}},
		{"switchovers keep one of three pods", resource("Cluster", "db", "instances: 3"), nil, []string{"Cluster/db survives-upgrade guaranteed"}},
		{"and only one of five", resource("Cluster", "db", "instances: 5\n  postgresql: {synchronous: {number: 1}}"), nil, []string{"Cluster/db survives-upgrade fails a switchover during the drains can leave 1 of 5 pods ready, and 2 must be"}},
		{"and none in a maintenance window", resource("Cluster", "db", "instances: 3\n  nodeMaintenanceWindow: {inProgress: true}"), nil, []string{"Cluster/db survives-upgrade fails a switchover during the drains can leave no pod ready"}},
		{"a budget of the user's holds the primary too", resource("Cluster", "db", "instances: 2\n  enablePDB: false\n  inheritedMetadata: {labels: {app: own}}") + budget("own", "minAvailable: 1"), nil, []string{"Cluster/db survives-upgrade guaranteed"}},
		{"the rest of a group makes up for switchovers", grouped("db", 2) + grouped("other", 3), nil, []string{"Cluster/db survives-upgrade likely"}},
		{"but not if it switches over too", grouped("db", 2) + grouped("other", 2), nil, []string{"Cluster/db survives-upgrade fails a switchover"}},
		{"an unknown operator may switch over", madeByOperator(t, "switchover"), nil, []string{"Cluster/db drains unknown the budget db-primary"}},
		{"one instance blocks a drain", resource("Cluster", "db", "instances: 1"), nil, []string{"Cluster/db drains fails raise spec.instances, or accept the downtime and turn the operator's budget off with spec.enablePDB"}},
		{"a budget beside the operator's", resource("Cluster", "db", "instances: 3\n  inheritedMetadata: {labels: {app: own}}") + budget("own", "maxUnavailable: 1"), nil, []string{"Cluster/db drains fails remove the PodDisruptionBudget that stands beside"}},
		{"pods keep their own claims", madeByOperator(t, "own-claims"), nil, []string{"Cluster/db schedules likely", "Cluster/db survives-node likely", "Cluster/db survives-zone likely", "Cluster/db rolls-out unknown custom controller"}},
		{"and do so with their resource", madeByOperator(t, "own-claims") + pair, nil, []string{"Cluster/db schedules guaranteed", "Cluster/db survives-zone guaranteed"}},
		{"pods contradict a cluster's resource", madeByOperator(t, "own-claims") + resource("Cluster", "db, uid: u1", "instances: 2"), nil, []string{"Cluster/db survives-zone unknown no running pod has"}},
		{"writes wait for a standby", resource("Cluster", "db", "instances: 2\n  postgresql: {synchronous: {number: 1}}"+oneInEachZone), nil, []string{"Cluster/db survives-node fails raise spec.instances"}},
		{"an instance in each zone", spreadCluster(3, "cnpg.io/cluster: db"), []int{2, 2, 2}, []string{"Cluster/db schedules guaranteed", "Cluster/db survives-zone guaranteed"}},
		{"more instances than zones", spreadCluster(3, "cnpg.io/cluster: db"), []int{3, 3}, []string{"Cluster/db schedules unknown the order in which"}},
		{"a label that comes later", spreadCluster(3, "cnpg.io/instanceRole: replica"), nil, []string{"Cluster/db survives-zone unknown label cnpg.io/instanceRole"}},
		{"a field that is not known", resource("Cluster", "db", "instaces: 3"), nil, []string{"Cluster/db survives-zone unknown spec.instaces"}},
		{"a value that is not known", resource("Cluster", "db", "affinity: {podAntiAffinityType: sometimes}"), nil, []string{"Cluster/db survives-zone unknown podAntiAffinityType"}},
		{"a count from a variable", resource("Cluster", "db", "instances: ${COUNT}"), nil, []string{"Cluster/db drains unknown the value of ${COUNT}"}},
		{"a word from a variable", resource("Cluster", "db", "affinity: {podAntiAffinityType: '${TYPE}'}"), nil, []string{"Cluster/db drains unknown the value of ${TYPE}"}},
		{"sizes from variables", resource("Cluster", "db", "instances: 3\n  storage: {size: '${SIZE}', storageClass: '${CLASS}'}\n  resources: {limits: {memory: '${MEMORY}'}}"), nil, []string{"Cluster/db survives-upgrade guaranteed"}},
		{"a name from a variable", resource("Cluster", "'${APP}-db'", "instances: 3"+oneInEachZone), nil, []string{"Cluster/${APP}-db survives-zone guaranteed", "Cluster/${APP}-db survives-upgrade guaranteed"}},
		{"an annotation on the resource", resource("Cluster", "db, annotations: {topospread/min-available: '3'}", "instances: 3"), nil, []string{"Cluster/db survives-rollout fails"}},

		{"each shard needs a pod", madeByOperator(t, "shards"), nil, []string{"StatefulSet/prometheus-main survives-zone fails", "StatefulSet/prometheus-main-shard-1 survives-zone fails"}},
		{"shards spread as one", madeByOperator(t, "shards") + resource("Prometheus", "main", "replicas: 2\n  shards: 2\n  topologySpreadConstraints: ["+hardOnZones+", additionalLabelSelectors: OnResource}]"), nil, []string{"Prometheus/main survives-zone fails", "Prometheus/main-shard-1 survives-zone fails", "StatefulSet/prometheus-main survives-zone"}},
		{"a shard spread alone", madeByOperator(t, "on-shard"), nil, []string{"Prometheus/main survives-zone guaranteed"}},

		{"a Pooler counts in instances", madeByOperator(t, "pooler"), nil, []string{"Pooler/db-rw-pool survives-zone guaranteed"}},
		{"another kind's count is not guessed", strings.ReplaceAll(madeByOperator(t, "pooler"), "postgresql.cnpg.io", "example.com"), nil, []string{"Pooler/db-rw-pool survives-node unknown has no field replicas"}},

		{"an owner deletes the pods", strings.ReplaceAll(madeByOperator(t, "on-delete"), "elasticsearch.k8s.elastic.co/v1", "example.com/v1"), nil, []string{"StatefulSet/logs-es-all rolls-out unknown deletes the pods", "StatefulSet/logs-es-all survives-rollout unknown"}},
		{"ECK deletes the only pod", madeByOperator(t, "on-delete") + resource("Elasticsearch", "logs", "nodeSets: [{name: all, count: 1}]"), nil, []string{"Elasticsearch/logs-es-all survives-rollout fails set spec.nodeSets[0].count to 3 or more"}},
		{"two zones for three masters", madeByOperator(t, "masters-and-data") + mastersAndData, []int{2, 2}, []string{"Elasticsearch/logs-es-master survives-zone fails", "Elasticsearch/logs-es-data survives-zone guaranteed"}},
		{"masters without their resource", madeByOperator(t, "masters-and-data"), []int{2, 2}, []string{"StatefulSet/logs-es-master survives-zone unknown a majority of its master pods"}},
		{"a set in each zone is one quorum", resource("Elasticsearch", "logs", "nodeSets: ["+inZone("a")+", "+inZone("b")+", "+inZone("c")+"]"), []int{2, 2, 2}, []string{"Elasticsearch/logs-es-a survives-zone guaranteed", "Elasticsearch/logs-es-b survives-upgrade guaranteed", "Elasticsearch/logs-es-c survives-rollout guaranteed"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			outcomes := outcomesOn(t, tc.manifests, tc.zones...)
			for _, want := range tc.want {
				parts := append(strings.SplitN(want, " ", 4), "", "")
				o := outcomes[parts[0]+" "+parts[1]]
				if string(o.Verdict) != parts[2] || !strings.Contains(o.Reason+o.Cure, parts[3]) {
					t.Errorf("the verdict is %q (%s; %s), want %s", o.Verdict, o.Reason, o.Cure, want)
				}
			}
		})
	}
}

func TestLintSeesAnOperatorsPods(t *testing.T) {
	stale := resource("Alertmanager", "main", "replicas: 3\n  topologySpreadConstraints:\n  - "+hardOnZones+", nodeTaintsPolicy: Honor,\n    labelSelector: {matchLabels: {app: alertmanager}}}")
	inFolder(t, files{"valid.yaml": madeByOperator(t, "on-shard"), "pooler.yaml": madeByOperator(t, "pooler"), "stale.yaml": stale})
	r := fixture.Must(run.Lint(t.Context(), newReader(), run.LintOptions{Input: paths("."), Filter: run.Filter{ShowsNotes: true}}))(t)
	var found []string
	for _, f := range r.Findings {
		if f.Rule == "invalid" || strings.Contains(f.Path, "labelSelector") {
			found = append(found, fmt.Sprint(f.File, ":", f.Line, " ", f.Object, " ", f.Path))
		}
	}
	expect(t, "the findings on fields and selectors", found, []string{"stale.yaml:9 Alertmanager/main spec.topologySpreadConstraints[0].labelSelector"})
}

func TestLintFixesTheListInAResource(t *testing.T) {
	const list = "replicas: 2\n  topologySpreadConstraints:\n  - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway}"
	sharded := resource("Prometheus", "main", "shards: 2\n  "+list)
	inFolder(t, files{"one.yaml": resource("Alertmanager", "main", list), "shards.yaml": sharded})
	fixture.Must(run.Lint(t.Context(), newReader(), run.LintOptions{Input: paths("."), Fix: edit.Destination{Write: true}}))(t)
	if fixed := read(t, "one.yaml"); !strings.Contains(fixed, "alertmanager: main") || strings.Contains(fixed, "template") {
		t.Errorf("the Alertmanager has not got its selector in its own list:\n%s", fixed)
	}
	expect(t, "a list that shards share, which the selector of one would break", read(t, "shards.yaml"), sharded)
}

// allVolumes shows that the input has a cluster's volumes. Without it no hard constraint is written for pods with claims.
const allVolumes = "{apiVersion: v1, kind: PersistentVolume, metadata: {name: other, uid: u1}, status: {phase: Released}}"

func suggestAndWrite(t *testing.T, in run.Input) *report.Report {
	t.Helper()
	reader := newReader()
	defer reader.Close()
	reader.Programs().Substitute = standin.Run
	options := run.SuggestOptions{Input: in, Model: verify.Options{Budgets: true}, To: edit.Destination{Write: true}}
	r := reportOf(t, 0)(run.Suggest(t.Context(), reader, options))
	expect(t, "what is left to the user", r.Edit.LeftToUser, nil)
	return r
}

func TestSuggestWritesIntoTheResource(t *testing.T) {
	for _, tc := range []struct {
		name, manifest, want string
		budgets              int
	}{
		{"Cluster", resource("Cluster", "db", "instances: 3 # ours"), "# ours\n  topologySpreadConstraints:", 0},
		{"Cluster without its budget", resource("Cluster", "db", "instances: 3\n  enablePDB: false"), "cnpg.io/podRole: instance", 0},
		{"shards", resource("Prometheus", "main", "replicas: 2\n  shards: 2"), "additionalLabelSelectors: OnShard", 2},
		{"two kinds of one name", resource("Prometheus", "main", "replicas: 2") + resource("Alertmanager", "main", "replicas: 2"), "name: alertmanager-main", 2},
		{"Elasticsearch", resource("Elasticsearch", "logs", "nodeSets:\n  - name: all\n    count: 3"), "    podTemplate:\n      spec:\n        topologySpreadConstraints:", 0},
	} {
		t.Run(tc.name, func(t *testing.T) {
			inFolder(t, files{"all.yaml": tc.manifest, "volumes.yaml": allVolumes})
			suggestAndWrite(t, onZones(3, 3, 3))
			written := read(t, "all.yaml")
			if !strings.Contains(written, tc.want) || strings.Count(written, "kind: PodDisruptionBudget") != tc.budgets {
				t.Errorf("want %q and %d budgets in:\n%s", tc.want, tc.budgets, written)
			}
			for name, o := range outcomesOn(t, written, 3, 3, 3) {
				if o.Check == verify.SurvivesZone && o.Verdict != verify.Guaranteed {
					t.Errorf("afterwards %s is %s: %s", name, o.Verdict, o.Reason)
				}
			}
		})
	}
}

func TestSuggestWritesWhereABuiltResourceComesFrom(t *testing.T) {
	const list = "{{- with .Values.topologySpreadConstraints }}\n  topologySpreadConstraints: {{ toYaml . | nindent 2 }}\n{{- end }}"
	inFolder(t, files{
		"chart/Chart.yaml": "name: app\n", "chart/values.yaml": "topologySpreadConstraints: []\n", "volumes.yaml": allVolumes,
		"chart/templates/db.yaml": resource("Cluster", "db", "instances: 3\n"+list),
	})
	in := onZones(3, 3, 3)
	in.Build = true
	suggestAndWrite(t, in)
	if values := read(t, "chart/values.yaml"); !strings.Contains(values, "cnpg.io/cluster: db") {
		t.Errorf("the chart's values are:\n%s", values)
	}
}

// The chart turns the variable into a number, so only a second rendering shows that it matters.
func TestAVariableThatAChartPutsIntoAResourceMatters(t *testing.T) {
	inFolder(t, files{
		"chart/Chart.yaml":        "name: app\n",
		"chart/templates/db.yaml": resource("Cluster", "db", "instances: {{ if eq .Values.size \"7\" }}1{{ else }}3{{ end }}"),
		"apps/release.yaml": "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: db, namespace: flux-system}, spec: {values: {size: '${SIZE}'},\n" +
			"  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system}}}}}",
		"apps/kustomization.yaml": "resources: [release.yaml]",
		"flux.yaml": "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps, namespace: flux-system}, spec: {path: ./apps,\n" +
			"  sourceRef: {kind: GitRepository, name: flux-system}, postBuild: {substituteFrom: [{kind: ConfigMap, name: unseen}]}}}",
	})
	reader := newReader()
	defer reader.Close()
	reader.Programs().Substitute = standin.Run
	r := fixture.Must(run.Verify(t.Context(), reader, run.VerifyOptions{Input: run.Input{Paths: []string{"."}, Build: true}}))(t)
	if len(r.Workloads) != 1 {
		t.Fatalf("the workloads are %v, and the error is %v", r.Workloads, r.Err)
	}
	if o, _ := r.Workloads[0].Outcome(verify.Drains); o.Verdict != verify.Unknown || !strings.Contains(o.Reason, "SIZE") {
		t.Errorf("drains is %s (%s), want unknown for want of SIZE", o.Verdict, o.Reason)
	}
}

func TestAdviceIsInTheResourcesWords(t *testing.T) {
	for spec, want := range map[string]string{
		"instances: 1":                     "set spec.instances: 3",
		"instances: 2":                     "set spec.instances: 3",
		"instances: 3\n  enablePDB: false": "let the operator make its PodDisruptionBudget, with spec.enablePDB",
	} {
		inFolder(t, files{"db.yaml": resource("Cluster", "db", spec)})
		advice := suggestAndWrite(t, onZones(3, 3, 3)).Workloads[0].Suggestion.Advice
		if len(advice) != 1 || !strings.HasPrefix(advice[0].Change, want) {
			t.Errorf("%s: the advice is %v, want only %q", spec, advice, want)
		}
	}
}

func TestAUsersAdapterServesTheWholeInput(t *testing.T) {
	adapter, cache := read(t, "../../examples/adapter/cache-adapter.cue"), read(t, "../../examples/adapter/cache.yaml")
	inFolder(t, files{"apps/cache.yaml": cache, "tools/cache.cue": adapter})
	r := reportOf(t, 1)(run.Verify(t.Context(), newReader(), run.VerifyOptions{Input: onZones(2, 2)}))
	expect(t, "what fails without a majority", objectsWith("survives-zone", r), []string{"Cache/default/sessions"})

	write(t, files{"tools/cache.cue": adapter + "\nbudgets: 1\n"})
	r = fixture.Must(run.Verify(t.Context(), newReader(), run.VerifyOptions{Input: paths(".")}))(t)
	if r.ExitCode == 0 || !strings.Contains(fmt.Sprint(r.Findings), "tools/cache.cue") {
		t.Errorf("a broken adapter gives the exit code %d and the findings %v", r.ExitCode, r.Findings)
	}
}
