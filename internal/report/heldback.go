package report

import (
	"fmt"
	"strings"

	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/words"
)

// heldCures are those that suggest has found, and does not write for one reason.
type heldCures struct {
	Cause  string `json:"cause"`
	Count  int    `json:"count"`
	Reason string `json:"reason"`

	names []string
}

func heldBack(workloads []Workload) (all []heldCures) {
	for _, hold := range words.Holds {
		held := heldCures{Cause: hold.ID, Reason: hold.Reason}
		for _, w := range workloads {
			if w.Suggestion.HeldBack == hold.ID {
				held.Count++
				held.names = append(held.names, w.Name)
			}
		}
		if held.Count > 0 {
			all = append(all, held)
		}
	}
	return all
}

// heldBackLines has a sentence for each reason, with how many cures it holds back. It returns "" if there are none.
func (t Text) heldBackLines(workloads []Workload) string {
	var b strings.Builder
	for _, held := range heldBack(workloads) {
		wrap(&b, "Held back: ", fmt.Sprintf("a cure for %s (%s), since %s.",
			phrase.Count(held.Count, "workload"), t.some(eachOnce(held.names), maxPlaces), held.Reason))
	}
	return b.String()
}
