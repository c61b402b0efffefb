package lint_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/topospread/topospread/internal/fixture"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/lint"
)

// flawless draws no finding at all. Each case makes replacements in it.
const flawless = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 6, selector: {matchLabels: {app: web}},
template: {metadata: {labels: {app: web, team: a}}, spec: {containers: [], topologySpreadConstraints: [
{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, nodeTaintsPolicy: Honor,
labelSelector: {matchLabels: {app: web}}, matchLabelKeys: [pod-template-hash]}]}}}}`

const (
	zone     = "topology.kubernetes.io/zone"
	selector = "labelSelector: {matchLabels: {app: web}},"
	hash     = "pod-template-hash"
	podSpec  = "containers: []"
)

func variant(t *testing.T, replacements ...string) runtime.Object {
	text := flawless
	for i := 0; i < len(replacements); i += 2 {
		if !strings.Contains(text, replacements[i]) {
			t.Fatalf("nothing to replace: %s", replacements[i])
		}
		text = strings.Replace(text, replacements[i], replacements[i+1], 1)
	}
	u := &unstructured.Unstructured{}
	return fixture.Must(u, yaml.Unmarshal([]byte(text), u))(t)
}

// nodes makes a node for each word: its zone, "-" for none, and "!" after it for a taint.
func nodes(words string) (list []corev1.Node) {
	for i, word := range strings.Fields(words) {
		node := corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("n", i), Labels: map[string]string{}}}
		if name, tainted := strings.CutSuffix(word, "!"); name != "-" {
			if node.Labels[zone] = name; tainted {
				node.Spec.Taints = []corev1.Taint{{Key: "t", Effect: corev1.TaintEffectNoSchedule}}
			}
		}
		list = append(list, node)
	}
	return list
}

func summary(findings []lint.Finding) string {
	var parts []string
	for _, f := range findings {
		part := []byte(f.Rule)
		if f.Severity == diag.Note {
			part = append(part, '?')
		}
		for _, edit := range f.Fix {
			part = fmt.Appendf(part, "=%s", edit.Value)
		}
		parts = append(parts, string(part))
	}
	return strings.Join(parts, " ")
}

func TestRules(t *testing.T) {
	const (
		own         = `={"matchLabels":{"app":"web"}}`
		antiZone    = podSpec + ", affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{" + selector + " topologyKey: " + zone + "}]}}"
		twoZones    = podSpec + ", affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: " + zone + ", operator: In, values: [a, b]}]}]}}}"
		honor, skew = "nodeTaintsPolicy: Honor,", "maxSkew: 1"
	)
	in := func(words string) lint.Options { return lint.Options{Nodes: nodes(words)} }
	rackDefault := lint.Options{Defaults: map[string][]corev1.TopologySpreadConstraint{"default-scheduler": {{TopologyKey: "rack", WhenUnsatisfiable: corev1.DoNotSchedule}}}}
	for name, tc := range map[string]struct {
		replace []string
		options lint.Options
		want    string
	}{
		"flawless":                      {nil, in("a b c"), ""},
		"misspelt enum":                 {[]string{"Honor", "honour"}, lint.Options{}, `invalid="Honor"`},
		"overlap on a label they lack":  {[]string{"{app: web}}, matchL", "{app: web}, matchExpressions: [{key: k, operator: DoesNotExist}]}, matchL", hash, hash + ", k"}, lint.Options{}, "label-key-absent"},
		"the same before 1.34":          {[]string{"{app: web}}, matchL", "{app: web}, matchExpressions: [{key: k, operator: DoesNotExist}]}, matchL", hash, "k"}, lint.Options{KubeVersion: "v1.33.4-eks-1"}, "invalid"},
		"hash twice":                    {[]string{hash, hash + ", " + hash}, lint.Options{}, `invalid=["` + hash + `"]`},
		"a field too new":               {nil, lint.Options{KubeVersion: "1.26"}, "invalid"},
		"no advice that is too new":     {[]string{honor, "", hash, ""}, lint.Options{KubeVersion: "1.25"}, "outage-blocks?"},
		"a template throughout":         {[]string{"{app: web, team", "{app: '${A}', team", selector, "labelSelector: {matchLabels: {app: '${A}'}},"}, lint.Options{}, "placeholder?"},
		"no selector":                   {[]string{selector, "", hash, ""}, lint.Options{}, "selector-missing" + own},
		"{} with the hash spreads":      {[]string{selector, "labelSelector: {},"}, lint.Options{}, ""},
		"{} with an absent key":         {[]string{selector, "labelSelector: {},", hash, "k"}, lint.Options{}, "selector-empty" + own + " label-key-absent"},
		"NotIn its own":                 {[]string{selector, "labelSelector: {matchExpressions: [{key: team, operator: NotIn, values: [a]}]},"}, lint.Options{}, "selector-mismatch"},
		"a controller's label":          {[]string{"apps/v1", "batch/v1", "Deployment", "Job", selector, "labelSelector: {matchLabels: {job-name: web}},", hash, ""}, lint.Options{}, ""},
		"an operator may add the label": {[]string{"apps/v1", "x.io/v1", selector, "labelSelector: {matchLabels: {k: v}},", hash, ""}, lint.Options{}, "selector-mismatch?"},
		"an Argo Rollout":               {[]string{"apps/v1", "argoproj.io/v1", "Deployment", "Rollout", hash, "rollouts-" + hash}, lint.Options{}, ""},
		"misspelt hash":                 {[]string{hash, "pod-templat-hash"}, lint.Options{}, `label-key-absent="` + hash + `" rollout-skew`},
		"hash on a StatefulSet":         {[]string{"Deployment", "StatefulSet"}, lint.Options{}, "label-key-absent="},
		"a label for each pod":          {[]string{"Deployment", "StatefulSet", hash, "team, apps.kubernetes.io/pod-index"}, lint.Options{}, `label-key-per-pod=["team"]`},
		"Recreate":                      {[]string{"replicas: 6", "strategy: {type: Recreate}", hash, ""}, lint.Options{}, ""},
		"no surge":                      {[]string{"replicas: 6", "strategy: {rollingUpdate: {maxSurge: 0}}", hash, ""}, lint.Options{}, ""},
		"one replica":                   {[]string{"replicas: 6", "replicas: 1", hash, "", honor, ""}, lint.Options{}, ""},
		"autoscaled":                    {[]string{"replicas: 6,", "", hash, ""}, lint.Options{}, `rollout-skew=["` + hash + `"]`},
		"malformed key":                 {[]string{zone, "not a key"}, in("a"), "topology-key-malformed"},
		"affinity allows two":           {[]string{podSpec, twoZones, skew, skew + ", minDomains: 3"}, lint.Options{}, "min-domains-affinity"},
		"and that is ignored":           {[]string{podSpec, twoZones, skew, skew + ", minDomains: 3, nodeAffinityPolicy: Ignore"}, lint.Options{}, ""},
		"anti-affinity":                 {[]string{podSpec, antiZone, "6", "3"}, lint.Options{}, "anti-affinity-rollout"},
		"with a spare zone":             {[]string{podSpec, antiZone, "6", "3"}, in("a b c d"), ""},
		"minDomains leaves no spare":    {[]string{skew, skew + ", minDomains: 3"}, in("a b c"), "outage-blocks?"},
		"an explicit Ignore":            {[]string{"Honor", "Ignore"}, lint.Options{}, ""},
		"key on some nodes":             {nil, in("a b -"), "topology-key-not-on-nodes"},
		"key on no node":                {[]string{zone, "rack"}, in("a b"), "topology-key-not-on-nodes"},
		"one zone is open":              {nil, in("a b!"), "single-domain"},
		"a tainted zone":                {[]string{honor, ""}, in("a b c!"), `tainted-domain="Honor"`},
		"a partly tainted zone":         {[]string{"Honor", "Ignore"}, in("a b c! c"), ""},
		"a tolerated taint":             {[]string{"Honor", "Ignore", podSpec, podSpec + ", tolerations: [{operator: Exists}]"}, in("a b c!"), ""},
		"a required key":                {nil, lint.Options{RequireKeys: []string{zone, "rack"}}, "required-key"},
		"another scheduler's defaults":  {[]string{podSpec, podSpec + ", schedulerName: other"}, rackDefault, ""},
		"our scheduler's defaults":      {nil, rackDefault, "defaults-replaced"},
		"ignored":                       {[]string{"name: web", "annotations: {topospread/ignore: 'daemonset, rollout-skew'}", hash, ""}, lint.Options{}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			obj := variant(t, tc.replace...)
			before := obj.DeepCopyObject()
			findings := fixture.Must(lint.Check([]runtime.Object{obj}, tc.options))(t)
			if diff := cmp.Diff(tc.want, summary(findings)); diff != "" {
				t.Errorf("%s\n%v", diff, findings)
			}
			if diff := cmp.Diff(before, obj); diff != "" {
				t.Errorf("Check changed the object: %s", diff)
			}
		})
	}
}

func TestNearMissesOfStandardKeys(t *testing.T) {
	const host = "kubernetes.io/hostname"
	for key, want := range map[string]string{
		"topology.kubernetes.io/zones": zone, "topology.kuberentes.io/zone": zone, "kubernetes.io/zone": zone, "topology.k8s.io/zone": zone,
		"topology.kubernetes.io.zone": zone, "Topology.Kubernetes.io/Zone": zone, "topology.kubernetes.io/node": host, "kubernetes.io/hostName": host,
		"topology.gke.io/zone": "", "topology.k8s.aws/zone-id": "", "topology.ebs.csi.aws.com/zone": "", "topology.rook.io/zone": "", "k3s.io/hostname": "",
		"topology.kubernetes.io/rack": "", "topology.kubernetes.io/region": "", "node.kubernetes.io/instance-type": "", "topology.kubevirt.io/zone": "",
	} {
		findings := fixture.Must(lint.Check([]runtime.Object{variant(t, zone, key)}, lint.Options{}))(t)
		if want != "" {
			want = `topology-key-typo="` + want + `"`
		}
		if got := summary(findings); got != want {
			t.Errorf("%s: got %s, want %s", key, got, want)
		}
	}
}

func TestSelectorOverlap(t *testing.T) {
	byTeam := []string{selector, "labelSelector: {matchLabels: {team: a}},"}
	for name, tc := range map[string]struct {
		own, other []string
		want       string
	}{
		"a shared label":        {append(byTeam, "Deployment", "StatefulSet", hash, ""), []string{"name: web", "name: worker"}, "selector-overlap"},
		"by Exists":             {[]string{selector, "labelSelector: {matchExpressions: [{key: app, operator: Exists}]},", hash, "team"}, []string{"name: web", "name: worker"}, "selector-overlap"},
		"the hash tells apart":  {byTeam, []string{"name: web", "name: worker"}, ""},
		"a key tells apart":     {append(byTeam, hash, "app"), []string{"name: web", "name: worker", "app: web, team", "app: worker, team", selector, "labelSelector: {},"}, ""},
		"another namespace":     {[]string{hash, "team"}, []string{"name: web", "name: worker, namespace: other"}, ""},
		"an overlay of itself":  {[]string{hash, "team"}, nil, ""},
		"its own replica set":   {[]string{hash, "team"}, []string{"Deployment", "ReplicaSet", "name: web", "name: web-1, ownerReferences: [{kind: Deployment}]", hash, ""}, ""},
		"default, spelt or not": {[]string{hash, "team"}, []string{"name: web", "name: worker, namespace: default"}, "selector-overlap"},
	} {
		findings := fixture.Must(lint.Check([]runtime.Object{variant(t, tc.own...), variant(t, tc.other...)}, lint.Options{}))(t)
		if got := summary(findings); got != tc.want {
			t.Errorf("%s: got %v", name, findings)
		}
	}
}

func TestRuleTable(t *testing.T) {
	seen := map[string]bool{}
	for _, r := range lint.Rules() {
		if !regexp.MustCompile(`^[a-z]+(-[a-z]+)*$`).MatchString(r.ID) || seen[r.ID] || r.Summary == "" || !strings.HasSuffix(r.Doc, ".") || r.Check == nil || r.Severity == "" {
			t.Errorf("malformed rule: %+v", r)
		}
		seen[r.ID] = true
	}
}

func TestARuleCanBeCalledOnItsOwn(t *testing.T) {
	var found []lint.Finding
	for _, r := range lint.Rules() {
		found = append(found, r.Check(&lint.Subject{Constraints: []corev1.TopologySpreadConstraint{{MaxSkew: 1, TopologyKey: "k"}}})...)
	}
	if len(found) != 1 || found[0].Path != "[0].whenUnsatisfiable" {
		t.Errorf("got %v", found)
	}
}

func TestMalformedVersion(t *testing.T) {
	for _, version := range []string{"latest", "1", "2.0", "1.17"} {
		if _, err := lint.CheckList(nil, lint.Options{KubeVersion: version}); err == nil {
			t.Errorf("%s is accepted", version)
		}
	}
}
