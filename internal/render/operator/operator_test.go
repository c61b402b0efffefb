package operator_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/operator"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

var groups = map[string]string{
	"Cluster": "postgresql.cnpg.io", "Prometheus": "monitoring.coreos.com",
	"Elasticsearch": "elasticsearch.k8s.elastic.co", "Cache": "example.com",
}

func expand(t *testing.T, kind, fields string, adapters ...string) *render.Expansion {
	t.Helper()
	var own operator.Adapters
	for _, source := range adapters {
		own = append(own, operator.Parse("own.cue", []byte(source)))
	}
	text := fmt.Sprintf("apiVersion: %s/v1\nkind: %s\nmetadata:\n  name: db\n%s\n", groups[kind], kind, fields)
	expansion := operator.Expand(render.Document("db.yaml", []byte(text)).Site, own)
	if expansion == nil {
		t.Fatalf("there is no adapter for %s", kind)
	}
	return expansion
}

func workloadsOf(e *render.Expansion) (workloads []*render.Made) {
	for _, made := range e.Objects {
		if made.Workload != nil {
			workloads = append(workloads, made)
		}
	}
	return workloads
}

func TestDemands(t *testing.T) {
	const sync = "spec: {instances: 3, postgresql: {synchronous: {number: 1%s}}}"
	for _, tc := range []struct {
		kind, fields string
		want         []string
	}{
		{"Cluster", "spec: {instances: 3, minSyncReplicas: 1}", []string{"db 1"}},
		{"Cluster", fmt.Sprintf(sync, ""), []string{"db 2"}},
		{"Cluster", fmt.Sprintf(sync, ", dataDurability: preferred"), []string{"db 1"}},
		{"Prometheus", "spec: {shards: 2}", []string{"db 1", "db-shard-1 1"}},
		{
			"Elasticsearch", `spec: {nodeSets: [{name: a, count: 1}, {name: b, count: 2, config: {node.roles: [master]}},
			  {name: c, count: 1, config: {node.master: false}}, {name: d, count: 1, config: {node.roles: [ingest, data]}},
			  {name: e, count: 1, config: {node.roles: [data_cold]}}]}`,
			[]string{"db-es-a majority db-es-masters", "db-es-b majority db-es-masters", "db-es-c 1 db-es-data-ingest", "db-es-d 1 db-es-data-ingest", "db-es-e 1"},
		},
	} {
		var got []string
		for _, made := range workloadsOf(expand(t, tc.kind, strings.ReplaceAll(tc.fields, "\t", ""))) {
			meta := fixture.Decode[metav1.ObjectMeta](t, made.Node.Get("metadata").AppendJSON(nil))
			got = append(got, strings.TrimSpace(meta.Name+" "+workload.AdaptedOf(&meta).MinAvailable+" "+meta.Annotations["topospread/group"]))
		}
		if diff := cmp.Diff(tc.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", tc.fields, diff)
		}
	}
}

func TestWhatAnAdapterDoesNotFollowIsUnknown(t *testing.T) {
	const onlyExpressions = "spec: {topologySpreadConstraints: [{additionalLabelSelectors: OnShard, labelSelector: {matchExpressions: []}}]}"
	for _, tc := range []struct{ kind, fields, what, remedy string }{
		{"Cluster", "spec: {instaces: 3}", "the field spec.instaces, which the adapter for CloudNativePG 1.31.0", "write instances"},
		{"Cluster", "spec: {affinity: {podAntiAffinity: {}}}", "spec.affinity.podAntiAffinity,", ""},
		{"Cluster", "spec: {placementPolicy: spread}", "spec.placementPolicy", "under ignores"},
		{"Cluster", "  annotations: {cnpg.io/podPatch: '[]'}", "cnpg.io/podPatch", ""},
		{"Cluster", "spec: {nodeMaintenanceWindow: {inProgress: true, reusePVC: false}}", "reusePVC", ""},
		{"Prometheus", "spec: {hostNetwork: true}", "spec.hostNetwork", ""},
		{"Prometheus", onlyExpressions, "[0].additionalLabelSelectors", ""},
		{"Elasticsearch", "spec: {nodeSets: [{name: a, count: 3, replicas: 3}]}", "spec.nodeSets[0].replicas", ""},
		{"Elasticsearch", "spec: {nodeSets: [{name: a}]}", "spec.nodeSets[0].count", ""},
		{"Elasticsearch", "spec: {nodeSets: [{name: a, count: 1, config: {node.roles: master}}]}", "nodeSets[0].config", ""},
		{"Elasticsearch", "spec: {nodeSets: [{name: a, count: 1}], updateStrategy: {changeBudget: {maxUnavailable: 2}}}", "maxUnavailable", ""},
	} {
		e := expand(t, tc.kind, tc.fields)
		if len(e.Gaps) != 1 || len(e.Objects) == 0 || len(e.Objects[0].Unknowns) != 1 {
			t.Errorf("%s: the gaps are %+v, want one, and a workload that has it as an unknown", tc.fields, e.Gaps)
			continue
		}
		if u := e.Objects[0].Unknowns[0]; !strings.Contains(u.What, tc.what) || !strings.Contains(u.Remedy, tc.remedy) {
			t.Errorf("%s: the unknown is %+v, want %q with the remedy %q", tc.fields, u, tc.what, tc.remedy)
		}
	}
}

func TestWhatDoesNotBearOnPlacementIsNotUnknown(t *testing.T) {
	const fields = "  annotations: {note: x}\nspec: {instances: 3.0, affinity: null, later: null, backup: {target: '${X}'}, postgresql: {parameters: {a: b}}}\nstatus: {x: 1}"
	if e := expand(t, "Cluster", fields); len(e.Gaps)+len(e.Remarks) > 0 {
		t.Errorf("there are the gaps %+v and the remarks %v", e.Gaps, e.Remarks)
	}
}

func TestAValueOfTheWrongTypeIsAnErrorAtItsPlace(t *testing.T) {
	e := expand(t, "Cluster", "spec:\n  instances: three")
	const want = `db.yaml:6:14: error: Cluster/db: spec.instances: is the string "three"; write a whole number`
	if len(e.Objects) > 0 || len(e.Remarks) != 1 || !strings.HasPrefix(e.Remarks.Error(), want) {
		t.Errorf("the remarks are %v, want no object and %s", e.Remarks, want)
	}
}

const header = `adapter: {group: "example.com", kind: "Cache"}` + "\nresource: {metadata: name: string, spec: size: *1 | int}\n"

func TestAnAdapterThatFailsLeavesItsResourceUnknown(t *testing.T) {
	const spec = "spec: {replicas: 1, selector: {}}"
	for _, tc := range []struct{ body, want string }{
		{"", "it has no field workloads"},
		{"workloads: {}\nbudget: {}", `unknown field "budget"`},
		{`workloads: other: {kind: "Deployment", ` + spec + "}", "does not begin with that of its resource"},
		{`workloads: db: {kind: "Job", ` + spec + "}", "must be StatefulSet or Deployment"},
		{`workloads: db: {kind: "Deployment", spec: selector: {}}`, "must have spec.replicas"},
		{`workloads: db: {kind: "Deployment", spec: replicas: resource.spec.members}`, "in its line 3"},
	} {
		e := expand(t, "Cache", "spec: {size: 2}", header+tc.body)
		if len(e.Objects) > 0 || len(e.Gaps) != 1 || e.Gaps[0].Workload != "db" || !strings.Contains(e.Gaps[0].What, tc.want) {
			t.Errorf("%s: the gaps are %+v, want one for db that says %q", tc.body, e.Gaps, tc.want)
		}
	}
}

func TestAnAdapterIsCheckedWithoutAResource(t *testing.T) {
	for _, tc := range []struct{ source, want string }{
		{`import "example.com/other"` + "\n" + header + "x: other.x", "only the standard library can be imported"},
		{"@extern(embed)\n" + header, "@extern reads other files"},
		{`adapter: {kind: "Cache"}`, "adapter.group must be"},
		{`adapter: {group: "example.com", kind: "Cache"}`, "declares no field under resource"},
		{header + `adapter: ignore: ["image"]`, `unknown field "ignore"`},
		{header + "x: 1 & 2", "conflicting values"},
	} {
		if err := operator.Parse("own.cue", []byte(tc.source)).Check(); err == nil || !strings.Contains(err.Message, tc.want) {
			t.Errorf("%s: the fault is %v, want %q", tc.source, err, tc.want)
		}
	}
	for _, adapter := range operator.Embedded() {
		if err := adapter.Check(); err != nil || adapter.Plural == "" {
			t.Errorf("%s has the plural %q and the fault %v", adapter.Kind, adapter.Plural, err)
		}
	}
}

func TestAUsersAdapterWinsOrAmendsOurs(t *testing.T) {
	const ours = `adapter: {group: "postgresql.cnpg.io", kind: "Cluster", ignores: ["later"]}` + "\n"
	amended := expand(t, "Cluster", "spec: {instances: 2, later: 1}", ours)
	if len(amended.Gaps) > 0 || amended.Objects[0].Node.At("spec.replicas").Scalar() != "2" {
		t.Errorf("with a field to ignore, the gaps are %+v", amended.Gaps)
	}
	replaced := expand(t, "Cluster", "spec: {later: 1}", "\ufeff"+ours+"resource: metadata: name: string\r\n"+
		`workloads: "db-own": {kind: "Deployment", spec: {replicas: 7, selector: {}}}`)
	if len(replaced.Objects) != 1 || replaced.Objects[0].String() != "Cluster/db-own" {
		t.Errorf("the user's adapter has not won: %+v", replaced)
	}
}

func TestAListIsWrittenOnlyIfAdaptingAgainGivesIt(t *testing.T) {
	own := func(made *render.Made) []corev1.TopologySpreadConstraint {
		selector := fixture.Decode[*metav1.LabelSelector](t, made.Node.At("spec.selector").AppendJSON(nil))
		return []corev1.TopologySpreadConstraint{{MaxSkew: 1, TopologyKey: "zone", WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: selector}}
	}
	for _, tc := range []struct {
		name, kind, fields string
		changed            int
		want               string
	}{
		{"one workload", "Cluster", "spec: {}", 1, `"labelSelector"`},
		{"all shards", "Prometheus", "spec: {shards: 3}", 3, `"whenUnsatisfiable":"DoNotSchedule","additionalLabelSelectors":"OnShard"}]`},
		{"one shard of two", "Prometheus", "spec: {shards: 2}", 1, ""},
		{"one set of two", "Elasticsearch", "spec: {nodeSets: [{name: a}, {name: b}]}", 1, "db-es-a"},
		{"without the operator's own constraint", "Elasticsearch", "spec: {nodeSets: [{name: a, zoneAwareness: {}}]}", 1, ""},
	} {
		e, wanted := expand(t, tc.kind, tc.fields), render.Lists{}
		for _, made := range workloadsOf(e)[:tc.changed] {
			wanted[made] = own(made)
		}
		edits, served := e.Edits(wanted)
		if tc.want == "" && len(edits)+len(served) > 0 {
			t.Errorf("%s: there are the edits %+v, want none", tc.name, edits)
		}
		isWanted := func(e manifest.Edit) bool { return strings.Contains(string(e.Value.AppendJSON(nil)), tc.want) }
		if tc.want != "" && (len(edits) != 1 || len(served) != tc.changed || !isWanted(edits[0])) {
			t.Errorf("%s: %d edits serve %d workloads, want one with %s", tc.name, len(edits), len(served), tc.want)
		}
	}
}
