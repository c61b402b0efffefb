package report

import (
	"cmp"
	"slices"

	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

// An Action is one change, with all the workloads that it cures.
type Action struct {
	// Trouble is the cause that the workloads share, with its usual cure in words.
	words.Trouble
	// Severity is the highest of its failures.
	Severity diag.Severity
	// Sentence says what goes down, and when.
	Sentence string
	// Checks are those that fail. For a warning that is no check, it has the rule.
	Checks []verify.Check
	// Workloads has first those that matter most. Example is the failure of the first, whose story stands for all.
	Workloads []Workload
	Example   verify.Outcome
	// At is the place to change, if one serves all the workloads. Otherwise it is the zero value.
	At diag.Diagnostic

	// stake is the highest of its workloads, and severityAtStake the highest among those that have that stake.
	stake           stake
	severityAtStake diag.Severity
	// errors are the workloads whose failure is an error, and callers the others that go down with the Workloads.
	errors, callers []Workload
}

// maxCures is how many actions are shown with the change itself. Working that out takes a search for each.
const maxCures = 5

// A failure is a reported outcome of a workload, or one of its warnings that no check has, in the same form.
type failure struct {
	workload *Workload
	verify.Outcome
	// at is where the cure belongs.
	at diag.Diagnostic
}

// failures returns what the user is to be told of, in the order of the workloads.
func (r *Report) failures() (all []failure) {
	warnings := map[ID][]Finding{}
	for _, f := range r.Findings {
		if isOfServing(f.Rule) {
			warnings[f.ID] = append(warnings[f.ID], f)
		}
	}
	for i, w := range r.Workloads {
		for _, o := range w.reported() {
			if o.Severity != diag.Note || r.ShowsNotes || r.Base != "" {
				all = append(all, failure{&r.Workloads[i], o, cmp.Or(w.CureAt[o.Cause], w.At)})
			}
		}
		for _, f := range warnings[w.ID] {
			o := verify.Outcome{Check: verify.Check(f.Rule), Cause: f.Rule, Severity: f.Severity, Reason: f.Message}
			all = append(all, failure{&r.Workloads[i], o, f.Diagnostic})
		}
	}
	return all
}

// isOfServing reports whether a rule is one of the warnings that ready pods may not be serving.
func isOfServing(ruleID string) bool {
	return ruleID == words.NoReadinessProbe.ID || ruleID == words.LocalTraffic.ID
}

// A plan sorts a report's failures into the parts of the answer.
type plan struct {
	actions []Action
	// singles run one replica, and nothing exposed rests on them. They get one line together.
	singles []Workload
	// unknowns has the checks that could not be judged, by what they would need to know.
	unknowns [][]failure
}

// Actions returns what to change, the most pressing first.
func (r *Report) Actions() []Action { return r.plan().actions }

// Examples returns the workloads whose suggestions the answer shows. To search for all would take several times as
// long as the verdicts did, so one workload stands for each action.
func (r *Report) Examples() (ids []ID) {
	for _, a := range atMost(r.Actions(), maxCures) {
		if a.Example.Verdict == verify.Fails && !a.needsNoSearch() && !slices.Contains(ids, a.Workloads[0].ID) {
			ids = append(ids, a.Workloads[0].ID)
		}
	}
	return ids
}

// needsNoSearch reports whether the action's cure is one that suggest would not improve on.
func (a Action) needsNoSearch() bool {
	return slices.Contains([]string{
		words.WebhookDeadlock.ID, words.OneReplicaOnClaim.ID, words.Recreate.ID, words.DoNotDisrupt.ID,
	}, a.ID)
}

func (r *Report) plan() (p plan) {
	stakes := stakesOf(r.Workloads)
	var toCure, unknown []failure
	for _, own := range groupBy(r.failures(), func(f failure) *Workload { return f.workload }) {
		w := own[0].workload
		isFolded := w.runsOneReplica() && stakes[w.ID] < exposed && r.Base == "" && len(r.Workloads) > few
		isCounted := false
		onClaim := slices.IndexFunc(own, func(f failure) bool { return f.Cause == words.OneReplicaOnClaim.ID })
		for _, f := range own {
			switch {
			case f.Verdict == verify.Unknown:
				unknown = append(unknown, f)
			case isFolded && f.comesOfOneReplica():
				isCounted = true
			case onClaim >= 0 && f.comesOfOneReplica():
				// Its Recreate and its wait for the volume have no cure of their own.
				f.Cause, f.at = own[onClaim].Cause, own[onClaim].at
				toCure = append(toCure, f)
			default:
				toCure = append(toCure, f)
			}
		}
		if isCounted {
			p.singles = append(p.singles, *w)
		}
	}
	p.unknowns = groupBy(unknown, func(f failure) string { return f.Reason })
	slices.SortStableFunc(p.unknowns, func(a, b []failure) int { return len(b) - len(a) })

	callers := callersIn(r.Workloads)
	for _, alike := range byChange(toCure) {
		a := actionOf(alike, stakes)
		a.callers = r.callersOf(a.Workloads, callers)
		a.Sentence = a.sentenceWith(phrase.Printable)
		p.actions = append(p.actions, a)
	}
	slices.SortStableFunc(p.actions, mostPressingFirst)
	return p
}

// mostPressingFirst ranks changes by what is at stake, then by severity, then by how many workloads they cure.
// A warning that can only be accepted is no change to make, so it comes after them all.
func mostPressingFirst(a, b Action) int {
	switch {
	case a.offersChange() && !b.offersChange():
		return -1
	case b.offersChange() && !a.offersChange():
		return 1
	}
	return cmp.Or(
		int(b.stake-a.stake),
		loudestFirst(a.severityAtStake, b.severityAtStake),
		loudestFirst(a.Severity, b.Severity),
		len(b.Workloads)-len(a.Workloads),
		rankOf(a.ID)-rankOf(b.ID),
	)
}

// offersChange is false for the warning of a single replica on its claim, which can only be accepted or redesigned.
func (a Action) offersChange() bool {
	return a.ID != words.OneReplicaOnClaim.ID || a.Severity == diag.Error
}

func (w Workload) runsOneReplica() bool {
	return slices.ContainsFunc(w.Checks, func(o verify.Outcome) bool {
		return o.Cause == words.OneReplica.ID || o.Cause == words.OneReplicaOnClaim.ID
	})
}

// comesOfOneReplica reports whether a failure of a single replica is the price of running just one.
func (f failure) comesOfOneReplica() bool {
	return f.Severity != diag.Error && slices.Contains([]string{
		words.OneReplica.ID, words.OneReplicaOnClaim.ID, words.Recreate.ID, words.HeldByVolume.ID,
	}, f.Cause)
}

// byChange groups failures by their cause. Those that one line cures for several workloads, as a line of a chart's
// template can, are a change of their own.
func byChange(failures []failure) [][]failure {
	type change struct {
		cause, cure, file string
		line              int
	}
	changeOf := func(f failure) change { return change{f.Cause, f.Cure, f.at.File, f.at.Line} }
	names := map[change]map[string]bool{}
	for _, f := range failures {
		if names[changeOf(f)] == nil {
			names[changeOf(f)] = map[string]bool{}
		}
		names[changeOf(f)][f.workload.Name] = true
	}
	return groupBy(failures, func(f failure) change {
		c := changeOf(f)
		if len(names[c]) <= few || f.comesOfOneReplica() { // each release sets its own replicas
			c.file, c.line = "", 0
		}
		return c
	})
}

func actionOf(failures []failure, stakes map[ID]stake) Action {
	// The example is to show the action at its worst: an error before a warning, and there what matters most.
	slices.SortStableFunc(failures, func(a, b failure) int {
		return cmp.Or(loudestFirst(a.Severity, b.Severity), int(stakes[b.workload.ID]-stakes[a.workload.ID]),
			mostExposedFirst(a.workload.Exposure, b.workload.Exposure))
	})
	first := failures[0]
	a := Action{Trouble: words.Troubles[rankOf(first.Cause)], Severity: first.Severity, Example: first.Outcome}
	a.At, a.Cure = first.at, cmp.Or(first.Cure, a.Cure)
	for _, own := range groupBy(failures, func(f failure) *Workload { return f.workload }) {
		w := *own[0].workload
		if len(a.Workloads) == 0 || stakes[w.ID] > a.stake {
			a.stake, a.severityAtStake = stakes[w.ID], own[0].Severity
		}
		a.Workloads = append(a.Workloads, w)
		if own[0].Severity == diag.Error {
			a.errors = append(a.errors, w)
		}
	}
	for _, f := range failures {
		if !slices.Contains(a.Checks, f.Check) {
			a.Checks = append(a.Checks, f.Check)
		}
		if f.at.File != first.at.File || f.at.Line != first.at.Line {
			a.At = diag.Diagnostic{}
		} else if f.at.Origin != first.at.Origin {
			a.At.Origin = ""
		}
	}
	slices.SortFunc(a.Checks, func(a, b verify.Check) int {
		return slices.Index(verify.Checks(), a) - slices.Index(verify.Checks(), b)
	})
	return a
}

// rankOf returns the index of a cause in words.Troubles, which lists the most pressing first.
func rankOf(causeID string) int {
	return slices.IndexFunc(words.Troubles, func(t words.Trouble) bool { return t.ID == causeID })
}
