package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/text/phrase"
)

// An Account is a run's account as it is shown.
type Account struct {
	Judged struct {
		Files     int `json:"files"`
		Workloads int `json:"workloads"`
		Lists     int `json:"lists"`
	} `json:"judged"`
	NotJudged []omissions `json:"notJudged"`
	// Unbuilt says what --build would add.
	Unbuilt string `json:"unbuilt,omitempty"`
}

// omissions have one cause.
type omissions struct {
	Cause       string            `json:"cause"`
	Count       int               `json:"count"`
	Description string            `json:"description"`
	Next        string            `json:"next,omitempty"`
	Items       []source.Omission `json:"items"`

	isHarmless bool
}

// AccountOf groups what was passed over by its cause.
func AccountOf(from *source.Account) Account {
	a := Account{NotJudged: []omissions{}}
	a.Judged.Files, a.Judged.Workloads, a.Judged.Lists = from.Files, from.Workloads, from.Lists
	a.Unbuilt = unbuilt(from)
	for _, cause := range source.Causes {
		group := omissions{
			Cause:       cause.ID,
			Description: cause.Many,
			Next:        cause.Next,
			Items:       from.Of(cause),
			isHarmless:  cause.Next == "",
		}
		group.Count = len(group.Items)
		if group.Count == 1 {
			group.Description = cause.One
		}
		if group.Count > 0 {
			a.NotJudged = append(a.NotJudged, group)
		}
	}
	return a
}

func unbuilt(from *source.Account) string {
	var counts []string
	add := func(count int, noun string) {
		if count > 0 {
			counts = append(counts, phrase.Count(count, noun))
		}
	}
	add(from.Charts, "chart")
	add(len(from.Of(source.Kustomization)), "kustomization")
	add(from.Releases, "release")
	return phrase.And(counts)
}

// Text returns the account's lines. verb says what the command did, such as "checked".
// It names the first few of what may hold pods, and with verbose everything.
func (a Account) Text(verb string, verbose bool) string {
	const maxNamed = 3
	var judged []string
	if a.Judged.Workloads > 0 {
		judged = append(judged, phrase.Count(a.Judged.Workloads, "workload"))
	}
	if a.Judged.Lists > 0 {
		judged = append(judged, phrase.Count(a.Judged.Lists, "list")+" outside workloads")
	}
	var b strings.Builder
	fmt.Fprintln(&b, verb, strings.TrimPrefix(phrase.And(judged)+" in "+phrase.Count(a.Judged.Files, "file"), " in "))
	for _, group := range a.NotJudged {
		description := strings.TrimSuffix(group.Description+"; "+group.Next, "; ")
		fmt.Fprintf(&b, "passed over: %d %s\n", group.Count, description)
		named := group.Items
		switch {
		case verbose:
		case group.isHarmless:
			continue
		case len(named) > maxNamed:
			named = named[:maxNamed]
		}
		for _, item := range named {
			b.WriteString("  " + phrase.Printable(describe(item)) + "\n")
		}
		if len(named) < group.Count {
			fmt.Fprintf(&b, "  and %d more, which --verbose lists\n", group.Count-len(named))
		}
	}
	if a.Unbuilt != "" {
		fmt.Fprintf(&b, "--build would add what comes of %s\n", a.Unbuilt)
	}
	return b.String()
}

func describe(o source.Omission) string {
	place := o.File
	if o.Line > 0 {
		place += ":" + strconv.Itoa(o.Line)
	}
	parts := slices.DeleteFunc([]string{place, o.Object, o.Detail}, func(part string) bool { return part == "" })
	return strings.Join(parts, ": ")
}
