package report

import (
	"encoding/json"
	"io"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

// The keys in this file are shown in the manual, so programs rely on them.

// Indented writes v as indented JSON.
func Indented[T any](w io.Writer, v T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(v)
}

type findingsJSON struct {
	Findings diag.List `json:"findings"`
	Account  Account   `json:"account"`
}

// JSON writes {"findings":[...],"account":{...}}.
func JSON(w io.Writer, findings diag.List, account Account) error {
	return Indented(w, findingsJSON{orEmpty(findings), account})
}

func findingsAsJSON(p Printer, r *Report) error {
	return JSON(p.Stdout, r.merge(r.Findings), r.Account)
}

type workloadJSON struct {
	Scope
	verify.Workload
}

type zoneLossJSON struct {
	Scope
	verify.ZoneLoss
}

type changeJSON struct {
	Scope
	Kind           string         `json:"kind"`
	Namespace      string         `json:"namespace"`
	Name           string         `json:"name"`
	Check          verify.Check   `json:"check"`
	Before         verify.Verdict `json:"before"`
	After          verify.Verdict `json:"after"`
	SeverityBefore diag.Severity  `json:"severityBefore,omitempty"`
	SeverityAfter  diag.Severity  `json:"severityAfter,omitempty"`
	IsWorse        bool           `json:"worse"`
	Differences    []Difference   `json:"edits,omitempty"`
}

type actionJSON struct {
	Cause     string          `json:"cause"`
	Severity  diag.Severity   `json:"severity"`
	Summary   string          `json:"summary"`
	Cure      string          `json:"cure"`
	Checks    []verify.Check  `json:"checks"`
	Workloads []referenceJSON `json:"workloads"`
	File      string          `json:"file,omitempty"`
	Line      int             `json:"line,omitempty"`
}

type referenceJSON struct {
	Scope
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func actionsAsJSON(r *Report) []actionJSON {
	all := []actionJSON{}
	for _, a := range r.Actions() {
		out := actionJSON{
			Cause: a.ID, Severity: a.Severity, Summary: a.Sentence, Cure: a.Cure, Checks: a.Checks,
			File: a.At.File, Line: a.At.Line,
		}
		for _, w := range a.Workloads {
			out.Workloads = append(out.Workloads, referenceJSON{w.ID.Scope(), w.ID.Kind, w.ID.Namespace, w.ID.Name})
		}
		all = append(all, out)
	}
	return all
}

func verdictsAsJSON(p Printer, r *Report) error {
	out := struct {
		Accepted    []acceptedJSON `json:"accepted,omitzero"`
		Workloads   []workloadJSON `json:"workloads"`
		Actions     []actionJSON   `json:"actions"`
		Changes     []changeJSON   `json:"changes,omitzero"`
		OldFailures []string       `json:"failedInBase,omitempty"`
		ZoneLosses  []zoneLossJSON `json:"zoneLosses,omitempty"`
		Needs       *verify.Needs  `json:"needs,omitempty"`
		Premises    []string       `json:"premises"`
		findingsJSON
	}{
		Accepted: r.acceptedAsJSON(), OldFailures: r.OldFailures,
		Workloads: []workloadJSON{}, Actions: actionsAsJSON(r),
		Needs: r.needsOfAll(), Premises: orEmpty(r.Premises),
		findingsJSON: findingsJSON{r.merge(r.Findings), r.Account},
	}
	for _, w := range r.Workloads {
		out.Workloads = append(out.Workloads, workloadJSON{w.ID.Scope(), w.Workload})
	}
	for _, scope := range r.Scopes {
		for _, loss := range scope.ZoneLosses {
			out.ZoneLosses = append(out.ZoneLosses, zoneLossJSON{scope.Scope, loss})
		}
	}
	if r.Base != "" {
		out.Changes = []changeJSON{}
	}
	for _, c := range r.Changes {
		out.Changes = append(out.Changes, changeJSON{
			Scope: c.ID.Scope(), Kind: c.ID.Kind, Namespace: c.ID.Namespace, Name: c.ID.Name, Check: c.After.Check,
			Before: c.Before.Verdict, SeverityBefore: c.Before.Severity,
			After: c.After.Verdict, SeverityAfter: c.After.Severity,
			IsWorse: c.IsWorse, Differences: c.Differences,
		})
	}
	return Indented(p.Stdout, out)
}

type suggestionJSON struct {
	Scope
	verify.Suggestion
	File   string `json:"file"`
	Line   int    `json:"line"`
	Origin string `json:"origin,omitempty"`
}

func suggestionsAsJSON(p Printer, r *Report) error {
	workloads := []json.RawMessage{}
	for _, w := range r.Workloads {
		s := w.Suggestion
		node, err := manifest.FromValue(suggestionJSON{w.ID.Scope(), s.Suggestion, w.At.File, w.At.Line, w.At.Origin})
		if err != nil {
			return err
		}
		if s.Budget != nil {
			node = node.With("budget", s.BudgetToWrite())
		}
		workloads = append(workloads, node.WithStrings(s.Placeholders).AppendJSON(nil))
	}
	return Indented(p.Stdout, struct {
		Workloads []json.RawMessage `json:"workloads"`
		HeldBack  []heldCures       `json:"heldBack"`
		findingsJSON
	}{workloads, orEmpty(heldBack(r.Workloads)), findingsJSON{orEmpty(r.Faults), r.Account}})
}

func simulationAsJSON(p Printer, r *Report) error {
	if r.Simulation == nil {
		return nil
	}
	return Indented(p.Stdout, struct {
		*sim.Result
		Account Account `json:"account"`
	}{r.Simulation, r.Account})
}

// orEmpty makes JSON show [] in place of null.
func orEmpty[List ~[]T, T any](list List) List {
	if list == nil {
		return List{}
	}
	return list
}
