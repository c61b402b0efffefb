package report

import "github.com/topospread/topospread/internal/text/phrase"

// htmlChanges are what the gate has found. They come before all else.
type htmlChanges struct {
	Entries []htmlChange
	More    int
}

type htmlChange struct {
	// Label is a word such as "worse", and Class gives it its colour.
	Label, Class string
	Subject      string
	Lines        []string
	Edits        htmlList
}

// changesInHTML returns nil if the report is not the gate's.
func changesInHTML(r *Report) *htmlChanges {
	const mostEntries = 500
	if r.Base == "" {
		return nil
	}
	var entries []htmlChange
	for _, a := range r.acceptedInOrder() {
		entry := htmlChange{Label: "review", Class: "warning", Edits: editsInHTML(a.Differences)}
		entry.Subject = phrase.Sentence(joinNonEmpty(", at ", sentenceOf(a), placeOf(a.File, a.Line, "")))
		entries = append(entries, entry)
	}
	add := func(label, class string, workloads [][]Change) {
		for _, changes := range workloads {
			entry := htmlChange{Label: label, Class: class, Subject: r.nameOf(changes[0].ID)}
			if !changes[0].IsNew() {
				entry.Lines, entry.Edits = describeChanges(changes), editsInHTML(changes[0].Differences)
			}
			entries = append(entries, entry)
		}
	}
	all := r.changesByWorkload()
	add("worse", "error", all.worse)
	add("new", "warning", all.added)
	add("better", "better", all.better)
	shown := atMost(entries, mostEntries)
	return &htmlChanges{Entries: shown, More: len(entries) - len(shown)}
}

func editsInHTML(differences []Difference) htmlList {
	var lines []string
	for _, d := range differences {
		lines = append(lines, joinNonEmpty(": ", placeOf(d.File, d.Line, ""), d.describe()))
	}
	return listInHTML(lines, maxNames)
}
