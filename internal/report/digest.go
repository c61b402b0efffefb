package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/source/judge"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

// A digest is a run as people read it, in any format.
type digest struct {
	*Run
	workloads []judge.Judged
	// troubles come the most pressing first.
	troubles []trouble
	// hasScopes says that a name alone does not tell a workload.
	hasScopes bool
}

// A trouble is one cause, and the workloads that have it.
type trouble struct {
	words.Trouble
	severity  diag.Severity
	checks    []verify.Check
	workloads []judge.Judged
	// story is a failure of the first workload.
	story verify.Outcome
}

func (t Text) digest(r *Run) digest {
	d := digest{Run: r, workloads: r.judged(), hasScopes: len(r.Scopes) > 1}
	indexes := map[[3]string]int{}
	for _, w := range d.workloads {
		for _, o := range w.Reported {
			if o.Severity == diag.Note && !t.WithNotes && r.Base == "" {
				continue
			}
			key := [3]string{o.Cause, string(o.Severity)}
			if o.Verdict == verify.Unknown {
				key[2] = o.Reason
			}
			if _, isKnown := indexes[key]; !isKnown {
				indexes[key] = len(d.troubles)
				d.troubles = append(d.troubles,
					trouble{Trouble: words.Troubles[orderOf(o.Cause)], severity: o.Severity, story: o})
			}
			d.troubles[indexes[key]].add(w, o)
		}
	}
	slices.SortStableFunc(d.troubles, func(a, b trouble) int {
		return cmp.Or(weight(b.severity)-weight(a.severity), orderOf(a.ID)-orderOf(b.ID))
	})
	return d
}

func orderOf(cause string) int {
	return slices.IndexFunc(words.Troubles, func(t words.Trouble) bool { return t.ID == cause })
}

func (t *trouble) add(w judge.Judged, o verify.Outcome) {
	if !slices.Contains(t.checks, o.Check) {
		t.checks = append(t.checks, o.Check)
	}
	last := len(t.workloads) - 1
	if last < 0 || t.workloads[last].Scope != w.Scope || t.workloads[last].At.Object != w.At.Object {
		t.workloads = append(t.workloads, w)
	}
}

func (d digest) name(w judge.Judged) string {
	if d.hasScopes {
		return nameIn(w.Scope, shortName(w.Kind, w.Namespace, w.Name))
	}
	return shortName(w.Kind, w.Namespace, w.Name)
}

func (d digest) names(workloads []judge.Judged) (names []string) {
	for _, w := range workloads {
		names = append(names, d.name(w))
	}
	return names
}

// A survival counts how the workloads fare in one kind of event.
type survival struct {
	event                             string
	guaranteed, likely, fail, unknown int
}

func survivals(workloads []verify.Workload) (all []survival) {
	for _, kind := range []struct {
		check verify.Check
		event string
	}{
		{verify.SurvivesRollout, "a rollout"},
		{verify.SurvivesUpgrade, "a node upgrade"},
		{verify.SurvivesNode, "a lost node"},
		{verify.SurvivesZone, "a lost zone"},
	} {
		counts := map[verify.Verdict]int{}
		for _, w := range workloads {
			if o, applies := w.Outcome(kind.check); applies {
				counts[o.Verdict]++
			}
		}
		if len(counts) > 0 {
			all = append(all, survival{
				kind.event, counts[verify.Guaranteed], counts[verify.Likely], counts[verify.Fails],
				counts[verify.Unknown],
			})
		}
	}
	return all
}

func (s survival) total() int { return s.guaranteed + s.likely + s.fail + s.unknown }

// unjudged says how much has no verdict, or is "" if all has.
func (d digest) unjudged() string {
	var parts []string
	isUnknown := func(o verify.Outcome) bool { return o.Verdict == verify.Unknown }
	unknown := 0
	for _, w := range d.workloads {
		if slices.ContainsFunc(w.Checks, isUnknown) {
			unknown++
		}
	}
	if unknown > 0 {
		parts = append(parts, phrase.Count(unknown, "workload")+", in whole or in part")
	}
	for _, group := range d.Account.NotJudged {
		if !group.isHarmless {
			parts = append(parts, fmt.Sprint(group.Count, " ", group.Description))
		}
	}
	return strings.Join(parts, "; ")
}

// first says what to do before all else, or is "" if there is nothing.
func (d digest) first() string {
	if len(d.troubles) == 0 {
		return ""
	}
	t := d.troubles[0]
	return fmt.Sprintf("%s (%s): %s", t.Title, phrase.Count(len(t.workloads), "workload"), t.Cure)
}

// list names so many workloads, and those of one kind, namespace and scope together.
func (d digest) list(workloads []judge.Judged, most int) string {
	if len(workloads) <= few {
		return phrase.And(d.names(workloads))
	}
	var heads []string
	names := map[string][]string{}
	for _, w := range workloads[:min(len(workloads), most)] {
		head := w.Kind + "s in " + w.Namespace
		if d.hasScopes {
			head = strings.TrimSuffix(head+" of "+describeScope(w.Scope), " of ")
		}
		if names[head] == nil {
			heads = append(heads, head)
		}
		names[head] = append(names[head], w.Name)
	}
	for i, head := range heads {
		heads[i] += ": " + strings.Join(names[head], ", ")
	}
	if len(workloads) > most {
		heads = append(heads, fmt.Sprint("and ", len(workloads)-most, " more"))
	}
	return strings.Join(heads, "; ")
}

func (d digest) worstFirst() []judge.Judged {
	return slices.SortedStableFunc(slices.Values(d.workloads), func(a, b judge.Judged) int {
		return gravity(b) - gravity(a)
	})
}

// alike groups the workloads that have the same verdicts, the worst first. Among many, it leaves out those without a
// warning or an error.
func (d digest) alike() (groups [][]judge.Judged) {
	indexes := map[string]int{}
	for _, w := range d.worstFirst() {
		isGrave := slices.ContainsFunc(w.Reported, func(o verify.Outcome) bool { return o.Severity != diag.Note })
		if !isGrave && len(d.workloads) > few {
			continue
		}
		key := fmt.Sprint(verdictWords(w.Checks))
		if _, isKnown := indexes[key]; !isKnown {
			indexes[key], groups = len(groups), append(groups, nil)
		}
		groups[indexes[key]] = append(groups[indexes[key]], w)
	}
	return groups
}

func gravity(w judge.Judged) (sum int) {
	for _, o := range w.Reported {
		sum += map[diag.Severity]int{diag.Error: 100, diag.Warning: 10, diag.Note: 1}[o.Severity]
	}
	return sum
}

// A shift is the changes of one workload in one direction.
type shift struct {
	name    string
	changes []judge.Change
}

// shifts returns those for the worse or for the better.
func (d digest) shifts(isWorse bool) (shifts []shift) {
	for _, c := range d.Changes {
		if c.Before == "" || c.IsWorse != isWorse {
			continue
		}
		name := d.name(judge.Judged{
			Scope: c.Scope, Workload: verify.Workload{Kind: c.Kind, Namespace: c.Namespace, Name: c.Name},
		})
		if len(shifts) == 0 || shifts[len(shifts)-1].name != name {
			shifts = append(shifts, shift{name: name})
		}
		shifts[len(shifts)-1].changes = append(shifts[len(shifts)-1].changes, c)
	}
	return shifts
}

// sentences names together the checks that have changed alike.
func (s shift) sentences() (sentences []string) {
	var order []string
	checks := map[string][]verify.Check{}
	for _, c := range s.changes {
		if checks[c.FromTo()] == nil {
			order = append(order, c.FromTo())
		}
		checks[c.FromTo()] = append(checks[c.FromTo()], c.Check)
	}
	for _, fromTo := range order {
		sentences = append(sentences, phrase.And(checks[fromTo])+": "+fromTo)
	}
	return sentences
}

// againstBase sums up the changes.
func (d digest) againstBase() string {
	newOnes := map[string]bool{}
	for _, c := range d.Changes {
		if c.Before == "" {
			newOnes[fmt.Sprint(c.Scope, c.At.Object)] = true
		}
	}
	worse, better := len(d.shifts(true)), len(d.shifts(false))
	if worse+better+len(newOnes) == 0 {
		return "no verdict has changed"
	}
	return fmt.Sprintf("%s got worse, %d got better, and %d new with findings", phrase.Count(worse, "workload"), better,
		len(newOnes))
}

const longestValue = 70

func describeEdit(e judge.Edit) string {
	short := func(value string) string {
		if runes := []rune(value); len(runes) > longestValue {
			return string(runes[:longestValue]) + "..."
		}
		return value
	}
	switch {
	case e.Path == "" && e.After == "":
		return e.Object + " is gone"
	case e.Path == "":
		return e.Object + " is new"
	case e.After == "":
		return e.Object + " no longer has " + e.Path
	case e.Before == "":
		return e.Object + " now has " + e.Path + ": " + short(e.After)
	}
	return e.Object + " has " + e.Path + ": " + short(e.After) + ", and had " + short(e.Before)
}
