package inventory_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

func read(t *testing.T, documents ...string) *inventory.Inventory {
	t.Helper()
	return fixture.Must(inventory.New(fixture.Objects(t, []byte(strings.Join(documents, ""))), nil))(t)
}

func web(spec, podSpec string) string { return fixture.Workload("Deployment", "web", spec, podSpec) }

const oneCPU = "containers: [{name: main, resources: {requests: {cpu: 1}, limits: {cpu: 1}}}]"

func TestReplicasAndTheirBounds(t *testing.T) {
	keda := func(spec string) string {
		return fixture.Object("keda.sh/v1alpha1", "ScaledObject", "web", "spec: {scaleTargetRef: {name: web}, "+spec+"}")
	}
	paused := func(count string) string {
		return strings.Replace(keda("minReplicaCount: 3, maxReplicaCount: 4"), "metadata: {",
			"metadata: {annotations: {autoscaling.keda.sh/paused-replicas: '"+count+"'}, ", 1)
	}
	for _, tc := range []struct {
		name, manifests             string
		replicas, least, most, peak int
	}{
		{"not stated", web("", ""), 1, 1, 1, 2},
		{"stated", web("replicas: 8", ""), 8, 8, 8, 10},
		{"left to an autoscaler", web("", "") + fixture.Autoscaler("web", 2, 4), 2, 2, 4, 5},
		{"above the autoscaler's range", web("replicas: 9", "") + fixture.Autoscaler("web", 2, 4), 4, 2, 4, 12}, // an apply sets 9
		{"scaled to zero beside an autoscaler", web("replicas: 0, strategy: {type: Recreate}", "") + fixture.Autoscaler("web", 2, 4), 0, 0, 0, 0},
		{"the autoscaler of a namesake", fixture.Workload("StatefulSet", "web", "", "") + fixture.Autoscaler("web", 2, 4), 1, 1, 1, 1},
		{"KEDA's default maximum", web("", "") + keda("minReplicaCount: 2"), 2, 2, 100, 125},
		{"paused by KEDA", web("replicas: 3", "") + paused("1"), 1, 1, 1, 2},
		{"paused at no replicas", web("strategy: {type: Recreate}", "") + paused("0"), 0, 0, 0, 0},
		{"paused beside the autoscaler that KEDA has made", web("", "") + fixture.Autoscaler("web", 3, 4) + paused("1"), 1, 1, 1, 2},
		{"paused at what is no count", web("", "") + paused("-1"), 3, 3, 4, 5},
		{"known only from its pods", fixture.RunningPod("db", 0, "a1", true) + fixture.RunningPod("db", 1, "b1", true), 2, 2, 2, 2},
	} {
		w := read(t, tc.manifests).Workloads[0]
		least, most := w.Counts()
		if got, want := [...]int{w.Replicas, least, most, w.Peak()}, [...]int{tc.replicas, tc.least, tc.most, tc.peak}; got != want {
			t.Errorf("%s: replicas, least, most and peak are %v, want %v", tc.name, got, want)
		}
	}
}

func TestWhatKubernetesRefusesIsAFault(t *testing.T) {
	for manifests, want := range map[string]string{
		web("replicas: -1", ""):              "negative",
		web("strategy: {type: Rolling}", ""): "Rolling",
		web("", fixture.Spread("web", "zone", "ScheduleAnyway", "minDomains: 2")): "minDomains",
		web("", "") + web("", ""):                                                          "twice",
		web("", "") + fixture.Autoscaler("web", 3, 2):                                      "its autoscaler web",
		web("", "") + fixture.BudgetOn("web", "web", "minAvailable: 1, maxUnavailable: 1"): "its budget web",
	} {
		all := read(t, manifests).Workloads
		if faults := all[len(all)-1].Faults; len(faults) != 1 || !strings.Contains(faults[0].Message, want) {
			t.Errorf("the faults are %v, want %q, of\n%s", faults, want, manifests)
		}
	}
}

func TestBudgetsCoverTheWorkloadsThatTheySelect(t *testing.T) {
	inv := read(t, web("replicas: 3", ""), fixture.Workload("Deployment", "api", "", ""),
		fixture.BudgetOn("web", "web", "maxUnavailable: 1"), fixture.BudgetOn("other", "api-pdb", "maxUnavailable: 1"))
	webs, apis, budgets := inv.Workloads[0], inv.Workloads[1], inv.Budgets["default"]
	if covered := inv.Under(budgets[0]); covered.Total != 3 || covered.Most[webs.ID()] != 3 {
		t.Errorf("the budget web covers %+v", covered)
	}
	if inv.IdleBudgetFor(apis) != budgets[1] || inv.IdleBudgetFor(webs) != nil {
		t.Error("the budget api-pdb selects nothing, and is meant for api alone")
	}
	changed := inv.WithBudget(webs, fixture.Budget("default", webs.Labels))
	if slices.Contains(changed.Budgets["default"], budgets[0]) || !slices.Contains(inv.Budgets["default"], budgets[0]) {
		t.Error("WithBudget must replace the budget in the copy, and only there")
	}
	byPod := fixture.Object("policy/v1", "PodDisruptionBudget", "first", "spec: {minAvailable: 1, selector: {matchLabels: {statefulset.kubernetes.io/pod-name: db-0}}}")
	if inv := read(t, fixture.Workload("StatefulSet", "db", "", ""), byPod); !inv.Under(inv.Budgets["default"][0]).IsPartial {
		t.Error("a budget for one pod of a StatefulSet is not partial")
	}
}

func TestQuotas(t *testing.T) {
	for _, tc := range []struct {
		quota     string
		extra     int
		isRefused bool
	}{
		{"hard: {pods: 2}", 0, false},
		{"hard: {pods: 2}", 1, true},
		{"hard: {requests.cpu: 1500m}", 0, true},
		{"hard: {limits.cpu: 3}", 1, false},
		{"hard: {requests.memory: 1Gi}", 0, true}, // the pods state none
		{"hard: {pods: 1}, scopes: [BestEffort]", 0, false},
		{"hard: {pods: 1}, scopes: [NotBestEffort, NotTerminating]", 0, true},
		{"hard: {pods: 1}, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}", 0, false},
	} {
		inv := read(t, web("replicas: 2", oneCPU), fixture.Object("v1", "ResourceQuota", "team", "spec: {"+tc.quota+"}"))
		if got := inv.QuotaAgainst(inv.Workloads[0], tc.extra); got != "" != tc.isRefused {
			t.Errorf("%s refuses 2+%d pods of one CPU: %t", tc.quota, tc.extra, got != "")
		}
	}
}

func TestLimitRanges(t *testing.T) {
	limits := func(item string) string {
		return fixture.Object("v1", "LimitRange", "team", "spec: {limits: [{"+item+"}]}")
	}
	if usage := model.UsageOf(read(t, web("", ""), limits("type: Container, default: {cpu: 2}")).Workloads[0].Spec); usage.CPU != 2000 {
		t.Errorf("a default limit of 2 CPUs gives a request of %dm", usage.CPU)
	}
	for item, want := range map[string]bool{
		"type: Container, max: {cpu: 1}": false, "type: Container, max: {cpu: 500m}": true, "type: Pod, min: {cpu: 2}": true,
		"type: Container, maxLimitRequestRatio: {cpu: 1}": false,
	} {
		if inv := read(t, web("", oneCPU), limits(item)); inv.BreaksLimitRange(inv.Workloads[0]) != want {
			t.Errorf("%s refuses a pod of one CPU: %t", item, !want)
		}
	}
}

func TestOnlyAHigherPriorityPreempts(t *testing.T) {
	inv := read(t, web("", ""), fixture.Workload("Deployment", "high", "", "priorityClassName: high"), fixture.Workload("Deployment", "polite", "", "priorityClassName: polite"),
		fixture.Object("scheduling.k8s.io/v1", "PriorityClass", "high", "value: 10"), fixture.Object("scheduling.k8s.io/v1", "PriorityClass", "polite", "value: 10, preemptionPolicy: Never"))
	low, high, polite := inv.Workloads[0], inv.Workloads[1], inv.Workloads[2]
	if got := [...]bool{inv.MayPreempt(high, low), inv.MayPreempt(low, high), inv.MayPreempt(high, polite), inv.MayPreempt(polite, low)}; got != [...]bool{true, false, false, false} {
		t.Errorf("higher, lower, equal and preemptionPolicy: Never preempt: %v", got)
	}
}

func TestARolloutTakesThePlaceOfTheDeploymentThatItScalesDown(t *testing.T) {
	rollout := fixture.Object("argoproj.io/v1alpha1", "Rollout", "canary", "spec: {replicas: 4, workloadRef: {kind: Deployment, name: web}}")
	for spec, want := range map[string]string{"replicas: 0": "[Rollout/default/canary]", "replicas: 1": "[Deployment/default/web Rollout/default/canary]"} {
		if got := fmt.Sprint(inventory.IDs(read(t, web(spec, ""), rollout).Workloads)); got != want {
			t.Errorf("with %s the workloads are %s, want %s", spec, got, want)
		}
	}
	if got := inventory.ReferredName(fixture.Objects(t, []byte(rollout))[0]); got != "web" {
		t.Errorf("the Rollout refers to %q", got)
	}
}

func TestRunningPodsGoToTheirWorkload(t *testing.T) {
	pods := fixture.RunningPod("db", 0, "a1", true) + fixture.RunningPod("db", 1, "b1", false)
	for podSpec, isOutdated := range map[string]bool{"": false, "nodeSelector: {disk: ssd}": true} {
		inv := read(t, fixture.Workload("StatefulSet", "db", "replicas: 2", podSpec), pods, pods)
		w := inv.Workloads[0]
		if len(inv.Workloads) != 1 || len(w.Running) != 1 || len(w.Running[0].Members) != 2 {
			t.Fatalf("two pods, each listed twice, give %d workloads with %d sets", len(inv.Workloads), len(w.Running))
		}
		if second := w.Running[0].Members[1]; second.Ordinal() != 1 || second.IsReady || second.Node != "b1" {
			t.Errorf("the second pod is %+v", second)
		}
		if w.IsOutdated(w.Running[0]) != isOutdated {
			t.Errorf("with %q in the template, the pods are outdated: %t", podSpec, !isOutdated)
		}
	}
}

func TestWhatABuildLackedReachesTheWorkload(t *testing.T) {
	objects := fixture.Objects(t, []byte(web("", "")+fixture.Autoscaler("web", 1, 2)))
	inventory.Mark(objects[0], inventory.Provenance{Unknowns: []workload.Unknown{{What: "a Secret"}}})
	inventory.Mark(objects[1], inventory.Provenance{Unknowns: []workload.Unknown{{What: "a ConfigMap"}}})
	inv := fixture.Must(inventory.New(objects, nil))(t)
	if got := inv.Unknowns(inv.Workloads[0]); !slices.Equal(got, []workload.Unknown{{What: "a Secret"}, {What: "a ConfigMap"}}) {
		t.Errorf("its unknowns are %v", got)
	}
}

func TestQuorumStoresAreKnownByImageOrPort(t *testing.T) {
	const claims = "volumeClaimTemplates: [{metadata: {name: data}}]"
	for _, tc := range []struct{ kind, spec, container, want string }{
		{"StatefulSet", "", "image: 'registry.example:5000/bitnami/etcd:3.6@sha256:00'", "etcd"},
		{"StatefulSet", "", "image: own-build, ports: [{containerPort: 2380}]", "etcd"},
		{"StatefulSet", "", "image: etcd-backup", ""},
		{"Deployment", "", "image: etcd", ""},
		{"StatefulSet", "", "image: pulsar-all, ports: [{containerPort: 3888}]", "ZooKeeper"},
		{"StatefulSet", "", "image: kafka, ports: [{name: controller, containerPort: 9093}]", "Kafka"},
		{"StatefulSet", "", "image: kafka, ports: [{name: client, containerPort: 9092}]", ""},
		{"StatefulSet", "", "image: alertmanager, ports: [{containerPort: 9093}]", ""},
		{"StatefulSet", "", "image: opensearch, env: [{name: node.roles, value: 'master,data'}]", "OpenSearch"},
		{"StatefulSet", "", "image: opensearch, env: [{name: node.roles, value: data}]", ""},
		{"StatefulSet", claims, "image: hashicorp/vault", "Vault"},
		{"StatefulSet", "", "image: hashicorp/vault", ""},
		{"StatefulSet", "replicas: 3", "image: mongo", "MongoDB"},
		{"StatefulSet", "replicas: 2", "image: mongo", ""},
	} {
		w := read(t, fixture.Workload(tc.kind, "db", tc.spec, "containers: [{name: main, "+tc.container+"}]")).Workloads[0]
		if got := w.QuorumStore(); got != tc.want {
			t.Errorf("a %s with {%s} and {%s} runs the quorum store %q, want %q", tc.kind, tc.spec, tc.container, got, tc.want)
		}
	}
}
