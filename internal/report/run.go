package report

import (
	"cmp"
	"io"
	"slices"

	"github.com/topospread/topospread/internal/source/audit"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/internal/source/judge"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

// A Run is all that verify has found.
type Run struct {
	// Scopes and Found have one for each scope. Findings are those of Found, merged.
	Scopes   []judge.Verified
	Found    []config.Found
	Findings diag.List
	// Base names the revision that Changes are against, if any.
	Base    string
	Changes []judge.Change
	Account Account
}

// Workloads counts those of all scopes.
func (r *Run) Workloads() (count int) {
	for _, v := range r.Scopes {
		count += len(v.Workloads)
	}
	return count
}

// Against keeps only the findings that are new since a base.
func (r *Run) Against(c judge.Comparison) {
	r.Changes = c.Changes()
	for i, v := range r.Scopes {
		r.Found[i].Findings = c.Findings(v, r.Changes)
	}
}

// Fails reports whether a verdict got worse, or a finding is as severe as is asked for its workload or else for all.
func (r *Run) Fails(failOn string) bool {
	failOns := map[config.Scope]func(object string) string{}
	for i, v := range r.Scopes {
		failOns[v.Scope] = v.Input.FailOn
		for _, d := range r.Found[i].Findings {
			if Fails(diag.List{d}, cmp.Or(v.Input.FailOn(d.Object), failOn)) {
				return true
			}
		}
	}
	return slices.ContainsFunc(r.Changes, func(c judge.Change) bool {
		own := ""
		if failOnOf := failOns[c.Scope]; failOnOf != nil {
			own = failOnOf(c.At.Object)
		}
		return c.IsWorse && cmp.Or(own, failOn) != "never"
	})
}

// judged returns the workloads of all scopes. A check that got worse is reported even if it is in a baseline.
func (r *Run) judged() (all []judge.Judged) {
	for i, v := range r.Scopes {
		findings := slices.Clip(r.Found[i].Findings)
		for _, c := range r.Changes {
			if c.IsWorse && c.Scope == v.Scope {
				d := c.At
				d.Rule, d.Severity = string(c.Check), diag.Error
				findings = append(findings, d)
			}
		}
		all = append(all, v.Judged(findings)...)
	}
	return all
}

// Faults returns the findings that no verdict tells of.
func (r *Run) Faults(withNotes bool) diag.List {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(d diag.Diagnostic) bool {
		return audit.IsVerifyRule(d.Rule) && d.Rule != verify.NotProved || d.Severity == diag.Note && !withNotes
	})
}

// Annotations returns the findings, with one for each cause in a workload, and one for each verdict that got worse.
func (r *Run) Annotations() (list diag.List) {
	type subject struct {
		config.Scope
		object, check string
	}
	outcomes := map[subject]verify.Outcome{}
	for _, w := range r.judged() {
		for _, o := range w.Reported {
			outcomes[subject{w.Scope, w.At.Object, string(o.Check)}] = o
		}
	}
	for i, c := range r.Changes {
		isAsLast := i > 0 && c.After == verify.Unknown && r.Changes[i-1].After == c.After && r.Changes[i-1].At == c.At
		if c.IsWorse && !isAsLast {
			list = append(list, c.Finding(outcomes[subject{c.Scope, c.At.Object, string(c.Check)}].Reason))
		}
	}
	found := slices.Clone(r.Found)
	for i, f := range found {
		told := map[[3]string]bool{}
		found[i].Findings = slices.DeleteFunc(slices.Clone(f.Findings), func(d diag.Diagnostic) bool {
			o, isOutcome := outcomes[subject{f.Scope, d.Object, d.Rule}]
			key := [3]string{d.Object, o.Cause, string(d.Severity)}
			isRepeat := isOutcome && told[key]
			told[key] = true
			return isRepeat
		})
	}
	return append(list, config.Merge(found)...)
}

// Tally counts the findings, a cause in a workload as one, and the changes.
func (r *Run) Tally(notesShown bool) string {
	if r.Base == "" {
		return Tally(r.Annotations(), notesShown)
	}
	worse := len(slices.DeleteFunc(slices.Clone(r.Changes), func(c judge.Change) bool { return !c.IsWorse }))
	unchanged := *r
	unchanged.Changes = nil
	return phrase.Count(worse, "verdict") + " got worse; new: " + Tally(unchanged.Annotations(), notesShown)
}

// WriteJSON writes the results, with the findings as they were placed and filtered.
func (r *Run) WriteJSON(w io.Writer) error {
	type workload struct {
		config.Scope
		verify.Workload
	}
	type zoneLoss struct {
		config.Scope
		verify.ZoneLoss
	}
	together := r.together()
	out := struct {
		Workloads  []workload     `json:"workloads"`
		Changes    []judge.Change `json:"changes,omitzero"`
		ZoneLosses []zoneLoss     `json:"zoneLosses,omitempty"`
		Needs      *verify.Needs  `json:"needs,omitempty"`
		Premises   []string       `json:"premises"`
		Findings
	}{
		Workloads: []workload{}, Changes: r.Changes, Needs: together.Needs(), Premises: together.Premises,
		Findings: Findings{append(diag.List{}, r.Findings...), r.Account},
	}
	for _, verified := range r.Scopes {
		for _, judged := range verified.Workloads {
			out.Workloads = append(out.Workloads, workload{verified.Scope, judged})
		}
		for _, loss := range verified.ZoneLosses {
			out.ZoneLosses = append(out.ZoneLosses, zoneLoss{verified.Scope, loss})
		}
	}
	return Indented(w, out)
}

// together has the workloads and premises of all scopes.
func (r *Run) together() verify.Result {
	all := verify.Result{Premises: []string{}}
	for _, v := range r.Scopes {
		all.Workloads = append(all.Workloads, v.Workloads...)
		for _, premise := range v.Premises {
			if !slices.Contains(all.Premises, premise) {
				all.Premises = append(all.Premises, premise)
			}
		}
	}
	return all
}
