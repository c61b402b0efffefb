package check

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

var (
	storyCases = flag.Int("stories", 150, "play random stories on `N` generated cases")
	firstStory = flag.Int("first-story", 0, "begin with the case of this `seed`")
)

// A promise is a check of the workload at an index that is said to hold.
type promise struct {
	member int
	check  Name
}

// A storyteller plays long random stories with all workloads on the nodes. It has its own events and its own reading of
// the checks, so that it shares with the checker no more than the model.
type storyteller struct {
	dice
	checker  *Checker
	demands  []Demand
	promises []promise
	mode     actor.Mode

	world  *actor.World
	events []actor.Event
	// kept counts the moments at which a promise held, and broken has the story of each that did not.
	kept   map[Name]int
	broken map[promise]string
}

func newStoryteller(seed int, c *Checker, judged []Judged, isPromised func(Result) bool) *storyteller {
	s := &storyteller{
		dice: dice{rand.New(rand.NewPCG(uint64(seed), 22))}, checker: c, mode: actor.Mode{Scheduling: actor.AnyFeasibleNode},
		kept: map[Name]int{}, broken: map[promise]string{},
	}
	for member, w := range judged {
		s.demands = append(s.demands, w.Demand)
		for _, o := range w.Outcomes {
			if isPromised(o) {
				s.promises = append(s.promises, promise{member, o.Check})
			}
		}
	}
	return s
}

func (s *storyteller) tell(stories, length int) {
	for i := 0; i < stories && len(s.promises) > 0; i++ {
		s.world, s.events = actor.New(s.checker.config(s.checker.Workloads, s.checker.nodes)), nil
		s.world.Mode = s.mode
		s.world.Settle(s.chooser())
		if i%2 == 1 && s.mode.Scheduling == actor.AnyFeasibleNode {
			s.play(actor.Event{Verb: actor.SlowPods})
		}
		for goesOn := true; goesOn; {
			s.lookAtRest()
			goesOn = len(s.events) < length && s.playNext()
		}
	}
}

// chooser also takes the options that need a delay somewhere. One that is out of range stands for the first.
func (s *storyteller) chooser() *explore.Seeded {
	path, widest := make(explore.Path, oneOf(s.dice, 0, 20, 200)), oneOf(s.dice, 2, 4, 10)
	for i := range path {
		path[i] = s.IntN(widest)
	}
	by := explore.NewSeeded(s.Uint64(), path)
	by.SeeksHarm = s.IntN(3) == 0
	return by
}

func (s *storyteller) note(member int, check Name, holds bool) {
	p := promise{member, check}
	switch {
	case !slices.Contains(s.promises, p):
	case holds:
		s.kept[check]++
	case s.broken[p] == "":
		s.broken[p] = fmt.Sprintf("%v ends with %+v", s.events, s.world.Status(member))
	}
}

func (s *storyteller) lookAtRest() {
	for member := range s.checker.Workloads {
		status := s.world.Status(member)
		s.note(member, Schedules, status.Ready == status.Replicas)
		for check, key := range map[Name]string{SurvivesNode: model.EachNode, SurvivesZone: corev1.LabelTopologyZone} {
			lost := 0
			for _, pods := range s.world.ReadyOn(member, key) {
				lost = max(lost, pods)
			}
			s.note(member, check, status.Ready-lost >= s.demands[member].Of(status.Replicas))
		}
	}
}

// play returns the fewest pods that each workload had ready at any step.
func (s *storyteller) play(e actor.Event) (fewest []int) {
	s.events = append(s.events, e)
	by := s.chooser()
	if err := s.world.Begin(e, by); err != nil {
		panic(err)
	}
	fewest = slices.Repeat([]int{unbounded}, len(s.checker.Workloads))
	for moved := true; moved; moved = s.world.Step(by) {
		for member := range fewest {
			ready, _ := s.world.Ready(member)
			fewest[member] = min(fewest[member], ready)
		}
	}
	return fewest
}

// playNext plays one event, and undoes it. It returns false after a stall, since nothing is promised from there on.
func (s *storyteller) playNext() (goesOn bool) {
	member, nodes := s.IntN(len(s.checker.Workloads)), s.world.State.Nodes
	w, node := s.checker.Workloads[member], nodes.At(s.IntN(nodes.Len()))
	if pods := s.world.State.Pods(member); len(pods) > 0 && s.IntN(4) > 0 {
		node = nodes.At(int(oneOf(s.dice, pods...).Node))
	}
	zone, hasZone := node.Labels[corev1.LabelTopologyZone]
	switch least, most := w.Counts(); s.IntN(10) {
	case 0:
		s.play(actor.Event{Verb: actor.Scale, Workload: w.ID(), Replicas: oneOf(s.dice, least, most, least+s.IntN(most-least+1))})
	case 1:
		s.play(actor.Event{Verb: actor.DeletePods, Workload: w.ID()})
	case 2:
		needed := s.demands[member].Of(s.world.Status(member).Replicas)
		fewest := s.play(actor.Event{Verb: actor.Apply, Workload: w.ID()})
		status := s.world.Status(member)
		isDone := status.Ready == status.Replicas && status.Pending == 0 && !status.IsRollingOut
		s.note(member, SurvivesRollout, fewest[member] >= needed)
		s.note(member, RollsOut, isDone)
		return isDone
	case 3:
		return s.drain(actor.Event{Verb: actor.Drain, Value: node.Name})
	case 4, 5:
		return s.drain(actor.Event{Verb: actor.Upgrade})
	case 6:
		for member, fewest := range s.play(actor.Event{Verb: actor.Upgrade, AtOnce: max(2, nodes.Len()/3)}) {
			s.note(member, SurvivesUpgrade, fewest >= s.demands[member].Of(s.world.Status(member).Replicas))
		}
	case 7:
		s.play(actor.Event{Verb: actor.Replace, Value: node.Name})
		s.play(actor.Event{Verb: actor.Recover})
	default:
		outage := actor.Event{Verb: actor.Outage, Key: corev1.LabelHostname, Value: node.Name}
		if hasZone && len(nodes.Topology(corev1.LabelTopologyZone).Values) > 1 && s.IntN(2) == 0 {
			outage.Key, outage.Value = corev1.LabelTopologyZone, zone
		}
		s.play(outage)
		for member := range s.checker.Workloads {
			status := s.world.Status(member)
			s.note(member, Recovers, status.Ready == status.Replicas)
		}
		s.play(actor.Event{Verb: actor.Recover})
	}
	return true
}

func (s *storyteller) drain(e actor.Event) (isDone bool) {
	fewest := s.play(e)
	isDone = true
	for member := range s.checker.Workloads {
		status := s.world.Status(member)
		s.note(member, Drains, status.Unevicted+status.Returned == 0)
		isDone = isDone && status.Unevicted+status.Returned == 0
		if e.Verb == actor.Upgrade {
			s.note(member, SurvivesUpgrade, status.Unevicted == 0 && fewest[member] >= s.demands[member].Of(status.Replicas))
		}
	}
	if isDone && e.Verb == actor.Drain {
		s.play(actor.Event{Verb: actor.Recover})
	}
	return isDone
}

// A tally adds up what the storytellers of a test have seen.
type tally struct {
	cases, withPromises int
	kept                map[Name]int
}

func (all *tally) add(t *testing.T, seed int, c smallCase, s *storyteller) {
	all.cases++
	all.withPromises += min(len(s.promises), 1)
	for check, moments := range s.kept {
		all.kept[check] += moments
	}
	for p, story := range s.broken {
		t.Errorf("seed %d: %s of workload %d is said to hold, but %s: %v", seed, p.check, p.member, story, c)
	}
}

func (all *tally) expectEnough(t *testing.T, checks ...Name) {
	t.Logf("%d cases, %d with a promise; moments at which one held: %v", all.cases, all.withPromises, all.kept)
	for _, check := range checks {
		if all.kept[check] < all.cases/10 {
			t.Errorf("too few promises of %s were put to the test", check)
		}
	}
}

// storyWorkload returns a Deployment or a StatefulSet, mostly with volumes, with its autoscaler and its budget.
func (d dice) storyWorkload(name string, mostReplicas int) string {
	replicas := min(oneOf(d, 1, 2, 2, 3, 3, 3, 4, 5, 6, 9), mostReplicas)
	kind, spec := "Deployment", oneOf(d, "", "", "",
		", strategy: {type: Recreate}",
		", strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}",
		", strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 50%}}",
	)
	if d.IntN(5) < 2 {
		const volumes = ", volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce]%s}}]"
		late, early := fmt.Sprintf(volumes, ""), fmt.Sprintf(volumes, ", storageClassName: early")
		kind, spec = "StatefulSet", oneOf(d, "", ", podManagementPolicy: Parallel")+oneOf(d, "", early, late, late, late, late)
	}
	pod := strings.ReplaceAll(d.pod(name, kind == "Deployment"), `{shop: "1"}`, "{app: "+name+"}")
	pod = strings.ReplaceAll(pod, "minDomains: 3", oneOf(d, "minDomains: 2", "minDomains: 2", "minDomains: 3"))
	text := fixture.Workload(kind, name, fmt.Sprint("replicas: ", replicas, spec), pod)
	if d.IntN(4) == 0 {
		least := 1 + d.IntN(replicas+1)
		text += strings.Replace(fixture.Autoscaler(name, least, least+d.IntN(4)), "kind: Deployment", "kind: "+kind, 1)
	}
	if limit := oneOf(d, "", "maxUnavailable: 1", "maxUnavailable: 1", "maxUnavailable: 1", "maxUnavailable: 2", "minAvailable: 2"); limit != "" {
		text += fixture.BudgetOn(name, name, limit+oneOf(d, "", ", unhealthyPodEvictionPolicy: AlwaysAllow"))
	}
	return text
}

var earlyClass = fixture.Object("storage.k8s.io/v1", "StorageClass", "early", "provisioner: ebs.csi.aws.com")

// unevenNodes returns up to four zones, in which some nodes are tainted, small, cordoned or without a zone.
func (d dice) unevenNodes() []corev1.Node {
	sizes := make([]int, oneOf(d, 1, 2, 2, 3, 3, 3, 3, 4))
	for zone := range sizes {
		sizes[zone] = oneOf(d, 1, 1, 2, 2, 2, 3, 3, 4)
	}
	nodes, hasNoZones := model.Zones(sizes...), d.IntN(20) == 0
	for i := range nodes {
		switch d.IntN(30) {
		case 0:
			nodes[i].Spec.Taints = []corev1.Taint{{Key: "reserved", Effect: corev1.TaintEffectNoSchedule}}
		case 1, 2:
			nodes[i].Status.Allocatable[corev1.ResourceCPU] = resource.MustParse(oneOf(d, "500m", "1", "2", "3"))
		case 3:
			delete(nodes[i].Labels, corev1.LabelTopologyZone)
		case 4:
			nodes[i].Spec.Unschedulable = d.IntN(2) == 0
		}
		if hasNoZones {
			delete(nodes[i].Labels, corev1.LabelTopologyZone)
		}
	}
	return nodes
}

// onlyProofs leaves out the search with scores, which guarantees nothing, and keeps the other one short.
var onlyProofs = effort{steps: 3000, podsWithoutScores: 5, shortcuts: usualEffort.shortcuts}

func judgeAll(t *testing.T, c *Checker) []Judged {
	judged, _, err := c.Run(t.Context())
	return fixture.Must(judged, err)(t)
}

func TestNoLongStoryBreaksAGuarantee(t *testing.T) {
	t.Parallel()
	all := tally{kept: map[Name]int{}}
	for seed := *firstStory; seed < *firstStory+*storyCases; seed++ {
		d := dice{rand.New(rand.NewPCG(uint64(seed), 21))}
		c := smallCase{demand: oneOf(d, "", "", "2", "majority"), nodes: d.unevenNodes(), manifests: d.storyWorkload("web", 9) + earlyClass}
		if d.IntN(4) == 0 {
			c.manifests += strings.Replace(d.storyWorkload("neighbour", 3), "cpu: 1", oneOf(d, "cpu: 1", "cpu: 16", "cpu: 31"), 1)
		}
		checker := c.checker(t, onlyProofs)
		s := newStoryteller(seed, checker, judgeAll(t, checker), func(o Result) bool { return o.Verdict() == Guaranteed })
		s.tell(2, 20)
		all.add(t, seed, c, s)
	}
	all.expectEnough(t, Names()...)
}

func TestEachNeedHoldsOnRandomClustersThatMeetIt(t *testing.T) {
	t.Parallel()
	all := tally{kept: map[Name]int{}}
	for seed := *firstStory; all.cases < *storyCases; seed++ {
		d := dice{rand.New(rand.NewPCG(uint64(seed), 23))}
		c := smallCase{demand: oneOf(d, "", "", "2", "majority"), manifests: d.storyWorkload("web", 6) + earlyClass}
		checker := c.checker(t, effort{shortcuts: usualEffort.shortcuts})
		judged, madeUp := judgeAll(t, checker), checker.newScenario(checker.Workloads)
		need := madeUp.leastCluster(madeUp.cachedEvidence(t.Context()))
		if need == nil {
			continue
		}
		layout := model.Layout{Zones: make([]int, max(need.Zones, 1)+oneOf(d, 0, 0, 1, 2)), ControlPlane: oneOf(d, 0, 0, 1, 3)}
		for zone := range layout.Zones {
			layout.Zones[zone] = need.NodesPerZone + oneOf(d, 0, 0, 0, 1, 2, 9)
		}
		c.nodes = fixture.Must(layout.Nodes())(t)
		for i, lacksLabels := 0, need.Zones == 0 && d.IntN(2) == 0; lacksLabels && i < len(c.nodes); i++ {
			delete(c.nodes[i].Labels, corev1.LabelTopologyZone)
		}
		s := newStoryteller(seed, c.checker(t, usualEffort), judged, func(o Result) bool { return o.Severity() == "" && o.Check != Recovers })
		s.tell(2, 20)
		all.add(t, seed, c, s)
	}
	all.expectEnough(t, slices.DeleteFunc(Names(), func(check Name) bool { return check == Recovers })...)
}

func TestNoLongStoryBreaksAProofFromTheScores(t *testing.T) {
	t.Parallel()
	all := tally{kept: map[Name]int{}}
	for seed := *firstStory; seed < *firstStory+*storyCases; seed++ {
		d := dice{rand.New(rand.NewPCG(uint64(seed), 24))}
		text := strings.NewReplacer(", minDomains: 2", "", ", minDomains: 3", "", "DoNotSchedule", "ScheduleAnyway",
			"cpu: 1", oneOf(d, "cpu: 10m", "cpu: 1", "cpu: 2"), "replicas: 1", "replicas: 14").Replace(d.storyWorkload("web", 9))
		c := smallCase{demand: oneOf(d, "", "", "2", "majority"), nodes: d.unevenNodes(), manifests: text + earlyClass}
		checker := c.checker(t, usualEffort)
		scenario := checker.newScenario(checker.Workloads)
		s := newStoryteller(seed, checker, nil, nil)
		s.mode, s.demands = actor.Mode{}, scenario.demands
		for _, g := range scenario.newProver().provedByScores(scenario.goals) {
			s.promises = append(s.promises, promise{g.member, g.Name})
		}
		s.tell(4, 24)
		all.add(t, seed, c, s)
	}
	all.expectEnough(t, SurvivesNode, SurvivesZone)
}
