package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/topospread/topospread/internal/conformance/controlplane"
	"github.com/topospread/topospread/internal/conformance/program"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/policy"
	"github.com/topospread/topospread/spread/terraform"
)

// sample returns an object of a kind that the API server accepts. Its selector is narrower than its pods' labels.
func sample(t *testing.T, kind *workload.Kind, namespace, name string) *unstructured.Unstructured {
	pod := `metadata: {labels: {app: web, v: "1.20"}}, spec: {containers: [{name: main, image: example.invalid/app}]`
	template := "template: {" + pod + "}}"
	batch := "template: {" + pod + ", restartPolicy: Never}}"
	body := map[*workload.Kind]string{
		workload.Job:                   "spec: {" + batch + "}",
		workload.CronJob:               `spec: {schedule: "0 0 1 1 *", jobTemplate: {spec: {` + batch + "}}}",
		workload.ReplicationController: "spec: {selector: {app: web}, " + template + "}",
		workload.PodTemplate:           template,
		workload.Pod:                   pod + "}",
	}[kind]
	if body == "" {
		body = "spec: {selector: {matchLabels: {app: web}, matchExpressions: [{key: v, operator: Exists}]}, " + template + "}"
	}
	u := &unstructured.Unstructured{}
	fixture.Must(0, yaml.Unmarshal(fmt.Appendf(nil, "{apiVersion: %s, kind: %s, %s}", kind.APIVersion(), kind.Name, body), u))(t)
	u.SetName(name)
	u.SetNamespace(namespace)
	return u
}

func collection(u *unstructured.Unstructured) string {
	prefix := "/apis/"
	if u.GetAPIVersion() == "v1" {
		prefix = "/api/"
	}
	return prefix + u.GetAPIVersion() + "/namespaces/" + u.GetNamespace() + "/" + workload.Lookup("", u.GetKind()).Resource
}

func constraintsOf(t *testing.T, u *unstructured.Unstructured) []corev1.TopologySpreadConstraint {
	w, _, err := workload.Of(u)
	return fixture.Must(w, err)(t).Spec.TopologySpreadConstraints
}

func sameList(t *testing.T, label string, want, got *unstructured.Unstructured, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(constraintsOf(t, want), constraintsOf(t, got), append(options, cmpopts.EquateEmpty())...); diff != "" {
		t.Errorf("%s, %s %s: %s", label, want.GetKind(), want.GetName(), diff)
	}
}

// builders returns generated lists, some constraints without a selector, and then lists with every awkward text as a key.
func builders() (all []spread.Builder) {
	for seed := range 8 {
		list := fixture.ValidConstraints().Example(seed)
		for i := range list {
			if (seed+i)%2 == 0 {
				list[i].LabelSelector = nil
			}
		}
		all = append(all, spread.From(list...))
	}
	zone := spread.Across(spread.Zone)
	var harmless, expressions spread.Builder
	for _, text := range fixture.AwkwardTexts {
		if strings.Contains(text, "{{") || strings.Contains(text, "$(") {
			expressions = expressions.Add(spread.Across(text))
		} else {
			harmless = harmless.Add(spread.Across(text))
		}
	}
	return append(all, spread.New(zone, zone.WithWhenUnsatisfiable(spread.ScheduleAnyway)), harmless, expressions)
}

// An engine applies a policy to objects, which it returns in order.
type engine struct {
	export func(spread.Builder, policy.Options) ([]byte, error)
	run    func(t *testing.T, policy []byte, objects []*unstructured.Unstructured) []*unstructured.Unstructured
}

func runKyverno(t *testing.T, policy []byte, objects []*unstructured.Unstructured) []*unstructured.Unstructured {
	dir := t.TempDir()
	var resources []byte
	for _, u := range objects {
		resources = fmt.Appendf(resources, "---\n%s", fixture.Must(yaml.Marshal(u))(t))
	}
	program.WriteFile(t, dir, "policy.yaml", policy)
	program.WriteFile(t, dir, "resources.yaml", resources)
	out := program.Run(t, dir, "kyverno", "apply", "policy.yaml", "--resource", "resources.yaml", "-o", "out.yaml")
	if !bytes.Contains(out, []byte("error: 0")) {
		t.Fatalf("%s", out)
	}
	results := slices.Clone(objects)
	mutated, _ := os.ReadFile(filepath.Join(dir, "out.yaml")) // absent if nothing matched
	for _, doc := range manifest.Parse("", mutated) {
		if doc.Root == nil {
			continue
		}
		u := &unstructured.Unstructured{}
		fixture.Must(0, yaml.Unmarshal(doc.Text, u))(t)
		i := slices.IndexFunc(objects, func(o *unstructured.Unstructured) bool {
			return o.GetKind() == u.GetKind() && o.GetName() == u.GetName()
		})
		results[i] = u
	}
	return results
}

func admissionRunner(cp *controlplane.ControlPlane) func(*testing.T, []byte, []*unstructured.Unstructured) []*unstructured.Unstructured {
	return func(t *testing.T, policy []byte, objects []*unstructured.Unstructured) (results []*unstructured.Unstructured) {
		admit := func(u *unstructured.Unstructured) *unstructured.Unstructured {
			return fixture.Must(controlplane.Create(t, cp, collection(u)+dryRun, u))(t)
		}
		// Every case starts with an object that the policy changes.
		inForce := func() bool { return len(constraintsOf(t, admit(objects[0]))) > 0 }
		file := program.WriteFile(t, t.TempDir(), "policy.yaml", policy)
		cp.Kubectl(t, "create", "--validate=strict", "-f", file)
		controlplane.Eventually(t, "the policy is in force", inForce)
		for _, u := range objects {
			results = append(results, admit(u))
		}
		cp.Kubectl(t, "delete", "-f", file)
		controlplane.Eventually(t, "the policy is gone", func() bool { return !inForce() })
		return results
	}
}

func TestEveryRoadGivesTheBuildersList(t *testing.T) {
	cp := controlplane.Start(t, "--feature-gates=MutatingAdmissionPolicy=true", "--runtime-config=admissionregistration.k8s.io/v1beta1=true")
	cp.Kubectl(t, "create", "namespace", "other")
	for name, e := range map[string]engine{
		"kyverno":     {policy.Kyverno, runKyverno},
		"kyverno-cel": {policy.KyvernoCEL, runKyverno},
		"admission":   {policy.Admission, admissionRunner(cp)},
	} {
		t.Run(name, func(t *testing.T) {
			for i, b := range builders() {
				text, err := e.export(b, policy.Options{Kinds: workload.KindNames(), KubeVersion: "1.34"})
				if name == "kyverno" && err != nil && strings.Contains(err.Error(), "for an expression") {
					continue
				}
				var objects []*unstructured.Unstructured
				for _, kind := range workload.Kinds {
					objects = append(objects, sample(t, kind, "default", "web"))
				}
				for j, got := range e.run(t, fixture.Must(text, err)(t), objects) {
					want := objects[j].DeepCopy()
					fixture.Must(0, b.Apply(want))(t)
					sameList(t, fmt.Sprint("list ", i), want, got)
				}
			}
		})
		t.Run(name+" with a preset", func(t *testing.T) { testPresets(t, e) })
		t.Run(name+" chooses", func(t *testing.T) { testChoices(t, e) })
	}
	t.Run("terraform", func(t *testing.T) { testTerraform(t, cp) })
}

// The API server that the tests run does not serve this version yet.
func TestTheNewestAdmissionPolicyFitsItsType(t *testing.T) {
	first, second, _ := bytes.Cut(fixture.Must(policy.Admission(twoConstraints(), policy.Options{}))(t), []byte("---\n"))
	fixture.Must(0, yaml.UnmarshalStrict(first, &admissionv1.MutatingAdmissionPolicy{}))(t)
	fixture.Must(0, yaml.UnmarshalStrict(second, &admissionv1.MutatingAdmissionPolicyBinding{}))(t)
}

func testChoices(t *testing.T, e engine) {
	b := spread.New(spread.Across(spread.Zone).WithMatchLabelKeys("v"))
	object := func(kind *workload.Kind, namespace, name, tier string, change ...func(*unstructured.Unstructured)) *unstructured.Unstructured {
		u := sample(t, kind, namespace, name)
		u.SetLabels(map[string]string{"tier": tier})
		unstructured.RemoveNestedField(u.Object, "spec", "selector", "matchExpressions")
		for _, f := range change {
			f(u)
		}
		return u
	}
	hasOwn := func(u *unstructured.Unstructured) { fixture.Must(0, spread.New(spread.Across("own")).Apply(u))(t) }
	owned := func(u *unstructured.Unstructured) {
		u.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "Deployment", Name: "d", UID: "u"}})
	}
	selectsByKey := func(u *unstructured.Unstructured) {
		expressions := []any{map[string]any{"key": "v", "operator": "Exists"}, map[string]any{"key": "app", "operator": "Exists"}}
		fixture.Must(0, unstructured.SetNestedSlice(u.Object, expressions, "spec", "selector", "matchExpressions"))(t)
	}
	unlabelled := func(u *unstructured.Unstructured) {
		unstructured.RemoveNestedField(u.Object, "spec", "jobTemplate", "spec", "template", "metadata")
	}
	objects := []*unstructured.Unstructured{
		object(workload.Deployment, "default", "changed", "front"), object(workload.ReplicaSet, "default", "changed", "front"),
		object(workload.Deployment, "default", "has-own", "front", hasOwn), object(workload.Deployment, "default", "other-label", "back"),
		object(workload.Deployment, "default", "no-label", "", func(u *unstructured.Unstructured) { u.SetLabels(nil) }),
		object(workload.Deployment, "other", "other-namespace", "front"), object(workload.StatefulSet, "default", "other-kind", "front"),
		object(workload.ReplicaSet, "default", "owned", "front", owned), object(workload.Job, "default", "key-in-selector", "front"),
		object(workload.Deployment, "default", "key-in-selector", "front", selectsByKey),
		object(workload.CronJob, "default", "unlabelled", "front", unlabelled),
	}
	opts := policy.Options{
		Kinds: []string{"Deployment", "ReplicaSet", "Job", "CronJob"}, Namespaces: []string{"default"}, KubeVersion: "1.34",
		Selector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: "tier", Operator: spread.NotIn, Values: []string{"back"}},
			{Key: "tier", Operator: spread.Exists},
		}},
	}
	for _, mode := range []policy.Mode{policy.IfAbsent, policy.Replace} {
		opts.Mode = mode
		for i, got := range e.run(t, fixture.Must(e.export(b, opts))(t), objects) {
			want := objects[i].DeepCopy()
			if want.GetName() == "changed" || want.GetName() == "key-in-selector" || want.GetName() == "has-own" && opts.Mode == policy.Replace {
				fixture.Must(0, b.Apply(want))(t)
			}
			sameList(t, string(opts.Mode), want, got)
		}
	}

	system := object(workload.Deployment, metav1.NamespaceSystem, "coredns", "front")
	excluding := policy.Options{KubeVersion: "1.34"}
	got := e.run(t, fixture.Must(e.export(b, excluding))(t), []*unstructured.Unstructured{objects[0], system})
	if len(constraintsOf(t, got[0])) != 1 || len(constraintsOf(t, got[1])) != 0 {
		t.Errorf("kube-system is not left out: %v", got)
	}
}

// resource declares the sample of a kind with the given blocks. It is empty for a kind that the provider lacks.
func resource(kind *workload.Kind, name string, blocks []byte) string {
	const labels = "labels = { app = \"web\" }\n"
	pod := func(more string) string {
		return "spec {\n" + more + string(blocks) + "container {\nname = \"main\"\nimage = \"example.invalid/app\"\n}\n}\n"
	}
	template := func(more string) string { return "template {\nmetadata {\n" + labels + "}\n" + pod(more) + "}\n" }
	selected := "selector {\nmatch_" + labels + "}\n" + template("")
	batch := "spec {\n" + template("restart_policy = \"Never\"\n") + "}\n"
	declaration := map[*workload.Kind][2]string{
		workload.Deployment:            {"deployment_v1", "wait_for_rollout = false\nspec {\n" + selected + "}\n"},
		workload.StatefulSet:           {"stateful_set_v1", "wait_for_rollout = false\nspec {\nservice_name = \"web\"\n" + selected + "}\n"},
		workload.DaemonSet:             {"daemon_set_v1", "wait_for_rollout = false\nspec {\n" + selected + "}\n"},
		workload.ReplicationController: {"replication_controller_v1", "spec {\nreplicas = 0\nselector = { app = \"web\" }\n" + template("") + "}\n"},
		workload.Job:                   {"job_v1", "wait_for_completion = false\n" + batch},
		workload.CronJob:               {"cron_job_v1", "spec {\nschedule = \"0 0 1 1 *\"\njob_template {\nmetadata {}\n" + batch + "}\n}\n"},
		workload.Pod:                   {"pod_v1", "target_state = [\"Pending\"]\n" + pod("")},
	}[kind]
	if declaration[0] == "" {
		return ""
	}
	return fmt.Sprintf("resource \"kubernetes_%s\" %q {\nmetadata {\nname = %[2]q\n}\n%s}\n", declaration[0], name, declaration[1])
}

func testTerraform(t *testing.T, cp *controlplane.ControlPlane) {
	program.Require(t, "tofu")
	t.Setenv("CHECKPOINT_DISABLE", "1")
	dir := t.TempDir()
	config := fmt.Appendf(nil, `terraform {
  required_providers {
    kubernetes = { source = "registry.terraform.io/hashicorp/kubernetes" }
  }
}
provider "kubernetes" { config_path = %q }
`, cp.Kubeconfig)
	var wanted []*unstructured.Unstructured
	for i, b := range append(builders(), spread.RequireZones(), spread.PreferZones()) {
		b = b.WithMatchLabels(map[string]string{"for": "007"})
		blocks, _, err := terraform.Blocks(b)
		program.Run(t, "", "tofu", "fmt", "-check", program.WriteFile(t, t.TempDir(), "blocks.tf", fixture.Must(blocks, err)(t)))
		for _, kind := range workload.Kinds {
			blocks, _, err := terraform.Blocks(b.ForKind(kind.Name))
			if text := resource(kind, fmt.Sprint("list", i), fixture.Must(blocks, err)(t)); text != "" {
				want := sample(t, kind, "default", fmt.Sprint("list", i))
				fixture.Must(0, b.Apply(want))(t)
				wanted = append(wanted, want)
				config = append(config, text...)
			}
		}
	}
	program.WriteFile(t, dir, "main.tf", config)
	plugins := filepath.Join(filepath.Dir(fixture.Must(exec.LookPath("tofu"))(t)), "..", "plugins")
	program.Run(t, dir, "tofu", "init", "-no-color", "-plugin-dir="+plugins)
	program.Run(t, dir, "tofu", "apply", "-no-color", "-auto-approve", "-parallelism=30")

	read := fixture.Must(terraform.Read("main.tf", config))(t)
	asSets := cmp.Transformer("set", func(list []string) string {
		return fmt.Sprintf("%q", slices.Compact(slices.Sorted(slices.Values(list))))
	})
	for i, want := range wanted {
		stored := fixture.Must(cp.Do(t, http.MethodGet, collection(want)+"/"+want.GetName(), nil))(t)
		got := &unstructured.Unstructured{}
		fixture.Must(0, json.Unmarshal(stored, got))(t)
		sameList(t, "stored", want, got, cmp.FilterValues(func(a, b []string) bool { return len(a)+len(b) > 0 }, asSets))
		sameList(t, "read", want, read[i].Object)
	}
}

func TestOurClusterPolicyMutatesAsKyvernosSample(t *testing.T) {
	theirs := fixture.Must(os.ReadFile(fixture.External(t, "reference/kyverno-policy.yaml")))(t)
	required := map[string]string{"distributed": "required"}
	ours := fixture.Must(policy.Kyverno(spread.New(spread.Across("zone").WithMatchLabels(required)),
		policy.Options{Kinds: []string{"Deployment"}, Selector: &metav1.LabelSelector{MatchLabels: required}}))(t)

	plain := &unstructured.Unstructured{}
	fixture.Must(0, yaml.Unmarshal(fixture.Must(os.ReadFile(fixture.External(t, "reference/kyverno-deployment.yaml")))(t), plain))(t)
	hasOwn, unlabelled := plain.DeepCopy(), plain.DeepCopy()
	hasOwn.SetName("has-own")
	fixture.Must(0, spread.New(spread.Across("rack")).Apply(hasOwn))(t)
	unlabelled.SetName("unlabelled")
	unlabelled.SetLabels(nil)
	objects := []*unstructured.Unstructured{plain, hasOwn, unlabelled}

	want := runKyverno(t, theirs, objects)
	if len(constraintsOf(t, want[0])) != 1 {
		t.Fatal("the sample did not mutate its own Deployment")
	}
	if diff := cmp.Diff(want, runKyverno(t, ours, objects)); diff != "" {
		t.Error(diff)
	}
}

func TestTheSchedulerSpreadsByOurDefaults(t *testing.T) {
	cp := controlplane.Start(t)
	cp.StartControllers(t)
	// Zone a has four nodes, so the system's defaults, which favour nodes over zones, would not give each zone two pods.
	cp.Kubectl(t, "create", "-f", filepath.Join(fixture.Pitfalls(t), "own-constraint-drops-defaults", "nodes.yaml"))
	config, _, err := policy.Scheduler(spread.New(spread.Across(spread.Zone)), policy.SchedulerOptions{})
	config = fmt.Appendf(fixture.Must(config, err)(t), "clientConnection: {kubeconfig: %q}\n", cp.Kubeconfig)
	cp.StartScheduler(t, "--config", program.WriteFile(t, t.TempDir(), "config.yaml", config))

	d := newDeployment("web")
	d.Spec.Replicas = new(int32(6))
	fixture.Must(controlplane.Create(t, cp, deployments, d))(t)
	zones := map[string]int{}
	for node, n := range podsByNode(cp.AwaitBound(t, 6)) {
		zones[node[:1]] += n
	}
	if diff := cmp.Diff(map[string]int{"a": 2, "b": 2, "c": 2}, zones); diff != "" {
		t.Error(diff)
	}
}
