package edit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/text/phrase"
)

// A Verb is what an edit does, in the two forms that a summary needs.
type Verb struct{ infinitive, past string }

// The verbs of apply, prune and the fixes.
var (
	Changed = Verb{"change", "changed"}
	Removed = Verb{"remove", "removed"}
	Fixed   = Verb{"fix", "fixed"}
)

// In returns the form that fits a destination.
func (v Verb) In(to Destination) string {
	if to.Diff {
		return "would " + v.infinitive
	}
	return v.past
}

// Summary says in one line what was done, and what was kept and why.
func (o Tally) Summary(verb, noun string) string {
	changes := phrase.Count(len(o.Changes), noun)
	parts := []string{fmt.Sprintf("%s %s in %s", verb, changes, phrase.Count(o.Files, "file"))}
	for _, reason := range slices.Sorted(maps.Keys(o.Kept)) {
		parts = append(parts, fmt.Sprintf("%d %s", o.Kept[reason], reason))
	}
	return strings.Join(parts, "; ")
}
