package report

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/audit"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/phrase"
	"github.com/topospread/topospread/internal/workload"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

// Suggestions writes, for each workload with something to say, the verdicts before and after, the list and its price.
func (t Text) Suggestions(suggestions []audit.Suggestion) string {
	var b strings.Builder
	var judged []verify.Workload
	sound := 0
	for _, s := range suggestions {
		judged = append(judged, verify.Workload{Name: s.Name, Cluster: s.Cluster})
		if !s.Changed && s.Obstacle == "" && !slices.ContainsFunc(s.After, isTrouble) {
			sound++
			continue
		}
		t.suggestion(&b, s)
		b.WriteString("\n")
	}
	if sound > 0 {
		fmt.Fprintf(&b, "Sound, and left alone: %s.\n", phrase.Count(sound, "workload"))
	}
	assumptions(&b, judged)
	return b.String()
}

func isTrouble(o verify.Outcome) bool { return o.Severity == diag.Error || o.Severity == diag.Warning }

func (t Text) suggestion(b *strings.Builder, s audit.Suggestion) {
	b.WriteString(phrase.Printable(shortName(s.Kind, s.Namespace, s.Name)) + "\n")
	wrap(b, "  at ", placeOf(s))
	if s.Changed {
		t.table(b, []row{{"  before", s.Before}, {"  after", s.After}})
		wrap(b, "  Change: ", strings.Join(s.Changes, "; ")+".")
		list := manifest.NewMap(workload.ConstraintsField, suggestedList(s))
		for line := range strings.Lines(string(list.YAML())) {
			b.WriteString("    " + line)
		}
		wrap(b, "  Price: ", s.Price+".")
	} else {
		t.table(b, []row{{"  now", s.After}})
		b.WriteString("  No constraints were found that give better verdicts.\n")
	}
	if s.Obstacle != "" {
		wrap(b, "  ", "No guarantee to survive a zone: "+s.Obstacle+".")
	}
	var advised []verify.Check
	for _, advice := range s.Advice {
		wrap(b, "  Advice: ", advice.Change+". That cures "+phrase.And(advice.Cures)+".")
		advised = append(advised, advice.Cures...)
	}
	var reasons []string
	for _, o := range s.After {
		if !isTrouble(o) || slices.Contains(advised, o.Check) || slices.Contains(reasons, o.Reason) {
			continue
		}
		reasons = append(reasons, o.Reason)
		if o.Verdict == verify.Unknown {
			wrap(b, "  ", "Not everything can be judged without "+o.Reason+".")
		} else {
			wrap(b, "  ", "Nothing was found that cures "+string(o.Check)+": "+o.Reason+".")
		}
	}
}

// suggestedList returns the constraints as a node, which for none is an empty list and not null.
func suggestedList(s audit.Suggestion) *manifest.Node {
	constraints := append([]corev1.TopologySpreadConstraint{}, s.List()...)
	list, _ := manifest.FromValue(constraints) // API types always encode
	return list
}

func placeOf(s audit.Suggestion) string {
	place := s.File
	if s.Line > 0 {
		place += ":" + strconv.Itoa(s.Line)
	}
	if s.Origin != "" {
		place += ", from " + s.Origin
	}
	return place
}

// SuggestedParameters writes a parameter file for each workload whose constraints should change, as one YAML stream.
func SuggestedParameters(suggestions []audit.Suggestion) string {
	var files []string
	for _, s := range suggestions {
		if !s.Changed {
			continue
		}
		origin := strings.TrimSuffix(shortName(s.Kind, s.Namespace, s.Name)+" in "+s.File, " in ")
		files = append(files, YAMLDocument(manifest.NewMap("constraints", suggestedList(s)), len(files), origin))
	}
	return strings.Join(files, "")
}

// SuggestionsJSON writes the suggestions, the faults of the input and the account.
func SuggestionsJSON(w io.Writer, suggestions []audit.Suggestion, faults diag.List, account Account) error {
	return Indented(w, struct {
		Workloads []audit.Suggestion `json:"workloads"`
		Findings  diag.List          `json:"findings"`
		Account   Account            `json:"account"`
	}{append([]audit.Suggestion{}, suggestions...), append(diag.List{}, faults...), account})
}
