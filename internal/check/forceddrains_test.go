package check

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/text/words"
)

func TestDrainsThatBlockOnlyTogetherCanTakeTooManyPods(t *testing.T) {
	t.Parallel()
	oneAtATime := budgetOf("maxUnavailable: 1")
	for name, c := range map[string]smallCase{
		"both nodes at once":         {manifests: deployment("replicas: 3", "") + oneAtATime, nodes: model.Zones(2)},
		"one of two zones":           {manifests: deployment("replicas: 6", overZones(byRevision)) + oneAtATime, nodes: model.Zones(2, 2), demand: "majority"},
		"a set too large to search":  {manifests: withVolumes("replicas: 15", overZones("")) + oneAtATime, demand: "80%"},
		"a small zone and a large":   {manifests: fixture.Workload("StatefulSet", "web", "replicas: 6", overZones("minDomains: 2")) + oneAtATime, nodes: model.Zones(2, 13), demand: "1"},
		"a small pool among a large": {manifests: deployment("replicas: 4", "nodeSelector: {"+zoneKey+": zone-a}") + oneAtATime, nodes: model.Zones(3, 6)},
	} {
		t.Run(name, func(t *testing.T) {
			w := judgeFirst(t, c)
			o := w.Outcome(SurvivesUpgrade)
			if drains := w.Outcome(Drains); drains.Verdict() != Guaranteed {
				t.Errorf("a drain of one node %s, so the case shows nothing", drains.Grade().Phrase())
			}
			if o.Grade() != FailsRarely || o.Trouble(w.Source) != words.ForcedDrains {
				t.Fatalf("survives-upgrade %s: %s", o.Grade().Phrase(), o.Reason())
			}
			replayed := c.scenario(t, usualEffort).replay(o.Failure.Events, explore.NewSeeded(0, o.Failure.Choices))
			if fewest := replayed.Status(0).FewestReady; fewest > o.Failure.Left {
				t.Errorf("%v is said to leave %d pods ready, and leaves %d", o.Failure.Steps(), o.Failure.Left, fewest)
			}
		})
	}
}

func TestForcedDrainsThatLeaveEnoughPodsKeepTheGuarantee(t *testing.T) {
	t.Parallel()
	oneAtATime, preset := budgetOf("maxUnavailable: 1"), overZones("minDomains: 2, "+honorTaints)
	for name, c := range map[string]smallCase{
		"the preset":                {manifests: deployment("replicas: 30", preset) + oneAtATime, demand: "90%"},
		"the preset on two zones":   {manifests: deployment("replicas: 30", preset) + oneAtATime, nodes: model.Zones(2, 2)},
		"no constraint":             {manifests: deployment("replicas: 30", "") + oneAtATime, demand: "90%"},
		"a cordoned zone counts":    {manifests: deployment("", overZones(byRevision)) + fixture.Autoscaler("web", 3, 40) + oneAtATime, demand: "majority"},
		"volumes in each zone":      {manifests: withVolumes("replicas: 15", overZones("")) + oneAtATime, demand: "majority"},
		"too few to close any zone": {manifests: withVolumes("replicas: 3", "") + oneAtATime, demand: "majority"},
	} {
		if o := judgeFirst(t, c).Outcome(SurvivesUpgrade); o.Verdict() != Guaranteed || o.Basis != Arithmetic {
			t.Errorf("%s: survives-upgrade %s on the basis %d: %s", name, o.Grade().Phrase(), o.Basis, o.Reason())
		}
	}
}

func TestAnotherWorkloadsPendingPodCanForceTheDrainsUnderASharedBudget(t *testing.T) {
	shared := fixture.Object("policy/v1", "PodDisruptionBudget", "all", "spec: {maxUnavailable: 1, selector: {}}")
	inZoneA := fixture.Workload("Deployment", "api", "replicas: 3", "nodeSelector: {"+zoneKey+": zone-a}")
	c := smallCase{manifests: deployment("replicas: 2", "") + inZoneA + shared, nodes: model.Zones(2, 2)}
	if o := judgeFirst(t, c).Outcome(SurvivesUpgrade); o.Verdict() == Guaranteed {
		t.Error("web is said to survive, although both its pods can be in zone-a when the drains there are forced")
	}
}

func (d dice) manyPodsInSmallZones() smallCase {
	replicas := fmt.Sprint("replicas: ", 5+d.IntN(11))
	pod := oneOf(d, overZones(""), overZones(""), overZones("minDomains: 2, nodeTaintsPolicy: Honor"), overZones("minDomains: 3, nodeTaintsPolicy: Honor"))
	text := oneOf(d, deployment(replicas, pod), withVolumes(replicas, pod), withVolumes(replicas+", podManagementPolicy: Parallel", pod))
	return smallCase{
		manifests: text + budgetOf(fmt.Sprint("maxUnavailable: ", oneOf(d, 1, 1, 2, 3))),
		nodes:     model.Zones(oneOf(d, []int{2, 2}, []int{2, 2, 2}, []int{2, 2, 3}, []int{2, 3, 4}, []int{2, 5, 5}, []int{2, 8}, []int{3, 3, 3})...),
		demand:    oneOf(d, "", "2", "3", "4", "40%", "majority", "60%"),
	}
}

// The searches of the other tests have too few pods to keep a zone cordoned. These runs have up to 15.
func TestNoForcedDrainLeavesFewerPodsThanIsProved(t *testing.T) {
	t.Parallel()
	forced := 0
	for seed := range 200 * *cases {
		d := dice{rand.New(rand.NewPCG(uint64(seed), 25))}
		c := d.manyPodsInSmallZones()
		s := c.scenario(t, usualEffort)
		g := goal{forcedDrainsCheck, 0}
		if !slices.Contains(s.goals, g) || !s.newProver().survivesForcedDrains(0) {
			continue
		}
		for run := range uint64(10) {
			by := explore.NewSeeded(run, nil)
			w := s.start.Fork()
			w.Mode.Scheduling = actor.AnyFeasibleNode
			w.Settle(by)
			by.SeeksHarm = run%2 == 0
			fixture.Must(0, w.Begin(actor.Event{Verb: actor.Upgrade, AtOnce: s.drainedAtOnce}, by))(t)
			w.PauseBeforeForce()
			for w.Settle(by); w.AwaitsForce(); w.Settle(by) {
				v, isBroken := s.violation(g, state{world: w})
				if isBroken {
					t.Fatalf("seed %d: forced drains leave %d pods ready: %v", seed, v.left, c)
				}
				if v.left < unbounded {
					forced++
				}
				w.ForceDrains()
			}
		}
	}
	if forced < 20 {
		t.Errorf("only %d drains were forced", forced)
	}
}

const onePerZone = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
	"[{labelSelector: {matchLabels: {app: web}}, topologyKey: " + zoneKey + "}]}}"

func TestAnotherWorkloadsBudgetCanKeepANodeCordoned(t *testing.T) {
	t.Parallel()
	set := func(name string) string {
		overZones := fixture.Spread(name, zoneKey, "DoNotSchedule", "")
		return fixture.Workload("StatefulSet", name, "replicas: 3, "+ownVolumes, overZones) + fixture.BudgetOn(name, name, "maxUnavailable: 1")
	}
	// Arithmetic does not cover volumes under a required anti-affinity on zones.
	pair := fixture.Workload("StatefulSet", "web", "replicas: 2, "+ownVolumes, onePerZone) + budgetOf("maxUnavailable: 1")
	for name, tc := range map[string]struct {
		smallCase
		want Grade
	}{
		"alone":                            {smallCase{manifests: set("web"), nodes: model.Zones(1, 1, 1)}, Proved},
		"each waits for the other's node":  {smallCase{manifests: set("web") + set("db"), nodes: model.Zones(1, 1, 1)}, ProvedGivenRoom},
		"to close a zone takes all drains": {smallCase{manifests: set("web") + set("db"), nodes: model.Zones(3, 3, 3)}, Proved},
		"a pair alone":                     {smallCase{manifests: pair, nodes: model.Zones(1, 1, 1)}, Proved},
		"a pair that waits for a node":     {smallCase{manifests: pair + set("db"), nodes: model.Zones(1, 1, 1)}, ProvedGivenRoom},
		"a pair whose zones take all":      {smallCase{manifests: pair + set("db"), nodes: model.Zones(2, 2, 2)}, Proved},
		"a pair with a drain to spare":     {smallCase{manifests: pair + set("db"), nodes: model.Zones(2, 2, 5)}, ProvedGivenRoom},
	} {
		if got := judgeFirst(t, tc.smallCase).Outcome(SurvivesUpgrade).Grade(); got != tc.want {
			t.Errorf("%s: survives-upgrade is %s, want %s", name, got, tc.want)
		}
	}
}

// The other workload is really there in the second search. Its two pods have volumes, so either can wait for a node.
func TestNoOtherWorkloadBreaksWhatHoldsBesideOthers(t *testing.T) {
	t.Parallel()
	other := fixture.Workload("StatefulSet", "zoo", "replicas: 2, "+ownVolumes, "") + fixture.BudgetOn("zoo", "zoo", "maxUnavailable: 1")
	forcedDrains := []goal{{forcedDrainsCheck, 0}}
	confirmed, brokenByTheOther := 0, 0
	for _, nodes := range [][]int{{1, 1}, {1, 1, 1}, {2, 1}, {2, 2}} {
		for _, pod := range []string{"", onePerZone, overZones("")} {
			for _, web := range []string{deployment("replicas: 2", pod), withVolumes("replicas: 2", pod)} {
				c := smallCase{manifests: web + budgetOf("maxUnavailable: 1"), nodes: model.Zones(nodes...)}
				alone := c.scenario(t, searchOnly)
				held, _ := alone.searchWithoutScores(t.Context(), forcedDrains)
				if len(held) == 0 {
					continue
				}
				held, brokenBeside := alone.searchWithoutScoresIn(t.Context(), actor.Mode{OthersHoldNodes: true}, forcedDrains)
				if len(brokenBeside) > 0 && c.scenario(t, usualEffort).newProver().besideOthers().survivesForcedDrains(0) {
					t.Errorf("arithmetic proves it beside others, and the search breaks it: %v", c)
				}

				c.manifests += other
				_, broken := c.scenario(t, usualEffort).searchWithoutScores(t.Context(), forcedDrains)
				if len(held) > 0 && len(broken) > 0 {
					t.Errorf("it is said to hold beside any workload, and this one breaks it: %v", c)
				}
				confirmed, brokenByTheOther = confirmed+len(held), brokenByTheOther+len(broken)
			}
		}
	}
	if confirmed < 5 || brokenByTheOther < 3 {
		t.Errorf("too few cases: %d hold beside others, and the other workload breaks %d", confirmed, brokenByTheOther)
	}
}
