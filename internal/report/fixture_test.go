package report_test

import (
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

// The reports here are made by hand, so that a change to how workloads are judged does not change what is printed.

// printed returns what a report looks like in a format.
func printed(t *testing.T, r *report.Report, format string, verbose bool) (stdout, stderr string) {
	t.Helper()
	var out, errOut strings.Builder
	p := report.Printer{
		Stdout: report.NewStream(&out), Stderr: report.NewStream(&errOut), Verbose: verbose,
		Program: "topospread", Version: "v1.2.3", Root: ".",
		Source: func(string) []byte { return []byte("kind: Deployment\n  maxSkew: 0\n") },
	}
	if err := errors.Join(p.Print(r, report.FormatNamed(format)), p.Stdout.Flush(), p.Stderr.Flush()); err != nil {
		t.Fatal(err)
	}
	return out.String(), errOut.String()
}

var account = report.Account{
	Judged: report.Counts{Files: 2, Workloads: 2, Lists: 1},
	NotJudged: []report.Omissions{
		{Cause: "template", Count: 1, Description: "template", Next: "render it first", Items: []report.Omission{{File: "chart/web.yaml"}}},
		{Cause: "excluded", Count: 1, Description: "excluded file", Items: []report.Omission{{File: "old.yaml"}}},
	},
	Unbuilt: "1 chart",
}

func holds(check verify.Check) verify.Outcome {
	return verify.Outcome{Check: check, Verdict: verify.Guaranteed, Grade: "proved", Exhaustive: true}
}

func fails(check verify.Check, severity diag.Severity, cause string) verify.Outcome {
	return verify.Outcome{
		Check: check, Verdict: verify.Fails, Grade: "fails-ordinarily", Severity: severity, Cause: cause,
		Reason: "no pod is left", Story: []string{"It is deployed."}, Ready: map[string]int{"zone-a": 3, "zone-b": 0},
		Runs: 20, FailedRuns: 4, Replay: []string{"simulate", "my apps", "--step", "outage=zone-a"},
	}
}

// add enters a Deployment in a report, with a finding for each outcome that has a severity.
func add(r *report.Report, cluster, name string, outcomes ...verify.Outcome) report.Workload {
	w := report.Workload{
		ID: report.Scope{Cluster: cluster}.Qualify(workload.NewID("Deployment", "", name)),
		At: diag.Diagnostic{File: name + ".yaml", Line: 2, Column: 3, Object: "Deployment/" + name},
		Workload: verify.Workload{
			Kind: "Deployment", Namespace: "default", Name: name, Replicas: 3, Checks: outcomes, MinAvailable: "1",
			Exposure: verify.ExposureNone,
		},
	}
	for _, o := range outcomes {
		if o.Severity != "" {
			d := w.At
			d.Rule, d.Severity, d.Message = string(o.Check), o.Severity, o.Reason
			r.Findings = append(r.Findings, report.Finding{ID: w.ID, Diagnostic: d})
			w.Reported = append(w.Reported, o.Check)
		}
	}
	r.Workloads = append(r.Workloads, w)
	return w
}

func lintReport() *report.Report {
	at := diag.Diagnostic{File: "a,b.yaml", Line: 2, Column: 3, Object: "Deployment/web", Path: "constraints[0].maxSkew"}
	invalid, note := at, at
	invalid.Rule, invalid.Severity, invalid.Message = "invalid", diag.Error, "must be 100% positive"
	note.Rule, note.Severity, note.Message = "placeholder", diag.Note, "is not checked"
	return &report.Report{
		Command: report.Lint, Account: account, Remarks: []string{"1 finding left out"},
		Findings: []report.Finding{{Diagnostic: invalid}, {Diagnostic: note}},
		Rules:    []report.Rule{{ID: "invalid", Severity: diag.Error, Summary: "Kubernetes refuses it", Doc: "Repair it."}},
	}
}

// suggestion has a placeholder in each selector, which must be printed in place of the word that stands for it.
func suggestion(name string) *report.Suggestion {
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{"app": "stand-in"}}
	over := func(action corev1.UnsatisfiableConstraintAction) corev1.TopologySpreadConstraint {
		return corev1.TopologySpreadConstraint{MaxSkew: 1, TopologyKey: "zone", WhenUnsatisfiable: action, LabelSelector: selector}
	}
	written := over(corev1.ScheduleAnyway)
	written.MaxSkew = 5
	noSpread, blocked := fails(verify.SurvivesZone, diag.Error, "not-spread"), fails(verify.Drains, diag.Error, "budget-blocks-drain")
	return &report.Suggestion{
		Written: []corev1.TopologySpreadConstraint{written}, Placeholders: map[string]string{"stand-in": "${APP}"},
		Suggestion: verify.Suggestion{
			Kind: "Deployment", Namespace: "default", Name: name,
			Builder: spread.From(over(corev1.ScheduleAnyway)), Changed: true, Changes: []string{"lower maxSkew"},
			Price:  []string{"nothing"},
			Before: []verify.Outcome{blocked, noSpread}, After: []verify.Outcome{blocked, {Check: verify.SurvivesZone, Verdict: verify.Likely}},
			Advice:   []verify.Advice{{Change: "let the budget allow one eviction", Cures: []verify.Check{verify.Drains}, Price: "with it, recovers is likely"}},
			HeldBack: "unknown-cluster",
			Budget: &policyv1.PodDisruptionBudget{
				TypeMeta: metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"}, ObjectMeta: metav1.ObjectMeta{Name: name},
				Spec: policyv1.PodDisruptionBudgetSpec{MaxUnavailable: ptr.To(intstr.FromInt(1)), Selector: selector},
			},
			Alternatives: []verify.Alternative{{
				Builder: spread.From(over(corev1.DoNotSchedule)), Changes: []string{"make it hard"}, Price: []string{"pods can wait"},
				After: []verify.Outcome{blocked, holds(verify.SurvivesZone)}, Why: "it needs zones", NeedsCluster: true,
			}},
		},
	}
}

func verifyReport() *report.Report {
	loss := verify.ZoneLoss{Zone: "zone-a", LostPods: 3, DownWorkloads: []string{"Deployment/default/web"}, WithoutRoom: 1}
	r := &report.Report{
		Command: report.Verify, Account: account, Premises: []string{"pods become ready", "events were limited"},
		Caveats: []string{"events were limited"}, SuggestArgs: []string{"--build", "my apps"},
		Scopes: []report.ScopeResult{{ZoneLosses: []verify.ZoneLoss{loss}}},
	}
	add(r, "", "db", holds(verify.Drains), verify.Outcome{
		Check: verify.SurvivesZone, Verdict: verify.Unknown, Grade: "not-judged", Severity: diag.Warning, Cause: words.Unknown,
		Reason: "it depends on a volume",
	})
	add(r, "", "web", fails(verify.Drains, diag.Error, "budget-blocks-drain"), fails(verify.SurvivesZone, diag.Error, "not-spread"))
	r.Workloads[0].Assumed, r.Workloads[0].Needs = []string{"a volume binds late"}, &verify.Needs{Nodes: 2, Zones: 2, NodesPerZone: 1}
	r.Workloads[1].Suggestion = suggestion("web")
	return r
}

func gateReport() *report.Report {
	r := verifyReport()
	db, web := r.Workloads[0], r.Workloads[1]
	always := web.Checks[1]
	always.Grade = "fails-every-time"
	differences := []report.Difference{
		{Object: "Deployment/web", Path: "spec.replicas", Before: "3", After: "2", File: "web.yaml", Line: 6},
		{Object: "PodDisruptionBudget/web", Before: `{"spec":{"minAvailable":1}}`, File: "budget.yaml"},
	}
	r.Base, r.Findings, r.Workloads[0].Reported = "main", nil, nil
	r.MergeBase, r.OldFailures = "1a2b3c4d5", []string{"cannot build the chart old: it needs a password"}
	r.Accepted = []report.Accepted{
		{
			Reason: report.ScaledToZero, ID: db.ID, File: "db.yaml", Line: 6, Message: "is scaled to zero, from 3 replicas",
			Differences: []report.Difference{{Object: "Deployment/db", Path: "spec.replicas", Before: "3", After: "0", File: "db.yaml", Line: 6}},
		},
		{Reason: report.SettingsEdited, File: ".topospread.yaml", Line: 2, Message: "the project file changes disable"},
	}
	r.Changes = []report.Change{
		{ID: db.ID, At: db.At, Before: fails(verify.Drains, diag.Warning, "no-node"), After: db.Checks[0]},
		{ID: web.ID, At: web.At, Before: holds(verify.Drains), After: web.Checks[0], IsWorse: true, Differences: differences},
		{ID: web.ID, At: web.At, Before: web.Checks[1], After: always, IsWorse: true, Differences: differences},
	}
	return r
}

func suggestReport() *report.Report {
	r := &report.Report{Command: report.Suggest, Account: account, SuggestArgs: []string{"--budgets", "."}}
	add(r, "", "web")
	add(r, "", "fine")
	r.Workloads[0].Suggestion = suggestion("web")
	r.Workloads[1].Suggestion = &report.Suggestion{Suggestion: verify.Suggestion{Name: "fine", Builder: spread.New()}}
	r.Faults = diag.List{{File: "db.yaml", Line: 1, Rule: "invalid", Severity: diag.Error, Message: "is refused"}}
	return r
}

func simulateReport() *report.Report {
	deployed := sim.Placement{
		Kind: "Deployment", Namespace: "shop", Name: "web", Replicas: 3, FewestReady: 3, Nodes: map[string]int{"a1": 3},
		Concentration: "zone-a",
		Constraints: []sim.Spread{{
			TopologyKey: "zone", WhenUnsatisfiable: corev1.ScheduleAnyway, MaxSkew: 1, Skew: 3, Domains: map[string]int{"zone-a": 3, "zone-b": 0},
		}},
	}
	down := sim.Placement{Kind: "Deployment", Namespace: "shop", Name: "web", Replicas: 3, Pending: 3, Reason: "no node is left"}
	return &report.Report{Command: report.Simulate, Account: account, Simulation: &sim.Result{
		Runs: 10, FailedRuns: 10, WorstRuns: 7, Seed: 2,
		Steps: []sim.Snapshot{
			{Step: "deploy", Workloads: []sim.Placement{deployed}},
			{Step: "rollout", Workloads: []sim.Placement{deployed}},
			{Step: "outage=zone-a", Workloads: []sim.Placement{down}},
		},
	}}
}
