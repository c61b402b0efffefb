package advise

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread/diag"
)

// copies returns so many Deployments that differ only in their names.
func copies(count int, spec, podSpec string) (manifests string) {
	for i := range count {
		manifests += fixture.Workload("Deployment", fmt.Sprint("w", i), spec, podSpec)
	}
	return manifests
}

func requesting(cpu int) string {
	return fmt.Sprintf("containers: [{name: main, resources: {requests: {cpu: %d}}}]", cpu)
}

func adviceFor(s Suggestion, name check.Name) (all []Advice) {
	return slices.DeleteFunc(slices.Clone(s.Advice), func(a Advice) bool { return !slices.Contains(a.Cures, name) })
}

// Each of three nodes holds one pod, and has no room for a second.
func TestAdviceOnAStrategyIsJudgedWithAllWorkloadsPlaced(t *testing.T) {
	t.Parallel()
	const strategy = "strategy: {rollingUpdate: {maxSurge: %d, maxUnavailable: %d}}"
	c := checkerOf(t, copies(3, fmt.Sprintf(strategy, 0, 1), requesting(20)), "", 3)
	for w, s := range fixture.Must(Suggest(t.Context(), c, Options{}))(t) {
		if len(s.Advice) > 0 {
			t.Errorf("%s has no room for a second pod, and gets the advice %q", w, s.Advice)
		}
	}
	c = checkerOf(t, copies(3, fmt.Sprintf(strategy, 1, 0), requesting(20)), "", 3)
	for w, s := range fixture.Must(Suggest(t.Context(), c, Options{}))(t) {
		cures := adviceFor(s, check.RollsOut)
		if len(cures) != 1 || cures[0].Changes[0].Amount != 0 || cures[0].PriceInWords() == "" {
			t.Errorf("the surge of %s has no room, and it gets the advice %q; want maxSurge: 0, with its price", w, s.Advice)
		}
	}
}

func TestAdviceForSeveralWorkloadsFitsOnTheNodesTogether(t *testing.T) {
	t.Parallel()
	c := checkerOf(t, copies(3, "strategy: {type: Recreate}", requesting(20)), "", 5)
	pods := 0
	for _, s := range fixture.Must(Suggest(t.Context(), c, Options{}))(t) {
		replicas := 1
		for _, advice := range adviceFor(s, check.SurvivesNode) {
			replicas = max(replicas, advice.Changes[0].Amount)
		}
		pods += replicas
	}
	if pods != 4 {
		t.Errorf("the advice comes to %d pods; five nodes take four, and their replacements", pods)
	}
}

func TestNeighboursThatCouldFillANodeHoldNoCureBack(t *testing.T) {
	t.Parallel()
	c := checkerOf(t, copies(56, "replicas: 3", ""), "", 3, 3, 3)
	for w, s := range fixture.Must(Suggest(t.Context(), c, Options{}))(t) {
		if got := s.After.Outcome(check.SurvivesZone).Grade(); got != check.Proved || s.HeldBack != (words.Hold{}) {
			t.Fatalf("survives-zone of %s %s after %q, and %q is held back", w, got.Phrase(), s.Changes, s.HeldBack.ID)
		}
	}
}

func TestAConstraintThatLeavesTooLittleRoomIsHeldBack(t *testing.T) {
	t.Parallel()
	pinned := fixture.Workload("Deployment", "api", "replicas: 1, strategy: {type: Recreate}", "nodeSelector: {"+zone+": zone-c}, "+requesting(31))
	c := checkerOf(t, pinned+web("replicas: 3", requesting(2)), "", 2, 2, 1)
	s := fixture.Must(Suggest(t.Context(), c, Options{}))(t)[c.Workloads[1]]
	if isStricter(group{s.Before.Source}, group{s.After.Source}) || s.HeldBack != words.HeldForNoRoom {
		t.Errorf("api fills the third zone, but the changes are %q, and %q is held back", s.Changes, s.HeldBack.ID)
	}
}

func TestAnErrorOfFullNodesIsCuredForEveryWorkload(t *testing.T) {
	t.Parallel()
	manifests := []string{fixture.Workload("Deployment", "api", "replicas: 1, strategy: {type: Recreate}", "nodeSelector: {"+zone+": zone-c}, "+requesting(32))}
	for i := range 10 {
		name := fmt.Sprint("w", i)
		manifests = append(manifests, fixture.Workload("Deployment", name, "replicas: 3", "containers: [{name: main, resources: {requests: {cpu: 100m}}}], "+
			fixture.Spread(name, zone, "DoNotSchedule", "matchLabelKeys: [pod-template-hash]")))
	}
	c := checkerOf(t, strings.Join(manifests, ""), "", 2, 2, 1)
	all := fixture.Must(Suggest(t.Context(), c, Options{}))(t)
	for _, w := range c.Workloads[1:] {
		before, after := all[w].Before.Outcome(check.Schedules), all[w].After.Outcome(check.Schedules)
		if before.Severity() != diag.Error || !holds(*after) {
			t.Errorf("schedules of %s %s, and %s after %q; %s", w, before.Grade().Phrase(), after.Grade().Phrase(), all[w].Changes, all[w].TradeOff)
		}
	}
}

// Two nodes hold two pods of web each, and api has the third. So the second pod on a node waits for the first.
func TestABudgetThatBlocksADrainBesideNeighboursIsNeitherWrittenNorAdvised(t *testing.T) {
	t.Parallel()
	manifests := fixture.Workload("Deployment", "api", "strategy: {type: Recreate}", requesting(30)) +
		web("replicas: 4, strategy: {type: Recreate}", requesting(15))
	c := checkerOf(t, manifests, "", 3)
	s := fixture.Must(Suggest(t.Context(), c, Options{AddsBudgets: true}))(t)[c.Workloads[1]]
	if s.Budget != nil || s.HeldBack != words.HeldForNoRoom || len(adviceFor(s, check.SurvivesUpgrade)) > 0 {
		t.Errorf("a budget is written: %t, %q is held back, and the advice is %q", s.Budget != nil, s.HeldBack.ID, s.Advice)
	}
}
