package run_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/edit"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/run"
	"github.com/topospread/topospread/internal/source/config"
)

func lintWith(t *testing.T, want report.ExitCode, o run.LintOptions) *report.Report {
	t.Helper()
	o.Input.Paths = []string{"."}
	return reportOf(t, want)(run.Lint(t.Context(), newReader(), o))
}

// spreadBy returns the lines of a pod spec with one constraint over zones, whose other fields are given.
func spreadBy(fields string) string {
	return "      topologySpreadConstraints:\n      - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, " + fields + "}\n"
}

// misspelt has a slip of one letter, which lint can repair.
var misspelt = deployment("web", 3) + spreadBy("whenUnsatisfiable: ScheduleAnyway, labelSelecter: {matchLabels: {app: web}}")

func TestLintFindsListsWhereverTheyAre(t *testing.T) {
	const zeroSkew = "{maxSkew: 0, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}"
	scheduler := "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\nprofiles:\n- pluginConfig:\n" +
		"  - name: PodTopologySpread\n    args: {defaultingType: List, defaultConstraints: [" + zeroSkew + "]}\n"
	patch := "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  template:\n    spec:\n      topologySpreadConstraints: [" + zeroSkew + "]\n"
	soft := "whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: web}}"
	for _, c := range []struct {
		name, text, want string
	}{
		{"a workload", misspelt, "error invalid at line 13"},
		{"Helm values", "controller:\n  topologySpreadConstraints: [" + zeroSkew + "]\n", "error invalid at line 2"},
		{"a scheduler's defaults", scheduler, "error invalid at line 6"},
		{"a patch", patch, "error invalid at line 7"},
		{"a forgotten dash", deployment("web", 3) + spreadBy(soft+", maxSkew: 2"), "error invalid at line 13"},
		{"a placeholder", deployment("web", 3) + spreadBy(soft+`, minDomains: "${N}"`), "note placeholder at line 13"},
		{"an empty selector", deployment("web", 3) + spreadBy("whenUnsatisfiable: ScheduleAnyway, labelSelector: {}"), "warning selector-empty at line 13"},
	} {
		t.Run(c.name, func(t *testing.T) {
			inFolder(t, files{"a.yaml": c.text})
			var got []string
			for _, f := range lintWith(t, report.Passed, run.LintOptions{Filter: run.Filter{FailOn: config.FailOnNever}}).Findings {
				got = append(got, fmt.Sprintf("%s %s at line %d", f.Severity, f.Rule, f.Line))
			}
			if !slices.Contains(got, c.want) {
				t.Errorf("the findings are %q, want %q among them", got, c.want)
			}
		})
	}
}

func TestLintTakesTheRequiredKeysFromTheFlagOrElseTheProjectFile(t *testing.T) {
	inFolder(t, files{"web.yaml": deployment("web", 3), ".topospread.yaml": "version: 1\nrequireKeys: [rack]\nfailOn: warning\n"})
	lintWith(t, report.Failed, run.LintOptions{})
	lintWith(t, report.Passed, run.LintOptions{RequireKeys: []string{}})
}

func TestAFileThatCannotBeParsedFailsLintAndNothingElseIsBlamed(t *testing.T) {
	inFolder(t, files{"web.yaml": brokenManifest})
	r := lintWith(t, report.Failed, run.LintOptions{})
	if len(r.Findings) != 1 || r.Findings[0].Rule != "syntax" {
		t.Errorf("the findings are %v, want only the syntax error", r.Findings)
	}
}

func TestLintShowsOrWritesItsRepairs(t *testing.T) {
	inFolder(t, files{"web.yaml": misspelt})
	once := report.Counts{Files: 1, Workloads: 1}

	var diff strings.Builder
	r := lintWith(t, report.Failed, run.LintOptions{Fix: edit.Destination{Diff: true, Out: &diff}})
	expect(t, "the edit", r.Edit, &report.Edit{Outcome: report.Diffed, Summary: "would fix 1 finding in 1 file"})
	expect(t, "the file after --diff", read(t, "web.yaml"), misspelt)
	expect(t, "the account of --diff", r.Account.Judged, once)
	expect(t, "whether the diff has the repair", strings.Contains(diff.String(), "labelSelector"), true)

	r = lintWith(t, report.Passed, run.LintOptions{Fix: edit.Destination{Write: true}})
	expect(t, "the file after --fix", read(t, "web.yaml"), strings.Replace(misspelt, "Selecter", "Selector", 1))
	expect(t, "the account of --fix", r.Account.Judged, once)
	lintWith(t, report.Passed, run.LintOptions{Fix: edit.Destination{Diff: true, Out: &diff}})
}

func TestLintRepairsNothingBesideAFault(t *testing.T) {
	inFolder(t, files{"web.yaml": misspelt, "broken.yaml": brokenManifest})
	r := lintWith(t, report.Failed, run.LintOptions{Fix: edit.Destination{Write: true}})
	expect(t, "the summary", r.Edit.Summary, "nothing was fixed")
	expect(t, "the file", read(t, "web.yaml"), misspelt)
}
