package verify_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/story"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

func readyIn(scene sim.Scene) (byNode map[string]int, all int) {
	byNode = map[string]int{}
	for _, node := range scene.Nodes {
		byNode[node.Name] += node.Ready
		all += node.Ready
	}
	maps.DeleteFunc(byNode, func(_ string, pods int) bool { return pods == 0 })
	return byNode, all
}

func TestTheLastSceneIsWhatTheReplayShows(t *testing.T) {
	seen := map[verify.Check]bool{}
	for seed := range 24 {
		cluster, objects := small(seed)
		r := fixture.Must(verify.Run(cluster, objects, verify.Options{Scenes: true, Depth: 1}))(t)
		for _, o := range r.Workloads[0].Checks {
			if o.Verdict != verify.Fails {
				continue
			}
			seen[o.Check] = true
			if len(o.Scenes) != len(o.Story) {
				t.Fatalf("seed %d, %s: %d scenes for %q", seed, o.Check, len(o.Scenes), o.Story)
			}
			last, end := o.Scenes[len(o.Scenes)-1], story.Replay(t, cluster, objects, o)[0]
			byNode, ready := readyIn(last)
			isAtWorstMoment := strings.HasPrefix(string(o.Check), "survives") && !strings.HasPrefix(o.Steps[len(o.Steps)-1], "drain")
			if isAtWorstMoment && ready != end.FewestReady {
				t.Errorf("seed %d, %s: the scene has %d ready pods, and the replay %d at its worst", seed, o.Check, ready, end.FewestReady)
			} else if !isAtWorstMoment && (!maps.Equal(byNode, end.Nodes) || last.Pending != end.Pending) {
				t.Errorf("seed %d, %s: the scene is %+v, and the replay ends with %+v", seed, o.Check, last, end)
			}
		}
	}
	if len(seen) < len(verify.Checks()) {
		t.Errorf("only these checks have failed, so the others are not tested: %v", seen)
	}
}

func TestASceneGathersTheIdleNodesOfALargeZone(t *testing.T) {
	pinned := "nodeSelector: {kubernetes.io/hostname: a7}"
	objects := fixture.Objects(t, []byte(fixture.Workload("Deployment", "web", "replicas: 2", pinned)))
	cluster := sim.Cluster{Nodes: sim.Zones(40, 2)}
	outcomeWith := func(options verify.Options) verify.Outcome {
		o, _ := fixture.Must(verify.Run(cluster, objects, options))(t).Workloads[0].Outcome(verify.SurvivesZone)
		return o
	}
	want := []sim.Scene{
		{Nodes: []sim.SceneNode{
			{Name: "a7", Zone: "zone-a", Ready: 2},
			{Zone: "zone-a", Others: 39},
			{Name: "b1", Zone: "zone-b"},
			{Name: "b2", Zone: "zone-b"},
		}},
		{Nodes: []sim.SceneNode{
			{Name: "a7", Zone: "zone-a", IsDown: true, Lost: 2},
			{Zone: "zone-a", Others: 39, IsDown: true},
			{Name: "b1", Zone: "zone-b"},
			{Name: "b2", Zone: "zone-b"},
		}},
	}
	if diff := cmp.Diff(want, outcomeWith(verify.Options{Scenes: true}).Scenes); diff != "" {
		t.Errorf("the scenes (-want +got):\n%s", diff)
	}
	if scenes := outcomeWith(verify.Options{}).Scenes; scenes != nil {
		t.Errorf("scenes that were not asked for: %v", scenes)
	}
}

func TestAFailureOfAllWorkloadsTogetherHasScenes(t *testing.T) {
	const large = "containers: [{name: main, resources: {requests: {cpu: 20}}}]"
	text := fixture.Workload("Deployment", "web", "replicas: 1", large) + fixture.Workload("Deployment", "api", "replicas: 1", large)
	r := fixture.Must(verify.Run(sim.Cluster{Nodes: sim.Zones(1, 1)}, fixture.Objects(t, []byte(text)), verify.Options{Scenes: true}))(t)
	o, _ := r.Workloads[0].Outcome(verify.Recovers)
	if len(o.Scenes) != 2 || !strings.Contains(o.Story[0], "share the nodes") {
		t.Fatalf("the story %q has the scenes %+v", o.Story, o.Scenes)
	}
	if _, ready := readyIn(o.Scenes[0]); ready != 1 || o.Scenes[0].Pending != 0 || o.Scenes[1].Pending != 1 {
		t.Errorf("the pod should be ready first and then Pending: %+v", o.Scenes)
	}
}
