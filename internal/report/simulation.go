package report

import (
	"fmt"
	"strings"

	"github.com/topospread/topospread/internal/phrase"
	"github.com/topospread/topospread/spread/sim"
)

// Simulation tells the story of a result. isPartial says that some of the input was passed over.
func (t Text) Simulation(result sim.Result, isPartial bool) string {
	var b strings.Builder
	previous := ""
	for _, snapshot := range result.Steps {
		picture := t.Picture(snapshot)
		if picture == previous {
			b.WriteString(phrase.Printable(snapshot.Step) + ": no change\n\n")
		} else {
			b.WriteString(phrase.Printable(snapshot.Step) + "\n" + picture + "\n")
		}
		previous = picture
	}
	for _, note := range result.NotModeled {
		wrap(&b, "Not modeled: ", note)
	}
	if result.Runs > 1 {
		fmt.Fprintf(&b, "Shown: the worst of %d runs; %d ended like it. Repeat it with --seed %d --runs 1.\n", result.Runs, result.WorstRuns, result.Seed)
	}
	switch {
	case !result.OK():
		fmt.Fprintf(&b, "FAIL: %d of %s ended with Pending pods or a hard constraint exceeded.\n", result.FailedRuns, phrase.Count(result.Runs, "run"))
	case isPartial || len(result.NotModeled) > 0:
		b.WriteString("OK as far as it is modeled: in the end every pod runs and every hard constraint holds.\n")
	default:
		b.WriteString("OK: in the end every pod runs and every hard constraint holds.\n")
	}
	return b.String()
}
