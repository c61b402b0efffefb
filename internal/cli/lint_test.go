package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/spread/diag"
)

func lintFindings(t *testing.T, stdin string, args ...string) diag.List {
	t.Helper()
	out := run(stdin, append([]string{"lint", "-o", "json", "--fail-on", "never"}, args...)...).ok(t)
	return fixture.Decode[struct{ Findings diag.List }](t, []byte(out)).Findings
}

func hasRule(findings diag.List, id string) bool {
	return slices.ContainsFunc(findings, func(d diag.Diagnostic) bool { return d.Rule == id })
}

func TestPitfalls(t *testing.T) {
	t.Parallel()
	// A rule that ends in "!" has a fix. "" is for a pitfall that only a simulation shows, or that lies in a procedure.
	rules := map[string]string{
		"anti-affinity-blocks-rollout": "anti-affinity-rollout", "cordon-blocks-drain": "outage-blocks!",
		"cross-namespace-not-counted": "selector-other-namespace", "daemonset-with-constraint": "daemonset!",
		"default-constraints-invalid-config": "invalid", "default-constraints-skip-jobs": "defaults-skipped",
		"deprecated-zone-label": "topology-key-deprecated!", "duplicate-key-and-action": "invalid", "field-at-wrong-level": "invalid!",
		"map-instead-of-list": "invalid!", "matchlabelkeys-overlaps-selector": "invalid!", "matchlabelkeys-without-selector": "invalid!",
		"mindomains-with-soft": "invalid", "own-constraint-drops-defaults": "defaults-replaced", "pod-copy-rejected-after-merge": "",
		"required-fields-omitted": "invalid!", "rollout-skew": "rollout-skew!", "same-key-patch-merge": "same-key", "scale-down-skew": "",
		"selector-empty": "selector-empty!", "selector-invalid-value": "invalid", "selector-misses-own-pods": "selector-mismatch",
		"selector-missing": "selector-missing!", "single-domain-no-spread": "single-domain", "small-zone-caps-replicas": "",
		"statefulset-revision-hash-skew": "statefulset-revision!", "statefulset-volume-zone-conflict": "volume-skew",
		"tainted-control-plane-counted": "tainted-domain!", "topology-key-typo": "topology-key-typo", "zone-outage-blocks-replacements": "outage-blocks!",
		"autoscaler-reaches-deadlock": "", "crossed-keys-pinned-pods": "", "fault-domain-names-repeat": "", "immediate-volume-binding": "",
		"max-skew-is-not-a-cap": "", "node-pool-phantom-zone": "", "other-pool-not-counted": "", "other-scheduler-ignores": "",
		"parallel-ordinals-scale-down": "", "recovery-does-not-rebalance": "", "revision-key-anti-affinity-stall": "",
		"revision-key-mid-rollout": "", "soft-does-not-preempt": "", "statefulset-without-action": "invalid!",
		"anti-affinity-too-wide": "", "budget-blocks-lone-replica": "", "budget-selects-job-pods": "", "descheduler-evicts-forever": "",
		"first-node-takes-all": "", "job-inherits-anti-affinity": "", "max-skew-two-rollout": "rollout-skew!", "two-budgets-one-pod": "",
		"operator-cluster-blocks-drain": "", "surge-node-in-other-zone": "", "terraform-zone-anti-affinity": "",
	}
	folder := fixture.Pitfalls(t)
	for _, path := range fixture.Must(filepath.Glob(filepath.Join(folder, "*", "workload.yaml")))(t) {
		name := filepath.Base(filepath.Dir(path))
		entry, listed := rules[name]
		id, fixable := strings.CutSuffix(entry, "!")
		if !listed {
			t.Errorf("%s is not listed", name)
		} else if id == "" {
			continue
		}
		flags := []string{"--kube-version", "1.34", "--defaults", filepath.Join(folder, "scheduler-config.yaml")}
		if nodes := filepath.Join(folder, name, "nodes.yaml"); slices.Contains(fixture.Must(filepath.Glob(nodes))(t), nodes) {
			flags = append(flags, "--nodes", nodes)
		}
		if found := lintFindings(t, "", append(flags, path)...); !hasRule(found, id) {
			t.Errorf("%s lacks %s: %v", name, id, found)
		}
		// That fix is another kubectl flag, and leaves the manifest as it is.
		fixed := filepath.Join(folder, name, "fixed.yaml")
		if name != "same-key-patch-merge" && hasRule(lintFindings(t, "", append(flags, fixed)...), id) {
			t.Errorf("the fixed %s still has %s", name, id)
		}
		if left := lintFindings(t, "", append(flags, "--fix", "--notes", path)...); hasRule(left, id) == fixable {
			t.Errorf("%s after --fix: %v", name, left)
		}
		if again := run("", append([]string{"lint", "--diff", "--notes", path}, flags...)...); again.stdout != "" {
			t.Errorf("%s: a second --fix changes:\n%s", name, again.stdout)
		}
	}
}

func TestInvalidIsExactlyWhatWasRefused(t *testing.T) {
	t.Parallel()
	const pod = `"metadata":{"name":"web","labels":{"app":"web"}},"spec":{"topologySpreadConstraints":%s}`
	const asPod = `{"apiVersion":"v1","kind":"Pod",` + pod + `}`
	const asDeployment = `{"apiVersion":"apps/v1","kind":"Deployment",` +
		`"spec":{"selector":{"matchLabels":{"app":"web"}},"template":{` + pod + `}}}`
	for version, merge := range map[string]bool{"1.34": true, "1.33": false} {
		for _, row := range fixture.VerdictRows(t, merge) {
			// The recorded Pod lacks pod-template-hash, but a Deployment's own pods have it. A conformance test shows that they are refused.
			hashTwice := merge && row.Name == "matchlabelkeys-repeated-absent-key"
			if row.Name == "maxskew-whole-float" {
				continue // recorded as raw JSON; kubectl sends 1.0 as 1, which kubectl.txtar covers
			}
			for text, accepted := range map[string]bool{
				asPod:        row.Pod.Accepted,
				asDeployment: row.Pod.Accepted && row.Deployment.Accepted && !hashTwice,
			} {
				if found := lintFindings(t, fmt.Sprintf(text, row.Constraints), "--kube-version", version); hasRule(found, "invalid") == accepted {
					t.Errorf("%s under %s in %.40s: accepted is %v, but got: %v", row.Name, version, text, accepted, found)
				}
			}
		}
	}
	for _, row := range fixture.SchedulerRows(t) {
		config := `{"apiVersion":"kubescheduler.config.k8s.io/v1","kind":"KubeSchedulerConfiguration",` +
			`"profiles":[{"pluginConfig":[{"name":"PodTopologySpread","args":%s}]}]}`
		if found := lintFindings(t, fmt.Sprintf(config, row.Args)); hasRule(found, "invalid") == row.Accepted {
			t.Errorf("%s: accepted is %v, but got: %v", row.Name, row.Accepted, found)
		}
	}
}

// Each of these was checked against its file.
func TestErrorsAndWarningsOverTheCorpus(t *testing.T) {
	t.Parallel()
	got := map[string]int{}
	for _, d := range lintFindings(t, "", fixture.External(t, "corpus")) {
		if d.Severity != diag.Note || strings.Contains(d.File, "NOT-") {
			project, _, _ := strings.Cut(filepath.Base(d.File), "--")
			got[project+" "+d.Rule]++
		}
	}
	want := map[string]int{
		"zegl-kube-score invalid": 4, "zegl-kube-score selector-missing": 1, "fairwindsops-polaris selector-mismatch": 1,
		"gardener-ci-infra selector-mismatch": 1, // a Prometheus that lacks the podMetadata for its own selector
		"kubevela-kubevela invalid":           1,
		"kubevela-kubevela selector-mismatch": 1,
		"kyverno-policies selector-mismatch":  1, "kyverno-policies selector-overlap": 14,
		"aws-samples-karpenter-blueprints rollout-skew": 1, "gardener-ci-infra rollout-skew": 1, "kubernetes-sigs-kwok rollout-skew": 1,
		"googlecloudplatform-kubernetes-engine-samples rollout-skew": 1, "onedr0p-home-ops rollout-skew": 2,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestThePreCommitHooksRun(t *testing.T) {
	hooks := asKubectlReads(t, string(fixture.Must(os.ReadFile("../../.pre-commit-hooks.yaml"))(t)), nil)
	const faulty = "constraints: [{maxSkew: 0}]\n---\n{apiVersion: v1, kind: Pod, spec: {topologySpreadConstraints: [{maxSkew: 0}]}}"
	type hook struct {
		Entry         string
		PassFilenames *bool `json:"pass_filenames"`
	}
	for _, hook := range fixture.Decode[[]hook](t, []byte(hooks[0])) {
		// Among the files that have changed are ones that are nothing to the hook.
		for text, code := range map[string]int{"kind: {{ .Values.kind }}": 0, faulty: 1} {
			t.Chdir(filepath.Dir(tempFile(t, "changed.yaml", []byte(text))))
			args := strings.Fields(hook.Entry)[1:]
			if hook.PassFilenames == nil {
				args = append(args, "changed.yaml")
			}
			if got := run("", args...); got.code != code {
				t.Errorf("%s on %s: %v", hook.Entry, text, got)
			}
		}
	}
}

func TestOnlyAnObjectsOwnStatusIsPassedOver(t *testing.T) {
	const status = "status: {topologySpreadConstraints: [{maxSkew: 0, topologyKey: k, whenUnsatisfiable: ScheduleAnyway}]}"
	const head = "apiVersion: example.com/v1, kind: Release, metadata: {name: web}, "
	for doc, want := range map[string]bool{
		"{" + status + "}": true, // a chart's component of that name
		"{" + head + "spec: {values: {" + status + "}}}": true,
		"{" + head + status + "}":                        false,
	} {
		if got := hasRule(lintFindings(t, doc), "invalid"); got != want {
			t.Errorf("%s: invalid is %t", doc, got)
		}
	}
}
