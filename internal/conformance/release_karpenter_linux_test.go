//go:build release

package conformance

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/conformance/controlplane"
	"github.com/topospread/topospread/internal/conformance/program"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/story"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

// Every NodePool adds domains, so each story has a cluster of its own.
func TestKarpenterEndsWhereTheModelCan(t *testing.T) {
	if !controlplane.Isolate(t, "-test.parallel=6", fmt.Sprint("-record=", *record)) {
		return
	}
	stories := make([]story.PoolStory, story.PoolStories)
	t.Run("stories", func(t *testing.T) {
		for seed := range stories {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				stories[seed] = playOnKarpenter(t, story.NewPoolStory(seed), seed)
				stories[seed].Follow(t)
				stories[seed].CompareVerdicts(t)
			})
		}
	})
	if *record {
		var recording []byte
		for _, s := range stories {
			recording = fmt.Appendf(recording, "%s\n", fixture.Must(json.Marshal(s))(t))
		}
		program.WriteFile(t, root, "internal/model/actor/testdata/karpenter.jsonl", recording)
	}
}

func TestSuggestionsKeepTwoZonesUnderKarpenter(t *testing.T) {
	const wanted = 5
	if !controlplane.Isolate(t, "-test.parallel=5") {
		return
	}
	for seed, found := 0, 0; found < wanted; seed++ {
		s := story.NewPoolStory(seed)
		objects := fixture.Objects(t, []byte(s.Manifests))
		suggestion := fixture.Must(verify.Suggest(sim.Cluster{}, objects, verify.Options{}))(t)[0]
		if zone, _ := (verify.Workload{Checks: suggestion.After}).Outcome(verify.SurvivesZone); !suggestion.Changed || zone.Verdict != verify.Guaranteed {
			continue
		}
		found++
		fixture.Must(0, suggestion.Builder.Apply(objects[suggestion.Index]))(t)
		docs := strings.Split(s.Manifests, "---\n")
		docs[slices.IndexFunc(docs, func(doc string) bool { return strings.Contains(doc, "kind: Deployment") })] = string(fixture.Must(json.Marshal(objects[suggestion.Index]))(t)) + "\n"
		s.Manifests, s.Steps = strings.Join(docs, "---\n"), []story.PoolStep{{}, {Verb: actor.Retire}, {Verb: actor.Rollout}}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			steps := playOnKarpenter(t, s, seed).Steps
			if slices.ContainsFunc(steps, func(step story.PoolStep) bool { return len(step.Domains) < 2 || step.IsStalled }) {
				t.Errorf("%+v\n%s", steps, s.Manifests)
			}
		})
	}
}

// A fleet stands in for the kubelets of Karpenter's nodes, each of which takes its own time to be Ready.
type fleet struct {
	*controlplane.ControlPlane
	random   *rand.Rand
	readyAt  map[string]time.Time
	lostZone string
	revision string
	// zones has the ready pods of each, as last seen.
	zones map[string]int
}

func playOnKarpenter(t *testing.T, s story.PoolStory, seed int) story.PoolStory {
	cp := startWithNodeLifecycle(t, controlplane.TaintsNewNodes)
	cp.StartKarpenter(t)
	// Kubernetes evicts nothing once every node is down, and a real cluster has one for Karpenter itself.
	system := corev1.Node{Spec: corev1.NodeSpec{Taints: []corev1.Taint{{Key: "system", Effect: corev1.TaintEffectNoSchedule}}}}
	system.Name = "system"
	fixture.Must(controlplane.Create(t, cp, nodes, system))(t)
	f := &fleet{ControlPlane: cp, random: rand.New(rand.NewPCG(uint64(seed), 0)), readyAt: map[string]time.Time{}}
	for i := range s.Steps {
		step := &s.Steps[i]
		if i == 0 {
			cp.Kubectl(t, "apply", "--filename", program.WriteFile(t, t.TempDir(), "story.yaml", []byte(s.Manifests)))
		} else {
			f.begin(t, step)
		}
		f.settle(t, step)
		if step.IsStalled {
			s.Steps = s.Steps[:i+1]
			break
		}
	}
	return s
}

func (f *fleet) begin(t *testing.T, step *story.PoolStep) {
	zones := slices.Sorted(maps.Keys(f.zones))
	zone := zones[f.random.IntN(len(zones))]
	switch step.Verb {
	case actor.Rollout:
		f.revision += "r"
		const patch = `{"spec": {"template": {"metadata": {"annotations": {%q: %q}}}}}`
		f.Patch(t, deployments+"/web", fmt.Sprintf(patch, revisionAnnotation, f.revision))
	case actor.DeletePods:
		fixture.Must(f.Do(t, http.MethodDelete, controlplane.Pods, nil))(t)
	case actor.Retire: // Karpenter drains a node before it lets the object go
		step.Hit = f.zones[zone]
		fixture.Must(f.Do(t, http.MethodDelete, nodes+"?labelSelector="+spread.Zone+"%3D"+zone, nil))(t)
	default:
		step.Hit, f.lostZone = f.zones[zone], zone
	}
}

// settle waits longer where pods do not all run, since Karpenter looks at Pending pods only every ten seconds.
func (f *fleet) settle(t *testing.T, step *story.PoolStep) {
	const quiet, patience, limit = 10 * time.Second, 45 * time.Second, 8 * time.Minute
	began := time.Now()
	lastSeen, lastChanged := "", began
	for wait := patience; time.Since(lastChanged) < wait; time.Sleep(400 * time.Millisecond) {
		seen := f.tick(t, step)
		if time.Since(began) > limit {
			t.Fatalf("the cluster does not come to rest: %+v", *step)
		}
		if seen != lastSeen {
			lastSeen, lastChanged = seen, time.Now()
		}
		wait = quiet
		if step.Pending > 0 || step.IsStalled || len(step.Domains) == 0 && step.Verb != actor.Outage {
			wait = patience
		}
	}
}

// tick acts as the kubelets, enters in a step how things stand, and returns that with the nodes.
func (f *fleet) tick(t *testing.T, step *story.PoolStep) (seen string) {
	byName := map[string]corev1.Node{}
	for _, node := range controlplane.Get[corev1.NodeList](t, f.ControlPlane, nodes).Items {
		byName[node.Name] = node
		if f.readyAt[node.Name].IsZero() {
			f.readyAt[node.Name] = time.Now().Add(time.Duration(f.random.Int64N(int64(4 * time.Second))))
		}
		isReady := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		})
		// A node that never reports loses its taint, so one in the lost zone must say that it is not heard from.
		isSilent := f.isLost(node) && len(node.Status.Conditions) == 0
		if isUp := time.Now().After(f.readyAt[node.Name]) && !f.isLost(node); isUp != isReady || isSilent {
			f.SetNodeReady(t, node.Name, isUp)
		}
		// Karpenter may go on launching nodes in the lost zone without end.
		if !f.isLost(node) {
			seen += fmt.Sprint(node.Name, isReady)
		}
	}
	step.Pending, step.IsStalled, f.zones = 0, false, map[string]int{}
	onNodes := map[string]int{}
	for _, pod := range controlplane.Get[corev1.PodList](t, f.ControlPlane, controlplane.Pods).Items {
		node, isThere := byName[pod.Spec.NodeName]
		switch {
		case pod.Spec.NodeName == "":
			step.Pending++
		case !isThere:
			f.ForceDelete(t, pod)
		case f.isLost(node) && pod.Status.Phase == corev1.PodPending && pod.DeletionTimestamp == nil:
			// It was bound before a new node in the lost zone had its taint, and its replacement may be too.
			step.Pending++
		case !f.ActAsKubelet(t, pod, f.isLost(node)) && isServing(pod):
			f.zones[node.Labels[spread.Zone]]++
			onNodes[node.Name]++
			step.IsStalled = step.IsStalled || node.DeletionTimestamp != nil || pod.Annotations[revisionAnnotation] != f.revision
		}
	}
	step.Domains, step.Nodes = story.Fullest(f.zones), story.Fullest(onNodes)
	return seen + fmt.Sprint(*step)
}

func (f *fleet) isLost(node corev1.Node) bool {
	return f.lostZone != "" && node.Labels[spread.Zone] == f.lostZone
}
