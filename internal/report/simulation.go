package report

import (
	"fmt"
	"strings"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/sim"
)

// simulationAsText prints where the pods are after each step, and whether all is well in the end.
func simulationAsText(p Printer, r *Report) error {
	t, result := p.answerText(r), r.Simulation
	if result == nil {
		return nil
	}
	var b strings.Builder
	previous := ""
	var outages []string
	for i, snapshot := range result.Steps {
		picture := t.Picture(snapshot)
		moments := ""
		if i > 0 {
			var down []string
			moments, down = t.worstMoments(result.Steps[i-1], snapshot)
			outages = append(outages, down...)
		}
		if picture == previous && moments == "" {
			b.WriteString(phrase.Printable(snapshot.Step) + ": no change\n\n")
		} else {
			b.WriteString(phrase.Printable(snapshot.Step) + "\n" + picture + moments + "\n")
		}
		previous = picture
	}
	for _, note := range result.Assumed {
		wrap(&b, "Assumed: ", note)
	}
	for _, note := range result.NotModeled {
		wrap(&b, "Not modeled: ", note)
	}
	if result.Runs > 1 {
		fmt.Fprintf(&b, "Shown: the worst of %d runs; %d ended like it. Repeat it with --seed %d --runs 1.\n",
			result.Runs, result.WorstRuns, result.Seed)
	}
	switch {
	case !result.OK():
		fmt.Fprintf(&b, "FAIL: %d of %s ended with pods that do not run or leave, or a hard constraint exceeded.\n",
			result.FailedRuns, phrase.Count(result.Runs, "run"))
	case r.Account.mayHidePods() || len(result.NotModeled) > 0:
		b.WriteString("OK as far as it is modeled: in the end every pod runs and every hard constraint holds.\n")
	default:
		b.WriteString("OK: in the end every pod runs and every hard constraint holds.\n")
	}
	if len(outages) > 0 {
		wrap(&b, "Down on the way: ", phrase.Some(outages, 3)+" had no ready pod.")
	}
	return p.answer(b.String())
}

// worstMoments says for which workloads fewer pods were ready during a step than before and after it,
// and names those left with none.
func (t Text) worstMoments(before, after sim.Snapshot) (text string, down []string) {
	var b strings.Builder
	shown := 0
	for i, p := range after.Workloads {
		name := shortName(p.Kind, p.Namespace, p.Name)
		wasReady := running(before.Workloads[i])
		isDown := p.FewestReady == 0 && wasReady > 0 && (p.Replicas > 0 || p.Kind == workload.Pod.Name)
		if isDown {
			down = append(down, name+" in "+after.Step)
		}
		if shown == maxWorkloads || !isDown && p.FewestReady >= min(wasReady, p.Replicas) {
			continue
		}
		shown++
		moment := fmt.Sprintf("%d of %d ready", p.FewestReady, p.Replicas)
		if isDown {
			moment = t.paint("no ready pod", diag.Error)
		}
		fmt.Fprintf(&b, "  at the worst moment, %s had %s\n", phrase.Printable(name), moment)
	}
	return b.String(), down
}
