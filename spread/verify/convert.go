package verify

import (
	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/spread/diag"
)

func convert[To, From ~string](list []From) (converted []To) {
	for _, item := range list {
		converted = append(converted, To(item))
	}
	return converted
}

// namesOf returns each ID as Kind/namespace/name.
func namesOf(ids []workload.ID) (names []string) {
	for _, id := range ids {
		names = append(names, id.String())
	}
	return names
}

func resultOf(c *check.Checker, judged []check.Judged, losses []check.ZoneLoss) Result {
	r := Result{Workloads: []Workload{}, Findings: []Finding{}, Premises: premisesOf(c, judged), Caveats: caveatsOf(c)}
	for _, w := range c.Inventory.Workloads {
		for _, fault := range c.Faults(w) {
			r.Findings = append(r.Findings, findingOn(w, fault))
		}
	}
	for _, w := range judged {
		converted := workloadOf(w)
		converted.Remedies = remediesFor(c, w)
		r.Workloads = append(r.Workloads, converted)
		r.Findings = append(r.Findings, findingsOn(w)...)
	}
	for _, loss := range losses {
		down := append([]string{}, namesOf(loss.Down)...) // JSON shows [] for none
		r.ZoneLosses = append(r.ZoneLosses, ZoneLoss{loss.Zone, loss.LostPods, down, loss.WithoutRoom})
	}
	return r
}

func findingOn(w *inventory.Deployed, d diag.Diagnostic) Finding {
	return Finding{Diagnostic: d, Kind: w.KindName, Namespace: w.Namespace(), Name: w.Meta.GetName(), Index: w.Index}
}

func findingsOn(w check.Judged) (findings []Finding) {
	add := func(ruleID string, severity diag.Severity, message string) {
		d := diag.Diagnostic{
			Rule: ruleID, Severity: severity, Message: message,
			Object: w.Source.String(), Path: string(w.Source.Kind.Constraints()),
		}
		findings = append(findings, findingOn(w.Source, d))
	}
	for _, o := range w.Outcomes {
		if o.Severity() != "" {
			add(string(o.Check), o.Severity(), o.Reason())
		}
	}
	if doubt := whyNotProved(w.Outcomes); doubt != "" && !check.Ignores(w.Source, NotProved) {
		add(NotProved, diag.Note, doubt)
	}
	return findings
}

func workloadOf(w check.Judged) Workload {
	out := Workload{
		Kind: w.Source.KindName, Namespace: w.Source.Namespace(), Name: w.Source.Meta.GetName(),
		Index: w.Source.Index, Replicas: w.Source.Replicas, Checks: outcomesOf(w),
		MadeUpCluster: describeMadeUp(w), Needs: needsOf(w.Needs), Assumed: assumptionsOn(w),
	}
	for i, o := range w.Outcomes {
		if o.Check.IsOfSurvival() {
			out.MinAvailable, out.Group = w.Demand.String(), namesOf(w.Group)
		}
		if o.Verdict() == check.Fails && !o.Failure.IsOfSwitchover {
			out.Checks[i].Replay = replayOf(o.Failure, w.MadeUp)
		}
	}
	return out
}

func needsOf(n *check.Needs) *Needs {
	if n == nil {
		return nil
	}
	return &Needs{Nodes: max(n.Zones, 1) * n.NodesPerZone, Zones: n.Zones, NodesPerZone: n.NodesPerZone}
}

func outcomesOf(w check.Judged) []Outcome {
	outcomes := make([]Outcome, len(w.Outcomes))
	for i, o := range w.Outcomes {
		outcomes[i] = outcomeOf(w.Source, o)
	}
	return outcomes
}

// outcomeOf gives no replay, since the workload may be in no file.
func outcomeOf(w *inventory.Deployed, o check.Result) Outcome {
	out := Outcome{
		Check: Check(o.Check), Verdict: Verdict(o.Verdict()), Severity: o.Severity(), Reason: o.Reason(),
		Cause: o.Trouble(w).ID, Cure: o.OwnCure(w), Grade: Grade(o.Grade()),
		Exhaustive: o.Verdict() != check.Unknown && !o.IsSampled(), Steps: []string{}, Replay: []string{},
	}
	if f := o.Failure; out.Verdict == Fails {
		out.Steps, out.Story, out.Ready = f.Steps(), storyOf(w, f), f.Ready
		out.Runs, out.FailedRuns, out.Scenes = f.Runs, f.FailedRuns, f.Scenes
	}
	return out
}
