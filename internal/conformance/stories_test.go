package conformance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/conformance/controlplane"
	"github.com/topospread/topospread/internal/conformance/program"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/story"
	"github.com/topospread/topospread/internal/testkit/trial"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/verify"
)

// A play is one story on the control plane.
type play struct {
	story.Story
	judge    *story.Judge
	outcomes []story.Outcome
	isLost   bool
	// fromDump has the verdicts on the cluster as it was before the current event. passesHeld counts those put to a test.
	fromDump   verify.Workload
	passesHeld int

	pods      []corev1.Pod
	revision  string
	down      map[string]bool
	removed   map[string]bool
	evicting  []corev1.Pod
	lastActed time.Time
	lastSeen  string
}

const revisionAnnotation = "example.com/revision"

func TestControllersEndWhereTheModelCan(t *testing.T) {
	stories := make([]story.Story, story.Count)
	for seed := range stories {
		stories[seed] = story.New(seed)
	}
	var recording, played []byte
	passesHeld := 0
	for seed, p := range playStories(t, stories) {
		passesHeld += p.passesHeld
		story.CompareVerdicts(t, p.Story, p.outcomes)
		recording = fmt.Appendf(recording, "%s\n", fixture.Must(json.Marshal(p.outcomes))(t))
		played = fmt.Appendf(played, "%s\n", fixture.Must(json.Marshal(story.New(seed)))(t))
	}
	t.Logf("%d passes on a dump held in the next drain or rollout", passesHeld)
	if passesHeld < 40 {
		t.Error("too few")
	}
	if *record {
		program.WriteFile(t, root, "internal/model/actor/testdata/outcomes.jsonl", recording)
		program.WriteFile(t, root, "internal/model/actor/testdata/stories.jsonl", played)
	}
}

// playStories plays them side by side on a new control plane, and fails the test where the model cannot follow.
func playStories(t *testing.T, stories []story.Story) []*play {
	cp := startForStories(t)
	plays := make([]*play, len(stories))
	for i, s := range stories {
		plays[i] = stagePlay(t, cp, s)
		plays[i].judge = story.NewJudge(t, s)
	}
	awaitNodes(t, cp, "stories", len(controlplane.Get[corev1.NodeList](t, cp, nodes).Items))
	for _, p := range plays {
		fixture.Must(cp.Do(t, http.MethodPost, p.collection(), fixture.Must(json.Marshal(p.Workload))(t)))(t)
	}

	for step := 0; ; step++ {
		settlePlays(t, cp, plays)
		goesOn := false
		for _, p := range plays {
			if p.isLost || step > len(p.Events) {
				continue
			}
			p.outcomes = append(p.outcomes, p.outcome())
			p.isLost = !p.judge.Check(t, p.Story, step, p.outcome())
			if !p.isLost && step > 0 {
				p.holdDumpTo(t, step)
			}
			if !p.isLost && step < len(p.Events) {
				p.fromDump = p.judgeDump(t, cp)
				p.judge.Advance(t, p.outcome(), p.Events[step])
				p.begin(t, cp, p.Events[step])
				goesOn = true
			}
		}
		if !goesOn {
			return plays
		}
	}
}

func startWithNodeLifecycle(t *testing.T, flags ...string) *controlplane.ControlPlane {
	cp := controlplane.Start(t, append(flags, "--default-unreachable-toleration-seconds=1", "--default-not-ready-toleration-seconds=1")...)
	// No heartbeats are sent: the stand-in kubelet says itself when a node is not heard from.
	// The eviction rate must not be 1. The limiter of a partly disrupted zone claims that rate too, and so would stay.
	cp.StartControllers(t, "--controllers=disruption,node-lifecycle-controller,taint-eviction-controller,persistentvolume-binder",
		"--controllers=horizontalpodautoscaling", "--horizontal-pod-autoscaler-sync-period=6s",
		"--node-monitor-period=500ms", "--node-monitor-grace-period=1h", "--node-startup-grace-period=1h", "--node-eviction-rate=2")
	cp.StartScheduler(t, "--config", schedulerConfig(t, cp, "podInitialBackoffSeconds: 1\npodMaxBackoffSeconds: 1"),
		"--pod-max-in-unschedulable-pods-duration=2s")
	return cp
}

func startForStories(t *testing.T) *controlplane.ControlPlane {
	cp := startWithNodeLifecycle(t)
	for _, class := range story.Classes {
		fixture.Must(controlplane.Create(t, cp, storageClasses, class))(t)
	}
	return cp
}

func stagePlay(t *testing.T, cp *controlplane.ControlPlane, s story.Story) *play {
	fixture.Must(controlplane.Create(t, cp, "/api/v1/namespaces", corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Name}}))(t)
	for _, node := range s.Nodes {
		createReadyNode(t, cp, node)
	}
	if s.Budget != nil {
		fixture.Must(controlplane.Create(t, cp, "/apis/policy/v1/namespaces/"+s.Name+"/poddisruptionbudgets", s.Budget))(t)
	}
	return &play{Story: s, down: map[string]bool{}, removed: map[string]bool{}}
}

func createReadyNode(t *testing.T, cp *controlplane.ControlPlane, node corev1.Node) {
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: metav1.Now()}}
	fixture.Must(controlplane.Create(t, cp, nodes, node))(t)
}

func (p *play) collection() string {
	w, _, _ := workload.Of(p.Workload)
	return "/apis/" + w.Kind.APIVersion() + "/namespaces/" + p.Name + "/" + w.Kind.Resource
}

func (p *play) outcome() story.Outcome {
	var words []string
	for _, pod := range p.pods {
		isOutdated := pod.Annotations[revisionAnnotation] != p.revision
		words = append(words, story.Word(pod.Spec.NodeName, isOutdated, !controlplane.IsReady(pod), pod.DeletionTimestamp != nil))
	}
	return story.OutcomeOf(words)
}

func (p *play) begin(t *testing.T, cp *controlplane.ControlPlane, e actor.Event) {
	p.lastSeen = "begun"
	switch e.Verb {
	case actor.Scale:
		cp.Patch(t, p.collection()+"/web", fmt.Sprintf(`{"spec": {"replicas": %d}}`, e.Replicas))
	case actor.Rollout:
		p.revision += "r"
		patch := fmt.Sprintf(`{"spec": {"template": {"metadata": {"annotations": {%q: %q}}}}}`, revisionAnnotation, p.revision)
		cp.Patch(t, p.collection()+"/web", patch)
	case actor.DeletePods:
		fixture.Must(cp.Do(t, http.MethodDelete, "/api/v1/namespaces/"+p.Name+"/pods", nil))(t)
	case actor.Drain:
		cp.Patch(t, nodes+"/"+e.Value, `{"spec": {"unschedulable": true}}`)
		p.evicting = slices.DeleteFunc(slices.Clone(p.pods), func(pod corev1.Pod) bool { return pod.Spec.NodeName != e.Value })
	case actor.Remove:
		fixture.Must(cp.Do(t, http.MethodDelete, nodes+"/"+e.Value, nil))(t)
		p.removed[e.Value] = true
	default:
		for _, node := range p.Nodes {
			if e.Verb == actor.Recover {
				p.down[node.Name] = false
				p.evicting = nil
				cp.SetNodeReady(t, node.Name, true)
				cp.Patch(t, nodes+"/"+node.Name, `{"spec": {"unschedulable": false}}`)
			} else if node.Labels[e.Key] == e.Value {
				p.down[node.Name] = true
				cp.SetNodeReady(t, node.Name, false)
			}
		}
	}
}

// settlePlays acts as kubelets, a provisioner and kubectl drain until all is quiet. A story whose outcome
// the model cannot reach gets much longer, since a controller may only be backing off.
func settlePlays(t *testing.T, cp *controlplane.ControlPlane, plays []*play) {
	const quiet, patience = 6 * time.Second, 50 * time.Second
	time.Sleep(2 * time.Second) // for the scheduler to learn of the nodes' changes, as it does while pods shut down
	for isSettled := false; !isSettled; time.Sleep(300 * time.Millisecond) {
		byStory := map[string][]corev1.Pod{}
		for _, pod := range controlplane.Get[corev1.PodList](t, cp, "/api/v1/pods").Items {
			byStory[pod.Namespace] = append(byStory[pod.Namespace], pod)
		}
		provision(t, cp, plays)
		isSettled = true
		for _, p := range plays {
			p.pods = byStory[p.Name]
			if p.act(t, cp) || p.lastSeen != string(p.outcome()) {
				p.lastActed = time.Now()
				p.lastSeen = string(p.outcome())
			}
			isPossible := p.isLost || p.judge.Possible[p.outcome()] != nil
			isSettled = isSettled && (time.Since(p.lastActed) > patience || isPossible && time.Since(p.lastActed) > quiet)
		}
	}
}

func (p *play) act(t *testing.T, cp *controlplane.ControlPlane) (acted bool) {
	for _, pod := range p.pods {
		switch node := pod.Spec.NodeName; {
		case node == "":
		case p.removed[node]: // the garbage collector would take a minute
			cp.ForceDelete(t, pod)
			acted = true
		default:
			acted = cp.ActAsKubelet(t, pod, p.down[node]) || acted
		}
	}
	return p.evict(t, cp) || acted
}

func (p *play) evict(t *testing.T, cp *controlplane.ControlPlane) (acted bool) {
	p.evicting = slices.DeleteFunc(p.evicting, func(pod corev1.Pod) bool {
		eviction := policyv1.Eviction{
			ObjectMeta:    metav1.ObjectMeta{Name: pod.Name, Namespace: pod.Namespace},
			DeleteOptions: &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &pod.UID}},
		}
		if !slices.ContainsFunc(p.pods, func(live corev1.Pod) bool { return live.UID == pod.UID }) {
			return true
		}
		_, err := controlplane.Create(t, cp, controlplane.PathOf(pod)+"/eviction", eviction)
		acted = acted || err == nil
		return err == nil
	})
	return acted
}

// provision makes a zonal volume for each claim that asks for one: where its pod is to go, or else in a zone by the claim's name.
func provision(t *testing.T, cp *controlplane.ControlPlane, plays []*play) {
	for _, claim := range controlplane.Get[corev1.PersistentVolumeClaimList](t, cp, "/api/v1/persistentvolumeclaims").Items {
		if claim.Spec.VolumeName != "" {
			continue
		}
		p := plays[slices.IndexFunc(plays, func(p *play) bool { return p.Name == claim.Namespace })]
		left := slices.DeleteFunc(slices.Clone(p.Nodes), func(node corev1.Node) bool { return p.removed[node.Name] })
		node := slices.IndexFunc(left, func(node corev1.Node) bool { return node.Name == claim.Annotations[controlplane.SelectedNode] })
		if *claim.Spec.StorageClassName == "early" {
			node = int(claim.Name[len(claim.Name)-1]) % len(left)
		}
		if node < 0 {
			continue
		}
		p.lastActed = time.Now()
		key := spread.Zone
		if left[node].Labels[key] == "" {
			key = story.Label
		}
		volume := trial.Volume(&claim, key, left[node].Labels[key])
		if _, err := controlplane.Create(t, cp, persistentVolumes, volume); err != nil && !apierrors.IsAlreadyExists(err) {
			t.Fatal(err)
		}
	}
}
