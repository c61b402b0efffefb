package report

import (
	"cmp"
	"slices"

	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread/verify"
)

// A fate is how a workload fares in an event. Its value names its shape in shapes.html.
type fate string

const (
	goesDown   fate = "down"
	isImpaired fate = "impaired"
	notKnown   fate = "unknown"
	staysUp    fate = "up"
	notChecked fate = ""
)

func fateIn(w Workload, check verify.Check) fate {
	switch o, applies := w.Outcome(check); {
	case !applies:
		return notChecked
	case o.Verdict == verify.Fails:
		return goesDown
	case o.Verdict == verify.Unknown:
		return notKnown
	}
	return staysUp
}

// fates counts workloads by their fate.
type fates struct{ Down, Impaired, Unknown, Up int }

func (f *fates) add(one fate) {
	switch one {
	case goesDown:
		f.Down++
	case isImpaired:
		f.Impaired++
	case notKnown:
		f.Unknown++
	case staysUp:
		f.Up++
	case notChecked:
	}
}

// Total counts them all.
func (f fates) Total() int { return f.Down + f.Impaired + f.Unknown + f.Up }

// PerMark returns how many workloads one mark of the picture stands for.
func (f fates) PerMark() int {
	const mostMarks = 60
	for _, size := range []int{1, 2, 5, 10, 20, 50, 100} {
		if f.Total() <= size*mostMarks {
			return size
		}
	}
	return f.Total()/mostMarks + 1
}

// Marks returns those of the picture. A fate that any workload has gets at least one.
func (f fates) Marks() []fate {
	marks := func(one fate, count int) []fate {
		return slices.Repeat([]fate{one}, (count+f.PerMark()-1)/f.PerMark())
	}
	return slices.Concat(
		marks(goesDown, f.Down), marks(isImpaired, f.Impaired), marks(notKnown, f.Unknown), marks(staysUp, f.Up))
}

// htmlLosses are pictures that stand side by side, under a sentence that says what they rest on.
type htmlLosses struct {
	Caption  string
	Pictures []htmlLoss
}

// An htmlLoss is the picture of what one event takes down, and of what is impaired by that.
type htmlLoss struct {
	Title, Remark string
	fates
	// Chains has the workloads that go down, those that matter most first.
	Chains     []htmlChain
	MoreChains int
}

// An htmlChain is a workload that goes down, with those that would stay up but depend on it.
type htmlChain struct {
	Name     string
	Exposure verify.Exposure
	Impairs  htmlList
}

// lossesInHTML draws the worst case of a lost zone and of an upgrade, and then each zone of the nodes that were given.
func lossesInHTML(r *Report) (all []htmlLosses) {
	const mostClusters = 20
	dependents := dependentsIn(r.Workloads)
	worstCase := htmlLosses{Caption: "At worst, for each workload on its own. They need not all go down at once."}
	for _, event := range []struct {
		check verify.Check
		title string
	}{{verify.SurvivesZone, "Any one zone is lost"}, {verify.SurvivesUpgrade, "The nodes are upgraded"}} {
		fateOf := func(w Workload) fate { return fateIn(w, event.check) }
		loss := lossInHTML(r.Workloads, dependents, r.briefNameOf, fateOf)
		loss.Title = event.title
		if loss.Total() > 0 {
			worstCase.Pictures = append(worstCase.Pictures, loss)
		}
	}
	if len(worstCase.Pictures) > 0 && len(r.Workloads) > 1 { // for one workload, its row says as much
		all = append(all, worstCase)
	}
	withZones := slices.DeleteFunc(slices.Clone(r.Scopes), func(s ScopeResult) bool { return len(s.ZoneLosses) == 0 })
	for _, scope := range atMost(withZones, mostClusters) {
		all = append(all, zoneLossesInHTML(r, scope, dependents))
	}
	if more := len(withZones) - mostClusters; more > 0 {
		all = append(all, htmlLosses{Caption: "-o json has the zones of " + phrase.Count(more, "more cluster") + "."})
	}
	return all
}

func zoneLossesInHTML(r *Report, scope ScopeResult, dependents dependents) htmlLosses {
	where := joinNonEmpty(" of ", "In one simulation of all workloads on the nodes", scope.describe())
	losses := htmlLosses{Caption: where + ". The scheduler may place the pods otherwise."}
	isElsewhere := func(w Workload) bool { return w.ID.Scope() != scope.Scope }
	workloads := slices.DeleteFunc(slices.Clone(r.Workloads), isElsewhere)
	for _, zone := range scope.ZoneLosses {
		isDown := map[ID]bool{}
		for _, name := range zone.DownWorkloads {
			isDown[scope.idOf(name)] = true
		}
		fateOf := func(w Workload) fate { return fateInSimulation(w, isDown[w.ID]) }
		loss := lossInHTML(workloads, dependents, nameWithoutKind, fateOf)
		loss.Title, loss.Remark = "Zone "+zone.Zone+" is lost", "It takes "+phrase.Count(zone.LostPods, "pod")+"."
		if zone.WithoutRoom > 0 {
			loss.Remark += " The other zones lack room for " + phrase.Count(zone.WithoutRoom, "pod") + "."
		}
		losses.Pictures = append(losses.Pictures, loss)
	}
	return losses
}

// fateInSimulation returns how a workload fares when one zone is lost. The simulation only tells whether that took its
// last pod, which does not show that it is up if it needs several, or may have had none to lose.
func fateInSimulation(w Workload, lostLastPod bool) fate {
	atWorst := fateIn(w, verify.SurvivesZone)
	mayHaveNoPod := outcomeOf(verify.Schedules, w.Checks).Verdict == verify.Fails
	switch {
	case atWorst == notKnown:
		return notKnown
	case lostLastPod:
		return goesDown
	case atWorst != goesDown:
		return atWorst
	case w.MinAvailable != "1", mayHaveNoPod:
		return notKnown
	}
	return staysUp
}

func lossInHTML(workloads []Workload, d dependents, nameOf func(ID) string, fateOf func(Workload) fate) htmlLoss {
	const mostChains = 6
	var loss htmlLoss
	down := slices.DeleteFunc(slices.Clone(workloads), func(w Workload) bool { return fateOf(w) != goesDown })
	var downIDs []ID
	isDown := map[ID]bool{}
	for _, w := range down {
		downIDs, isDown[w.ID] = append(downIDs, w.ID), true
	}
	impaired := map[ID]bool{}
	for _, id := range d.of(downIDs...) {
		impaired[id] = true
	}
	for _, w := range workloads {
		if impaired[w.ID] {
			loss.add(isImpaired)
		} else {
			loss.add(fateOf(w))
		}
	}
	slices.SortStableFunc(down, func(a, b Workload) int {
		return cmp.Or(len(d[b.ID])-len(d[a.ID]), mostExposedFirst(a.Exposure, b.Exposure))
	})
	for _, w := range atMost(down, mostChains) {
		var names []string
		for _, id := range d.of(w.ID) {
			if !isDown[id] {
				names = append(names, nameWithoutKind(id))
			}
		}
		loss.Chains = append(loss.Chains, htmlChain{nameOf(w.ID), w.Exposure, listInHTML(names, maxPlaces)})
	}
	loss.MoreChains = len(down) - len(loss.Chains)
	return loss
}
