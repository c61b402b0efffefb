package report

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/text/phrase"
)

// An Account says how much a run has judged, and what it has passed over.
type Account struct {
	Judged    Counts      `json:"judged"`
	NotJudged []Omissions `json:"notJudged"`
	// Unbuilt says what --build would add, as in "2 charts and 1 release".
	Unbuilt string `json:"unbuilt,omitempty"`
}

// Counts say how much was judged.
type Counts struct {
	Files     int `json:"files"`
	Workloads int `json:"workloads"`
	// Lists counts the lists of constraints outside workloads.
	Lists int `json:"lists"`
}

// Omissions are all that was passed over for one cause.
type Omissions struct {
	Cause string `json:"cause"`
	Count int    `json:"count"`
	// Description follows the count, as in "files that cannot be read".
	Description string `json:"description"`
	// Next says how to have them judged. It is empty for what needs no judging.
	Next  string     `json:"next,omitempty"`
	Items []Omission `json:"items"`
}

// An Omission is a file or an object that was passed over.
type Omission struct {
	File string `json:"file"`
	// Line and Object are unset for a whole file.
	Line   int    `json:"line,omitempty"`
	Object string `json:"object,omitempty"`
	// Detail says which part of the object is meant, if not all of it.
	Detail string `json:"detail,omitempty"`
	// Remedy, if set, is the flag or the lines of the project file with which it can be judged.
	Remedy string `json:"remedy,omitempty"`
}

func (o Omission) String() string {
	return joinNonEmpty(": ", placeOf(o.File, o.Line, ""), o.Object, o.Detail)
}

// isSettledByItsName reports whether the remedy is to name the file, as it is for values-prod.yaml beside a chart.
// One such remedy shows how to settle the other files of the folder too.
func (o Omission) isSettledByItsName() bool {
	return o.Object == "" && o.Detail == "" && o.File != "" && strings.Contains(o.Remedy, o.File)
}

// lines names the first few omissions, and with verbose all. Those that have a remedy are never cut short: each remedy
// is one line, however many it settles.
func (o Omissions) lines(verbose bool) (lines []string) {
	var plain []string
	var remedies []Omission
	settled := map[Omission][]Omission{}
	for _, item := range o.Items {
		key := Omission{Detail: item.Detail, Remedy: item.Remedy}
		if item.isSettledByItsName() && !verbose {
			key = Omission{File: filepath.Dir(item.File)}
		}
		switch {
		case item.Remedy == "":
			plain = append(plain, item.String())
			continue
		case settled[key] == nil:
			remedies = append(remedies, key)
		}
		settled[key] = append(settled[key], item)
	}
	for _, key := range remedies {
		items := settled[key]
		first := items[0]
		switch {
		case len(items) == 1:
		case first.isSettledByItsName():
			first.File += fmt.Sprintf(" and %d more in its folder", len(items)-1)
		default:
			first.Object = fmt.Sprintf("%s and %d more", first.Object, len(items)-1)
		}
		lines = append(lines, first.String()+"; "+first.Remedy)
		for i := 1; verbose && i < len(items); i++ {
			items[i].Detail = "" // the line above has it
			lines = append(lines, "  "+items[i].String())
		}
	}
	if verbose || len(plain) <= maxPlaces {
		return append(lines, plain...)
	}
	lines = append(lines, plain[:maxPlaces]...)
	return append(lines, fmt.Sprintf("and %d more, which --verbose lists", len(plain)-maxPlaces))
}

func (o Omissions) mayHidePods() bool { return o.Next != "" }

func (a Account) mayHidePods() bool { return slices.ContainsFunc(a.NotJudged, Omissions.mayHidePods) }

// Text returns the account's lines. verb says what the command did, such as "checked".
// It names the first few of the omissions that may hold pods, and with verbose all omissions.
func (a Account) Text(verb string, verbose bool) string {
	var judged []string
	if a.Judged.Workloads > 0 {
		judged = append(judged, phrase.Count(a.Judged.Workloads, "workload"))
	}
	if a.Judged.Lists > 0 {
		judged = append(judged, phrase.Count(a.Judged.Lists, "list")+" outside workloads")
	}
	var b strings.Builder
	fmt.Fprintln(&b, verb, joinNonEmpty(" in ", phrase.And(judged), phrase.Count(a.Judged.Files, "file")))
	for _, group := range a.NotJudged {
		fmt.Fprintf(&b, "passed over: %d %s\n", group.Count, joinNonEmpty("; ", group.Description, group.Next))
		if !verbose && !group.mayHidePods() {
			continue
		}
		for _, line := range group.lines(verbose) {
			b.WriteString("  " + phrase.Printable(line) + "\n")
		}
	}
	if a.Unbuilt != "" {
		fmt.Fprintf(&b, "--build would add what comes of %s\n", a.Unbuilt)
	}
	return b.String()
}

func (a Account) hasDetail(detail string) bool {
	return slices.ContainsFunc(a.NotJudged, func(group Omissions) bool {
		return slices.ContainsFunc(group.Items, func(o Omission) bool { return o.Detail == detail })
	})
}
