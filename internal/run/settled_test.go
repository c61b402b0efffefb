package run_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/run"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/spread/verify"
)

const preferCheapNodes = `---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: like-cheap-nodes}
spec:
  rules:
  - match: {any: [{resources: {kinds: [Pod]}}]}
    exclude: {any: [{resources: {namespaces: [kube-system]}}]}
    mutate:
      patchStrategicMerge:
        spec:
          affinity:
            nodeAffinity:
              preferredDuringSchedulingIgnoredDuringExecution:
              - {weight: 1, preference: {matchExpressions: [{key: example.com/cheap, operator: Exists}]}}
`

func spreadOver(key, manifest string) string {
	return manifest + "      topologySpreadConstraints:\n      - {maxSkew: 1, topologyKey: " + key +
		", whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}, matchLabelKeys: [pod-template-hash]}\n"
}

// verdictsIn verifies some files, whatever the exit code, and returns the verdicts of the first workload.
func verdictsIn(t *testing.T, all files, in run.Input) (map[verify.Check]verify.Verdict, *report.Report) {
	t.Helper()
	inFolder(t, all)
	in.Paths = []string{"."}
	r, err := run.Verify(t.Context(), newReader(), run.VerifyOptions{Input: in})
	if err != nil {
		t.Fatal(err)
	}
	verdicts := map[verify.Check]verify.Verdict{}
	for _, o := range r.Workloads[0].Checks {
		verdicts[o.Check] = o.Verdict
	}
	return verdicts, r
}

func hasUnknown(r *report.Report) bool {
	return slices.ContainsFunc(r.Workloads[0].Checks, func(o verify.Outcome) bool { return o.Verdict == verify.Unknown })
}

// pasted returns the project file with the lines that the first workload's remedies give.
func pasted(r *report.Report) string {
	lines := []string{"version: 1"}
	for _, remedy := range r.Workloads[0].Remedies {
		lines = append(lines, regexp.MustCompile(`^add (.*) to \.topospread\.yaml`).FindStringSubmatch(remedy)[1])
	}
	return strings.Join(lines, "\n") + "\n"
}

func TestAPreferenceTakesAwayNoGuaranteeAndNoBlockedDrain(t *testing.T) {
	for _, web := range []string{blocked("web"), spreadOver("topology.kubernetes.io/zone", deployment("web", 3)) + budget("web", "maxUnavailable: 1")} {
		without, _ := verdictsIn(t, files{"web.yaml": web}, run.Input{})
		with, _ := verdictsIn(t, files{"web.yaml": web + preferCheapNodes}, run.Input{})
		for check, verdict := range without {
			switch {
			case verdict == verify.Guaranteed, check == verify.Drains && verdict == verify.Fails:
				expect(t, string(check), with[check], verdict)
			case verdict == verify.Likely: // that rests on the scores
				expect(t, string(check), with[check], verify.Unknown)
			}
		}
		excluded, _ := verdictsIn(t, files{"web.yaml": inNamespace("kube-system", web) + preferCheapNodes}, run.Input{})
		expect(t, "the verdicts in a namespace that the policy excludes", excluded, without)
	}

	then := files{"web.yaml": deployment("web", 3) + budget("web", "maxUnavailable: 1"), "policy.yaml": preferCheapNodes}
	r := reportOf(t, report.Failed)(gate(t, then, then.with(files{"web.yaml": blocked("web")}), run.VerifyOptions{}))
	expect(t, "the changes", drainChanges(r), []string{"worse Deployment/default/web"})
}

func TestTheLinesInTheOutputSettleALabelAndAPolicy(t *testing.T) {
	policy := strings.Replace(preferCheapNodes, "affinity:", "tolerations: [{key: spot}]\n          affinity:", 1)
	all := files{"web.yaml": spreadOver("example.com/rack", deployment("web", 3)) + policy}
	_, r := verdictsIn(t, all, run.Input{})
	if !hasUnknown(r) || len(r.Workloads[0].Remedies) != 2 {
		t.Fatalf("want unknown verdicts with two remedies, got %q", r.Workloads[0].Remedies)
	}
	lines := pasted(r)
	inCluster := "version: 1\nclusters:\n- paths: [web.yaml]\n  zones: [2, 2, 2]\n" +
		strings.ReplaceAll(strings.TrimPrefix(lines, "version: 1"), "\n", "\n  ")
	for _, project := range []string{lines, inCluster, lines + "clusters: [{paths: [web.yaml], zones: [2, 2, 2]}]"} {
		verdicts, r := verdictsIn(t, all.with(files{projectFile: project}), run.Input{})
		if hasUnknown(r) || verdicts[verify.Schedules] == verify.Fails {
			t.Errorf("with\n%s\nthe verdicts are %v", project, verdicts)
		}
		if !slices.ContainsFunc(r.Premises, func(p string) bool { return strings.Contains(p, "ClusterPolicy like-cheap-nodes") }) {
			t.Errorf("with\n%s\nnothing says that the policy is disregarded: %q", project, r.Premises)
		}
	}

	// Another policy's name settles nothing, and a flag wins over the file.
	if _, r := verdictsIn(t, all.with(files{projectFile: strings.Replace(lines, "like-", "other-", 1)}), run.Input{}); !hasUnknown(r) {
		t.Error("a policy that is not named is disregarded")
	}
	flag := run.Input{Facts: config.Facts{NodeLabels: []string{"example.com/rack=one"}}}
	if _, r := verdictsIn(t, all.with(files{projectFile: lines}), flag); !strings.Contains(r.Workloads[0].MadeUpCluster, "rack=one") {
		t.Errorf("the flag does not win: %s", r.Workloads[0].MadeUpCluster)
	}
}

func TestANodeLabelThatCannotBeOneIsAFaultOfTheProjectFile(t *testing.T) {
	inFolder(t, files{"web.yaml": deployment("web", 3), projectFile: "version: 1\nnodeLabels:\n  rack: two words\n"})
	_, err := run.Verify(t.Context(), newReader(), run.VerifyOptions{Input: paths(".")})
	expectError(t, err, ".topospread.yaml:3:")
}
