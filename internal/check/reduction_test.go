package check

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/spread/diag"
)

// describe gives a state without the names of nodes or zones, and without the help of the model's own keys.
// One node, which differs from the others, keeps its name.
func describe(s *scenario, at state, odd string) string {
	w := at.world
	byZone := map[string][]string{}
	for _, node := range w.State.Nodes.InZoneOrder() {
		var pods []string
		for member := range s.members {
			for _, pod := range w.State.Pods(member) {
				if int(pod.Node) == node {
					pods = append(pods, fmt.Sprint(member, pod.Phase, pod.Template.Revision == w.Template(member).Revision))
				}
			}
		}
		slices.Sort(pods)
		n := w.State.Nodes.At(node)
		zone := n.Labels[corev1.LabelTopologyZone]
		byZone[zone] = append(byZone[zone], fmt.Sprint(n.Name == odd, w.State.Nodes.Status(node), pods))
	}
	var parts []string
	for _, nodes := range byZone {
		parts = append(parts, fmt.Sprint(slices.Sorted(slices.Values(nodes))))
	}
	slices.Sort(parts)
	for member := range s.members {
		parts = append(parts, fmt.Sprint(w.Status(member).Replicas, w.Status(member).Pending))
	}
	return fmt.Sprint(at.during.Verb, parts)
}

func statesOf(t *testing.T, s *scenario, start state, odd string) []string {
	seen := map[string]bool{}
	if !visitAll(t.Context(), s, start, func(at visit) { seen[describe(s, at.State, odd)] = true }) {
		t.Fatal("the search did not close")
	}
	return slices.Sorted(maps.Keys(seen))
}

func withoutReductions() effort {
	m := searchOnly
	m.shortcuts &^= reductions
	return m
}

// oddities make the node a2 differ from the others in one fact, for pods that care about it.
var oddities = map[actor.Fact]struct {
	change       func(*corev1.Node)
	pod, objects string
}{
	actor.StatusFact: {change: func(*corev1.Node) {}}, // events change it
	actor.SizeFact:   {change: func(n *corev1.Node) { n.Status.Allocatable[corev1.ResourceCPU] = resource.MustParse("1") }},
	actor.LoadFact: {change: func(*corev1.Node) {}, objects: `{apiVersion: v1, kind: Pod, metadata: {name: big},
		spec: {nodeName: a2, containers: [{name: main, resources: {requests: {cpu: 31}}}]}, status: {phase: Running}}`},
	actor.TaintsFact: {change: func(n *corev1.Node) {
		n.Spec.Taints = []corev1.Taint{{Key: "spot", Effect: corev1.TaintEffectPreferNoSchedule}}
	}},
	actor.LabelsFact: {change: func(n *corev1.Node) { n.Labels["rack"] = "2" }, pod: `topologySpreadConstraints:
		[{topologyKey: rack, maxSkew: 2, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]`},
	actor.AffinityFact: {change: func(n *corev1.Node) { n.Labels["rack"] = "2" }, pod: `affinity: {nodeAffinity:
		{preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: rack, operator: In, values: ["2"]}]}}]}}`},
	actor.VolumesFact: {
		change: func(n *corev1.Node) { n.Labels["rack"] = "2" }, pod: `volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]`,
		objects: `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: racked, accessModes: [ReadWriteMany]}}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: racked}, provisioner: disk.example.com, volumeBindingMode: WaitForFirstConsumer,
		allowedTopologies: [{matchLabelExpressions: [{key: rack, values: ["1", "2"]}]}]}`,
	},
	actor.PoolFact: {
		change:  func(n *corev1.Node) { n.Labels["karpenter.sh/nodepool"] = "closed" },
		objects: `{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: closed}, spec: {limits: {cpu: 0}}}`,
	},
	actor.RegionFact: {change: func(n *corev1.Node) { n.Labels[corev1.LabelTopologyRegion] = "other" }},
}

func TestMergingNodesLosesNoStateUnlessAFactIsLeftOut(t *testing.T) {
	t.Parallel()
	for _, fact := range actor.Facts() {
		t.Run(string(fact), func(t *testing.T) {
			oddity, isKnown := oddities[fact]
			if !isKnown {
				t.Fatal("an actor reads it, and no case differs in it")
			}
			c := smallCase{nodes: model.Zones(3, 1), manifests: strings.ReplaceAll(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web},
				spec: {replicas: 2, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}},
				spec: {containers: [{name: main, resources: {requests: {cpu: 1}}}], `+oddity.pod+"}}}}\n---\n"+oddity.objects, "\t", " ")}
			for i := range c.nodes {
				c.nodes[i].Labels["rack"] = "1"
			}
			oddity.change(&c.nodes[1])
			odd, mutant := "a2", actor.Facts(fact)
			if fact == actor.StatusFact { // a cordon and an outage also show in the taints
				odd, mutant = "", actor.Facts(fact, actor.TaintsFact)
			}
			states := func(m effort, facts []actor.Fact) []string {
				checker := c.checker(t, m)
				s := checker.newScenario(checker.Workloads[:1])
				s.start.MergeBy(facts)
				return statesOf(t, s, state{world: s.start}, odd)
			}
			all := states(withoutReductions(), nil)
			if diff := cmp.Diff(all, states(searchOnly, nil)); diff != "" {
				t.Error(diff)
			}
			if slices.Equal(all, states(searchOnly, mutant)) {
				t.Error("a model that merges nodes without it goes unnoticed")
			}
		})
	}
}

func TestSlowPodsComeToRestWherePromptOnesDo(t *testing.T) {
	t.Parallel()
	compared := 0
	for seed := 0; compared < 25**cases; seed++ {
		c := generated(seed)
		s := c.scenario(t, searchOnly)
		if s.pods() > 3 {
			continue
		}
		compared++
		slow := s.start.Fork()
		fixture.Must(0, slow.Begin(actor.Event{Verb: actor.SlowPods}, nil))(t)
		s.start.MergeBy(nil)
		s.checker.effort = withoutReductions()
		if diff := cmp.Diff(statesOf(t, s, state{world: s.start}, ""), statesOf(t, s, state{world: slow}, "")); diff != "" {
			t.Errorf("seed %d: %v%s", seed, c, diff)
		}
	}
}

func verdictsOf(t *testing.T, c *Checker) (verdicts []string) {
	for _, w := range c.Judge(t.Context(), c.Workloads) {
		for _, o := range w.Outcomes {
			verdicts = append(verdicts, fmt.Sprint(w.Source, " ", o.Check, " ", o.Verdict(), " ", o.IsSampled(), " ", o.Severity()))
		}
	}
	slices.Sort(verdicts)
	return verdicts
}

func TestReductionsChangeNoVerdict(t *testing.T) {
	t.Parallel()
	seen := map[string]int{}
	for seed := range fixture.Seeds(250, 600) * *cases {
		c := generated(seed)
		if seed%8 == 0 { // more nodes than the pods can tell apart
			c.nodes = model.Zones(6, 1)
		}
		if pods := c.scenario(t, searchOnly).pods(); pods > 4 || pods > 2 && len(c.nodes) > 4 {
			continue
		}
		reduced := verdictsOf(t, c.checker(t, searchOnly))
		if diff := cmp.Diff(verdictsOf(t, c.checker(t, withoutReductions())), reduced); diff != "" {
			t.Errorf("seed %d: %v%s", seed, c, diff)
		}
		for _, verdict := range reduced {
			seen[strings.Fields(verdict)[2]]++
		}
	}
	if min(seen[string(Guaranteed)], seen[string(Likely)], seen[string(Fails)]) < 10 {
		t.Errorf("the cases are lopsided: %v", seen)
	}
}

// Outgoing pods are merged only where they cannot matter, so this takes the cases with and without a revision key.
func TestMergingOutgoingPodsChangesNoVerdict(t *testing.T) {
	t.Parallel()
	for i := range 32 {
		c := smallCase{nodes: model.Zones([][]int{{2, 1}, {1, 1, 1}}[i/8%2]...)}
		c.manifests = fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web},
  spec: {replicas: %d, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {topologySpreadConstraints:
  [{topologyKey: %s, maxSkew: %d, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}, matchLabelKeys: [%s]}]}}}}`,
			3+i/16, []string{corev1.LabelTopologyZone, corev1.LabelHostname}[i%2], 1+i/2%2, []string{"pod-template-hash", ""}[i/4%2])
		if diff := cmp.Diff(verdictsOf(t, c.checker(t, withoutReductions())), verdictsOf(t, c.checker(t, searchOnly))); diff != "" {
			t.Errorf("%v%s", c, diff)
		}
	}
}

func TestTheOrderOfTheInputChangesNoVerdict(t *testing.T) {
	t.Parallel()
	for seed := range fixture.Seeds(200, 600) * *cases {
		c := generated(seed)
		want := verdictsOf(t, c.checker(t, usualEffort))
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		documents := strings.Split(c.manifests, "---\n")
		slices.Reverse(documents)
		c.manifests = strings.Join(documents, "---\n")
		random.Shuffle(len(c.nodes), func(i, j int) { c.nodes[i], c.nodes[j] = c.nodes[j], c.nodes[i] })
		if diff := cmp.Diff(want, verdictsOf(t, c.checker(t, usualEffort))); diff != "" {
			t.Errorf("seed %d: %v%s", seed, c, diff)
		}
	}
}

func TestADeeperSearchKeepsEveryFailure(t *testing.T) {
	t.Parallel()
	for seed := range 60 * *cases {
		c := generated(seed)
		failed := map[string]bool{}
		for _, depth := range []int{0, 1, 2, NoLimit} {
			checker := c.checker(t, usualEffort)
			checker.Depth = depth
			for _, verdict := range verdictsOf(t, checker) {
				fields := strings.Fields(verdict)
				check, fails := fields[0]+" "+fields[1], fields[2] == string(Fails)
				if failed[check] && !fails {
					t.Errorf("seed %d: at depth %d, %s: %v", seed, depth, verdict, c)
				}
				failed[check] = fails
			}
		}
	}
}

func TestEndingRareRunsEarlyChangesNoFailure(t *testing.T) {
	t.Parallel()
	// Without a search, the runs alone find the failures.
	ending, whole := usualEffort, usualEffort
	ending.podsWithScores, ending.podsWithoutScores = 0, 0
	whole.podsWithScores, whole.podsWithoutScores, whole.shortcuts = 0, 0, whole.shortcuts&^enoughRareFailures
	failures := func(c *Checker) (all []string) {
		for _, w := range c.Judge(t.Context(), c.Workloads) {
			for _, o := range w.Outcomes {
				if o.Failure != nil {
					all = append(all, fmt.Sprint(w.Source, o.Check, o.Failure.Witness))
				}
			}
		}
		return all
	}
	for seed := range 150 * *cases {
		c := generated(seed)
		if diff := cmp.Diff(failures(c.checker(t, whole)), failures(c.checker(t, ending))); diff != "" {
			t.Errorf("seed %d: %v%s", seed, c, diff)
		}
	}
}

func TestARareHistoryGivesAnErrorOnlyWhereTheCheckSaysSo(t *testing.T) {
	t.Parallel()
	errors := 0
	for seed := range 100 * *cases {
		c := generated(seed)
		s := c.scenario(t, searchOnly)
		if s.pods() > 3 {
			continue
		}
		searcher := s.newSearcher(s.goals)
		visitAll(t.Context(), s, state{world: s.start, isRare: true}, func(at visit) {
			for _, g := range s.goals {
				if !searcher.isDue(g, at.State) {
					continue
				}
				if v, isBroken := s.violation(g, at.State); isBroken && g.rate(v).Severity == diag.Error {
					errors++
					if !g.canBeErrorIfRare {
						t.Fatalf("seed %d: %s is an error after a rare history: %v", seed, g.Name, c)
					}
				}
			}
		})
	}
	if errors == 0 {
		t.Error("no case had an error after a rare history")
	}
}
