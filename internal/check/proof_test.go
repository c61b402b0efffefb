package check

import (
	"math"
	"slices"
	"testing"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

func TestTheSearchBreaksNothingThatArithmeticProves(t *testing.T) {
	t.Parallel()
	confirmed, broken := map[Name]int{}, 0
	for seed := range fixture.Seeds(750, 1500) * *cases {
		c := generated(seed)
		s := c.scenario(t, usualEffort)
		proved := s.newProver().proved(s.goals)
		s.checker.effort = searchOnly
		held, failed := s.searchWithoutScores(t.Context(), s.goals)
		broken += len(failed)
		for _, g := range proved {
			if failed[g] {
				t.Errorf("seed %d: %s of member %d is proved, and the search breaks it: %v", seed, g.Name, g.member, c)
			}
			if slices.Contains(held, g) {
				confirmed[g.Name]++
			}
		}
	}
	t.Logf("confirmed %v; the search broke %d others", confirmed, broken)
	for _, name := range Names() {
		if confirmed[name] < 10 || broken < 200 {
			t.Errorf("too few proofs of %s were put to the test", name)
		}
	}
}

// The search lets a node of any pool join before any pod is placed, and deletes any. It need not close to find a fault.
func TestNoNodeThatComesOrGoesBreaksWhatArithmeticProves(t *testing.T) {
	t.Parallel()
	put, broken := map[Name]int{}, 0
	for seed := range 150 * *cases {
		c := autoscaled(seed)
		s := c.scenario(t, usualEffort)
		proved := s.newProver().proved(s.goals)
		s.checker.effort = searchOnly
		s.checker.effort.steps = 3000 * *cases
		_, failed := s.searchWithoutScores(t.Context(), s.goals)
		sampled := s.newSearcher(proved)
		sampled.first = s.start.Fork()
		sampled.first.Mode = actor.Mode{Scheduling: actor.AnyFeasibleNode, Joining: actor.AtAnyTime}
		sampled.purpose = findBrokenGoals
		for run := range uint64(10) {
			by := explore.NewSeeded(run, nil)
			sampled.playAtRandom(t.Context(), sampled.deploy(t.Context(), by), by, allHistories)
		}
		broken += len(failed)
		for _, g := range proved {
			put[g.Name]++
			if _, isBroken := sampled.witnesses[g]; isBroken || failed[g] {
				t.Errorf("seed %d: %s is proved, and breaks: %v", seed, g.Name, c)
			}
		}
	}
	t.Logf("put to the test %v; the search broke %d others", put, broken)
	for _, name := range Names() {
		if put[name] < 5 || broken < 100 {
			t.Errorf("too few proofs of %s were put to the test", name)
		}
	}
}

// This search is over counts alone, so it reaches sizes that one over pods cannot.
func TestTheBoundOnADomainIsExact(t *testing.T) {
	for domains := 1; domains <= 4; domains++ {
		for maxSkew := 1; maxSkew <= 3; maxSkew++ {
			for pods := 1; pods <= 20; pods++ {
				if got, want := mostInOneDomain(pods, domains, maxSkew), fullestCount(pods, domains, maxSkew); got != want {
					t.Errorf("%d pods in %d domains with a skew of %d: got %d, want %d", pods, domains, maxSkew, got, want)
				}
			}
		}
	}
}

// fullestCount adds and deletes pods in every order that a hard constraint allows.
func fullestCount(pods, domains, maxSkew int) (fullest int) {
	seen := map[[4]int]bool{}
	var reach func(counts [4]int, total int)
	reach = func(counts [4]int, total int) {
		if seen[counts] {
			return
		}
		seen[counts] = true
		for i, count := range counts[:domains] {
			fullest = max(fullest, count)
			more, fewer := counts, counts
			more[i]++
			fewer[i]--
			if total < pods && more[i]-slices.Min(counts[:domains]) <= maxSkew {
				reach(more, total+1)
			}
			if count > 0 {
				reach(fewer, total-1)
			}
		}
	}
	reach([4]int{}, 0)
	return fullest
}

// A watched system keeps the fewest ready pods that the first member's service has after any step.
type watched struct {
	system
	fewest *int
}

func (w watched) Begin(s state, e actor.Event, by explore.Chooser) state {
	return w.watch(w.system.Begin(s, e, by))
}

func (w watched) Step(s state, by explore.Chooser) (state, explore.Progress) {
	s, progress := w.system.Step(s, by)
	return w.watch(s), progress
}

func (w watched) watch(s state) state {
	ready, _ := w.countPods(s.world, 0)
	*w.fewest = min(*w.fewest, ready)
	return s
}

func TestSurvivorsAreTheFewestThatAnyStepLeaves(t *testing.T) {
	t.Parallel()
	compared, exact := 0, 0
	for seed := range 600 * *cases {
		c := generated(seed)
		s := c.scenario(t, searchOnly)
		at := visit{State: state{world: s.replay([]actor.Event{{Verb: actor.SlowPods}}, explore.NewSeeded(uint64(seed), nil))}}
		at.State.world.Mode.Scheduling = actor.AnyFeasibleNode
		for _, g := range s.goals {
			if g.moment != atEveryStep || g.member != 0 {
				continue
			}
			event := actor.Event{Verb: actor.Upgrade}
			if g.event == actor.Rollout {
				event = s.event(actor.Rollout, 0)
			}
			fewest := math.MaxInt
			search := explore.Search[state, actor.Event]{System: watched{system{scenario: s}, &fewest}, Steps: 3000}
			_ = slices.Collect(search.Ends(t.Context(), at, &event))
			compared++
			switch said := g.survivors(s, at.State.world, 0); {
			case fewest < said:
				t.Errorf("seed %d: %s is said to leave %d, and can leave %d: %v", seed, g.Name, said, fewest, c)
			case fewest == said:
				exact++
			}
		}
	}
	t.Logf("%d of %d are exact", exact, compared)
	if exact < compared*95/100 { // a lower figure is safe, since a failure also needs a run that shows it
		t.Error("too few")
	}
}
