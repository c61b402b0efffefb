package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

// An Accepted is a part of a change that no verdict tells of. It fails nothing, so a reviewer has to see it.
type Accepted struct {
	Reason AcceptedReason
	// ID is that of the workload, and is zero if this is about none.
	ID   ID
	File string
	Line int
	// Checks are those that it is about, if it is not about all.
	Checks []verify.Check
	// Message follows the name of the workload, if there is one.
	Message     string
	Differences []Difference
}

// An AcceptedReason says what kind of change is accepted. JSON shows it, so programs rely on the values.
type AcceptedReason string

// The reasons.
const (
	// SettingsEdited is a change to the project file, or to a file that it names.
	SettingsEdited AcceptedReason = "settings"
	// CheckAccepted is a workload of which less, or something else, is asked than before.
	CheckAccepted  AcceptedReason = "check-accepted"
	ScaledToZero   AcceptedReason = "scaled-to-zero"
	NoLongerJudged AcceptedReason = "no-longer-judged"
	// EditNotJudged is an edit to something that has a verdict in neither revision.
	EditNotJudged AcceptedReason = "edit-not-judged"
)

// acceptedRule describes the annotations that stand for [Report.Accepted].
var acceptedRule = Rule{
	ID: "accepted", Severity: diag.Warning,
	Summary: "No verdict tells of this change",
	Doc: "It changes the settings, accepts a check, scales a workload to zero, " +
		"or edits or removes what is not judged. It fails nothing by itself, so a reviewer should look at it.",
}

// acceptedInOrder puts first what bears on the most workloads, and then what takes pods away.
func (r *Report) acceptedInOrder() []Accepted {
	order := []AcceptedReason{SettingsEdited, ScaledToZero, CheckAccepted, NoLongerJudged, EditNotJudged}
	return slices.SortedStableFunc(slices.Values(r.Accepted), func(a, b Accepted) int {
		return cmp.Compare(slices.Index(order, a.Reason), slices.Index(order, b.Reason))
	})
}

// sentenceOf names the workload with its scope always, since the scope may be gone from the report.
func sentenceOf(a Accepted) string {
	if a.ID.Kind == "" {
		return a.Message
	}
	return a.ID.describe() + " " + a.Message
}

func (a Accepted) annotation() diag.Diagnostic {
	return diag.Diagnostic{
		File: a.File, Line: a.Line, Column: min(a.Line, 1),
		Rule: acceptedRule.ID, Severity: acceptedRule.Severity, Message: sentenceOf(a),
	}
}

// accepted writes each entry after a lead, with the fields that have changed.
func (t Text) accepted(b *strings.Builder, r *Report, lead string) {
	all := r.acceptedInOrder()
	shown := atMost(all, t.limit(maxPerSection))
	for _, a := range shown {
		place := placeOf(a.File, a.Line, "")
		if len(a.Differences) > 0 {
			place = "" // each of them has its own
		}
		wrap(b, lead, joinNonEmpty(": ", place, sentenceOf(a)))
		t.differences(b, a.Differences)
	}
	if len(shown) < len(all) {
		fmt.Fprintf(b, "and %d more, which --verbose lists\n", len(all)-len(shown))
	}
}

type acceptedJSON struct {
	Reason AcceptedReason `json:"reason"`
	Scope
	Kind        string         `json:"kind,omitempty"`
	Namespace   string         `json:"namespace,omitempty"`
	Name        string         `json:"name,omitempty"`
	Checks      []verify.Check `json:"checks,omitempty"`
	File        string         `json:"file,omitempty"`
	Line        int            `json:"line,omitempty"`
	Message     string         `json:"message"`
	Differences []Difference   `json:"edits,omitempty"`
}

// acceptedAsJSON returns nil only if the report is not the gate's.
func (r *Report) acceptedAsJSON() (all []acceptedJSON) {
	if r.Base == "" {
		return nil
	}
	for _, a := range r.acceptedInOrder() {
		all = append(all, acceptedJSON{
			Reason: a.Reason, Scope: a.ID.Scope(), Kind: a.ID.Kind, Namespace: a.ID.Namespace, Name: a.ID.Name,
			Checks: a.Checks, File: a.File, Line: a.Line, Message: sentenceOf(a), Differences: a.Differences,
		})
	}
	return orEmpty(all)
}
