package run_test

import (
	"io"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/edit"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/run"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/spread/verify"
)

func suggestWith(t *testing.T, want report.ExitCode, o run.SuggestOptions) *report.Report {
	t.Helper()
	o.Input.Paths = []string{"."}
	return reportOf(t, want)(run.Suggest(t.Context(), newReader(), o))
}

var onThreeZones = run.Input{Facts: config.Facts{Zones: []int{2, 2, 2}}}

func TestSuggestShowsOrWritesItsChanges(t *testing.T) {
	inFolder(t, files{"web.yaml": deployment("web", 3)})
	o := run.SuggestOptions{Input: onThreeZones, Model: verify.Options{Budgets: true}}
	o.To = edit.Destination{Diff: true, Out: io.Discard}
	suggestWith(t, report.Failed, o)
	expect(t, "the file after --diff", read(t, "web.yaml"), deployment("web", 3))

	o.To = edit.Destination{Write: true}
	r := suggestWith(t, report.Passed, o)
	expect(t, "the edit", r.Edit, &report.Edit{Outcome: report.Written, Summary: "changed 1 workload in 1 file"})
	expect(t, "the account", r.Account.Judged, report.Counts{Files: 1, Workloads: 1})
	for _, want := range []string{"topologySpreadConstraints", "kind: PodDisruptionBudget"} {
		if text := read(t, "web.yaml"); !strings.Contains(text, want) {
			t.Errorf("the file lacks %s:\n%s", want, text)
		}
	}
	o.To = edit.Destination{Diff: true, Out: io.Discard}
	suggestWith(t, report.Passed, o)
}

func TestSuggestWritesNothingBesideAFault(t *testing.T) {
	inFolder(t, files{"web.yaml": deployment("web", 3), "db.yaml": deployment("db", -1)})
	r := suggestWith(t, report.Failed, run.SuggestOptions{Input: onThreeZones, To: edit.Destination{Write: true}})
	expect(t, "the edit", r.Edit, &report.Edit{Outcome: report.Refused, Summary: "nothing was changed"})
	expect(t, "the file", read(t, "web.yaml"), deployment("web", 3))
}

func TestAManifestThatClustersShareGetsOnlyWhatTheyAllNeed(t *testing.T) {
	inFolder(t, files{
		"web.yaml":         deployment("web", 3),
		".topospread.yaml": "version: 1\nclusters: [{name: small, paths: [.], zones: [1]}, {name: large, paths: [.], zones: [2, 2, 2]}]",
	})
	r := suggestWith(t, report.Passed, run.SuggestOptions{To: edit.Destination{Write: true}})
	expect(t, "the file", read(t, "web.yaml"), deployment("web", 3))
	expect(t, "whether the large cluster's change is left to the user", r.Workloads[1].Suggestion.IsLeftToUser, true)
	suggestWith(t, report.Failed, run.SuggestOptions{To: edit.Destination{Diff: true, Out: io.Discard}})
}

func TestAClusterThatHasABudgetGetsNoSecondOne(t *testing.T) {
	inFolder(t, files{
		"web.yaml": deployment("web", 3), "budget.yaml": budget("web", "maxUnavailable: 1"),
		".topospread.yaml": "version: 1\nclusters: [{name: with, paths: [.]}, {name: without, paths: [web.yaml]}]",
	})
	r := suggestWith(t, report.Passed, run.SuggestOptions{Model: verify.Options{Budgets: true}, To: edit.Destination{Write: true}})
	expect(t, "whether the shared file got a budget", strings.Contains(read(t, "web.yaml"), "PodDisruptionBudget"), false)
	expect(t, "whether the budget is left to the user", r.Workloads[1].Suggestion.IsLeftToUser, true)
}

func TestTheFailuresThatAreLeftCountOnlyOnRequest(t *testing.T) {
	inFolder(t, files{"web.yaml": deployment("web", 1), ".topospread.yaml": "version: 1\nfailOn: warning\n"})
	suggestWith(t, report.Passed, run.SuggestOptions{})
	suggestWith(t, report.Failed, run.SuggestOptions{Filter: run.Filter{FailOn: config.FailOnWarning}})

	verifyWith(t, report.Passed, run.Filter{WriteBaseline: "known.yaml"}, ".")
	suggestWith(t, report.Passed, run.SuggestOptions{Filter: run.Filter{FailOn: config.FailOnWarning, Baseline: "known.yaml"}})
}
