package conformance

import (
	"fmt"
	"math/rand/v2"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/cue"
	"github.com/topospread/topospread/internal/conformance/controlplane"
	"github.com/topospread/topospread/internal/conformance/program"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/manual"
	"github.com/topospread/topospread/internal/testkit/story"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

// withAllVolumes adds a volume as a cluster lists it. That shows the workload to have none yet, as in a new namespace.
func withAllVolumes(objects []runtime.Object) []runtime.Object {
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "other", UID: "other"}}
	volume.Spec.ClaimRef = &corev1.ObjectReference{Namespace: "other", Name: "other"}
	return append(objects, volume)
}

// suggested returns a story's workload with the constraints that are suggested for it, and what they promise.
func suggested(t *testing.T, s story.Story) (promise verify.Workload, isChanged bool) {
	suggestion := fixture.Must(verify.Suggest(sim.Cluster{Nodes: s.Nodes}, withAllVolumes(s.Objects()), verify.Options{}))(t)[0]
	promise.Checks = suggestion.After
	if zone, _ := promise.Outcome(verify.SurvivesZone); !suggestion.Changed || zone.Verdict != verify.Guaranteed {
		return promise, false
	}
	_, warnings, err := cue.Load("params.json", fixture.Must(suggestion.Builder.Parameter())(t))
	if err != nil || len(warnings) > 0 {
		t.Errorf("%s: vet says %v %v", s.Name, warnings, err)
	}
	fixture.Must(0, suggestion.Builder.Apply(s.Workload))(t)
	promise.MinAvailable = fixture.Must(verify.Run(sim.Cluster{Nodes: s.Nodes}, s.Objects(), verify.Options{}))(t).Workloads[0].MinAvailable
	return promise, true
}

func TestSuggestionsKeepTheirPromises(t *testing.T) {
	const wanted = 24
	var stories []story.Story
	var promises []verify.Workload
	for seed := 0; len(stories) < wanted; seed++ {
		s := story.New(seed)
		promise, isChanged := suggested(t, s)
		if rollout, _ := promise.Outcome(verify.RollsOut); !isChanged || rollout.Verdict != verify.Guaranteed {
			continue
		}
		first := s.Nodes[0]
		s.Events = []actor.Event{
			{Verb: actor.Rollout},
			{Verb: actor.Drain, Value: first.Name},
			{Verb: actor.Recover},
			{Verb: actor.Outage, Key: spread.Zone, Value: first.Labels[spread.Zone]},
		}
		stories = append(stories, s)
		promises = append(promises, promise)
	}
	kept := 0
	for i, p := range playStories(t, stories) {
		if len(p.outcomes) != len(p.Events)+1 {
			t.Errorf("%s ended after %v", p.Name, p.outcomes)
		}
		kept += story.ComparePromises(t, p.Story, promises[i], p.outcomes)
	}
	t.Logf("%d suggestions kept %d guarantees", len(stories), kept)
	if kept < 8*wanted {
		t.Error("too little was compared")
	}
}

// cured takes a history's suggestion as it comes, and reports whether that promises to stay up through all.
func cured(t *testing.T, h *story.History) bool {
	if len(h.Workloads) > 1 || h.Budget != nil {
		return false
	}
	s := fixture.Must(verify.Suggest(sim.Cluster{Nodes: h.Nodes}, withAllVolumes(h.Objects()), verify.Options{Budgets: true}))(t)[0]
	for _, check := range verify.Checks() {
		if o, _ := (verify.Workload{Checks: s.After}).Outcome(check); o.Verdict != verify.Guaranteed && check != verify.Recovers {
			return false
		}
	}
	if s.Changed {
		fixture.Must(0, s.Builder.Apply(h.Workloads[0]))(t)
	}
	h.Budget = s.Budget
	return s.Changed
}

// curedLives play a rollout, an upgrade and two outages in turn.
func curedLives(t *testing.T, cp *controlplane.ControlPlane, wanted int) (lives []*life) {
	for seed := 0; len(lives) < wanted; seed++ {
		h := story.NewHistory(seed, fmt.Sprint("c", seed))
		h.Budget = nil
		if !cured(t, &h) {
			continue
		}
		h.Events = []actor.Event{{Verb: actor.Rollout, Workload: h.ID("web")}, {Verb: actor.Upgrade}}
		for _, node := range []corev1.Node{h.Nodes[0], h.Nodes[len(h.Nodes)-1]} {
			outage := actor.Event{Verb: actor.Outage, Key: spread.Zone, Value: node.Labels[spread.Zone]}
			h.Events = append(h.Events, outage, actor.Event{Verb: actor.Recover})
		}
		lives = append(lives, lifeOf(t, cp, h, seed))
	}
	return lives
}

func TestWholeCuresStayUp(t *testing.T) {
	cp := startForStories(t)
	lives := curedLives(t, cp, 20)
	live(t, cp, lives) // it fails the test where a guarantee breaks
	for _, l := range lives {
		if l.played < len(l.Events) || l.kept[[2]string{"web", string(verify.SurvivesUpgrade)}] == 0 {
			t.Errorf("%s ended after %d events, and kept %v", l.Name, l.played, l.kept)
		}
	}
}

func BenchmarkSuggest(b *testing.B) {
	manual.BuildCommand(b, root)
	for name, input := range map[string]func(*testing.B) []string{
		"charts": func(b *testing.B) []string {
			return []string{fixture.External(b, "charts"), fixture.External(b, "charts-ha")}
		},
		"unlike workloads": func(b *testing.B) []string {
			return []string{program.WriteFile(b, b.TempDir(), "all.json", unlikeDeployments(b, 1000))}
		},
		"dump": func(b *testing.B) []string {
			return []string{program.WriteFile(b, b.TempDir(), "dump.yaml", smallCluster())}
		},
	} {
		b.Run(name, func(b *testing.B) {
			args := append([]string{"suggest"}, input(b)...)
			for b.Loop() {
				program.Run(b, "", "topospread", args...)
			}
		})
	}
}

// smallCluster has 90 nodes, and 180 Deployments with their pods. A third have no constraint, and a third a hard one on nodes.
func smallCluster() (dump []byte) {
	const nodes = 90
	for i := range nodes {
		dump = fmt.Appendf(dump, "---\n{apiVersion: v1, kind: Node, metadata: {name: n%d, labels: {%s: n%[1]d, %[3]s: z%d}}}\n",
			i, spread.Hostname, spread.Zone, i%3)
	}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 2 * nodes {
		spec := "containers: [{name: main, image: app, resources: {requests: {cpu: 100m}}}]"
		if key := []string{"", spread.Hostname, spread.Zone}[i%3]; key != "" {
			spec += fmt.Sprintf(", topologySpreadConstraints: [{maxSkew: 1, topologyKey: %s, whenUnsatisfiable: DoNotSchedule, "+
				"labelSelector: {matchLabels: {app: w%d}}}]", key, i)
		}
		replicas := 1 + random.IntN(6)
		dump = fmt.Appendf(dump, "---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: w%d}, spec: {replicas: %d, "+
			"selector: {matchLabels: {app: w%[1]d}}, template: {metadata: {labels: {app: w%[1]d}}, spec: {%[3]s}}}}\n", i, replicas, spec)
		for pod, first := 0, random.IntN(nodes); pod < replicas; pod++ {
			dump = fmt.Appendf(dump, "---\n{apiVersion: v1, kind: Pod, metadata: {name: w%d-abc-%d, labels: {app: w%[1]d, pod-template-hash: abc}, "+
				"ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: w%[1]d-abc, controller: true}]}, spec: {nodeName: n%[3]d, %s}, "+
				"status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}\n", i, pod, (first+pod)%nodes, spec)
		}
	}
	return dump
}
