package conformance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/conformance/controlplane"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/story"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

// A life is one history on the control plane, with a kubelet that takes its time. Each goes at its own pace.
type life struct {
	*play
	history  story.History
	verdicts []verify.Workload
	// mustFail, if set, is the failure of the first workload that its events are to show.
	mustFail *verify.Outcome

	// played counts the events that have begun, and undrained has the nodes that an upgrade has yet to finish.
	played      int
	undrained   []string
	lastDrained time.Time
	// upgradeOrder, if set, has the nodes that an upgrade takes, or pods that stand for their nodes.
	upgradeOrder []string
	// keptAnEmptyNode says that the upgrade was forced while a node that had been emptied still waited for the rest of
	// its batch. The model gives such a node back, so it promises nothing about that upgrade.
	keptAnEmptyNode bool
	// replaced names a node from its deletion until its successor takes pods.
	replaced  string
	replicas  map[string]int
	revisions map[string]string
	random    *rand.Rand
	// due says when the kubelet gets to a pod.
	due    map[string]time.Time
	isOver bool
	// kept and broken count the moments at which each check of each workload was looked at.
	kept, broken map[[2]string]int
}

func TestGuaranteesHoldAtEveryMomentOfLongHistories(t *testing.T) {
	const histories = 60
	cp := startForStories(t)
	var lives []*life
	replayed := 0
	for seed := range histories {
		l := newLife(t, cp, seed, fmt.Sprint("h", seed))
		lives = append(lives, l)
		replayed += l.replayFailures(t)
		if seed%2 == 0 {
			lives = append(lives, newLife(t, cp, seed, fmt.Sprint("f", seed)))
			lives[len(lives)-1].aimAtAFailure(t)
		}
	}
	live(t, cp, lives)

	long, withTwo, withVolumes, moments, shown := 0, 0, 0, map[string]int{}, 0
	verbs := map[string]int{}
	for _, l := range lives {
		if l.mustFail != nil {
			shown++
			if l.broken[[2]string{"web", string(l.mustFail.Check)}] == 0 {
				t.Errorf("%s: %s fails in every seeded run of %v, and Kubernetes kept it", l.Name, l.mustFail.Check, l.Events)
			}
			continue
		}
		everyday := slices.DeleteFunc(slices.Clone(l.Events[:l.played]), func(e actor.Event) bool { return e.Verb == actor.Recover })
		if len(everyday) >= 5 {
			long++
			withTwo += len(l.verdicts) - 1
			if l.history.HasVolumes() {
				withVolumes++
			}
		}
		for _, e := range everyday {
			verbs[actor.Event{Verb: e.Verb, AtOnce: e.AtOnce}.String()]++
		}
		for subject, count := range l.kept {
			if l.isGuaranteed(subject[0], verify.Check(subject[1])) {
				moments[subject[1]] += count
			}
		}
	}
	t.Logf("%d histories of five events or more, %d of two workloads, %d with volumes; events: %v; guarantees kept: %v; "+
		"%d failures replayed in the model, and %d played here", long, withTwo, withVolumes, verbs, moments, replayed, shown)
	rarest := min(verbs["apply"], verbs["replace"], verbs["upgrade=2"])
	if long < 40 || withTwo < 5 || 3*withVolumes < long || rarest < 5 || len(moments) < len(verify.Checks()) || shown < 10 {
		t.Error("too little was compared")
	}
}

func newLife(t *testing.T, cp *controlplane.ControlPlane, seed int, name string) *life {
	return lifeOf(t, cp, story.NewHistory(seed, name), seed)
}

func lifeOf(t *testing.T, cp *controlplane.ControlPlane, h story.History, seed int) *life {
	l := &life{
		play: stagePlay(t, cp, h.Story), history: h, random: rand.New(rand.NewPCG(uint64(seed), 0)),
		replicas: map[string]int{}, revisions: map[string]string{}, due: map[string]time.Time{},
		kept: map[[2]string]int{}, broken: map[[2]string]int{},
	}
	l.verdicts = fixture.Must(verify.Run(sim.Cluster{Nodes: h.Nodes}, h.Objects(), verify.Options{}))(t).Workloads
	for _, w := range l.verdicts {
		l.replicas[w.Name] = w.Replicas
	}
	return l
}

func (l *life) replayFailures(t *testing.T) (replayed int) {
	for _, w := range l.verdicts {
		for _, o := range w.Checks {
			if o.Verdict != verify.Fails {
				continue
			}
			replayed++
			end := story.Replay(t, sim.Cluster{Nodes: l.Nodes}, l.history.Objects(), o)
			p := end[slices.IndexFunc(end, func(p sim.Placement) bool { return p.Name == w.Name })]
			if !story.Shows(o.Check, p, story.Needed(w.MinAvailable, p.Replicas)) {
				t.Errorf("%s: %q does not break %s of %s: %+v", l.Name, o.Replay, o.Check, w.Name, p)
			}
		}
	}
	return replayed
}

// aimAtAFailure takes for its events the steps of one that needs no luck, and whose steps depend on no node's having a pod.
func (l *life) aimAtAFailure(t *testing.T) {
	sure := slices.DeleteFunc(slices.Clone(l.verdicts[0].Checks), func(o verify.Outcome) bool {
		return o.Verdict != verify.Fails || o.FailedRuns < o.Runs || o.Check == verify.Drains || o.Check == verify.Recovers ||
			slices.ContainsFunc(o.Steps, func(step string) bool {
				return strings.HasPrefix(step, "drain=") || strings.HasPrefix(step, "replace=")
			})
	})
	if l.history.ID("web").Kind == "StatefulSet" { // it scales down pod by pod, and the autoscaler may stop that in time
		sure = slices.DeleteFunc(sure, func(o verify.Outcome) bool { return o.Cause == "replicas-reset" })
	}
	// Whether drains block each other depends on which pod is evicted first.
	sure = slices.DeleteFunc(sure, func(o verify.Outcome) bool { return o.Cause == "forced-drains" })
	l.Events = nil
	if len(sure) == 0 {
		return
	}
	l.mustFail = &sure[l.random.IntN(len(sure))]
	for _, step := range l.mustFail.Steps {
		verb, argument, _ := strings.Cut(step, "=")
		e := actor.Event{Verb: actor.Verb(verb), Value: argument, Workload: l.history.ID(cmp.Or(argument, "web"))}
		switch name, isNode := strings.CutPrefix(argument, spread.Hostname+"="); {
		case e.Verb == actor.SlowPods:
			continue
		case e.Verb == actor.Upgrade && argument != "":
			e.AtOnce = fixture.Decode[int](t, []byte(argument))
		case e.Verb == actor.Scale:
			e.Workload, e.Replicas = l.history.ID("web"), fixture.Decode[int](t, []byte(strings.TrimPrefix(argument, "web:")))
		case isNode:
			e.Key, e.Value = spread.Hostname, name
		default:
			e.Key = spread.Zone
		}
		l.Events = append(l.Events, e)
	}
}

func live(t *testing.T, cp *controlplane.ControlPlane, lives []*life) {
	awaitNodes(t, cp, "histories", len(controlplane.Get[corev1.NodeList](t, cp, nodes).Items))
	var plays []*play
	for _, l := range lives {
		plays = append(plays, l.play)
		l.lastSeen = "begun"
		for _, w := range l.history.Workloads {
			fixture.Must(cp.Do(t, http.MethodPost, l.collection(), fixture.Must(json.Marshal(w))(t)))(t)
		}
		// Without metrics, the autoscaler's controller only keeps the replicas within its bounds.
		if _, _, resets := l.history.StatedReplicas(); resets {
			path := "/apis/autoscaling/v1/namespaces/" + l.Name + "/horizontalpodautoscalers"
			fixture.Must(controlplane.Create(t, cp, path, l.history.Autoscaler))(t)
		}
	}
	for goesOn := true; goesOn; time.Sleep(150 * time.Millisecond) {
		byName, listed := map[string][]corev1.Pod{}, time.Now()
		for _, pod := range controlplane.Get[corev1.PodList](t, cp, "/api/v1/pods").Items {
			byName[pod.Namespace] = append(byName[pod.Namespace], pod)
		}
		provision(t, cp, plays)
		goesOn = false
		for _, l := range lives {
			if !l.isOver {
				l.pods, goesOn = byName[l.Name], true
				l.tick(t, cp, listed)
			}
		}
	}
}

func (l *life) event() actor.Event {
	if l.played == 0 {
		return actor.Event{}
	}
	return l.Events[l.played-1]
}

// tick acts on the pods as they were listed at some time, which on a busy machine may be long ago.
func (l *life) tick(t *testing.T, cp *controlplane.ControlPlane, listed time.Time) {
	const quiet, patience, longPatience = 2 * time.Second, 14 * time.Second, 50 * time.Second
	l.lookDuringEvent(t)
	isBusy := l.actAsSlowKubelet(t, cp)
	if l.evict(t, cp) {
		isBusy, l.lastDrained = true, time.Now()
	}
	isBusy = l.goOnUpgrading(t, cp) || isBusy
	isBusy = l.rejoin(t, cp) || isBusy
	isBusy = isBusy || slices.ContainsFunc(l.pods, func(pod corev1.Pod) bool { return !controlplane.IsDecided(pod) })
	if seen := string(l.outcome()); isBusy || seen != l.lastSeen {
		l.lastActed, l.lastSeen = time.Now(), seen
	}
	broken := l.brokenAtRest()
	wait := quiet
	if !l.isComplete() {
		wait = patience
	}
	for subject, isBroken := range broken {
		if isBroken && l.isGuaranteed(subject[0], verify.Check(subject[1])) {
			wait = longPatience // a controller may only be backing off
		}
	}
	if listed.Sub(l.lastActed) < wait || l.forceUpgrade(t, cp) {
		return
	}
	for subject, isBroken := range broken {
		l.note(t, subject, isBroken)
		// Nothing is promised after a stall.
		l.isOver = l.isOver || isBroken && (subject[1] == string(verify.RollsOut) || subject[1] == string(verify.Drains))
	}
	l.isOver = l.isOver || len(l.undrained) > 0 || l.played == len(l.Events)
	if !l.isOver {
		l.played++
		l.beginEvent(t, cp, l.event())
	}
}

func (l *life) beginEvent(t *testing.T, cp *controlplane.ControlPlane, e actor.Event) {
	l.lastSeen = "begun"
	switch e.Verb {
	case actor.Scale:
		l.replicas["web"] = e.Replicas
		l.begin(t, cp, e)
	case actor.Rollout, actor.Apply:
		l.revisions[e.Workload.Name] += "r"
		replicas := ""
		if stated, isStated, _ := l.history.StatedReplicas(); e.Verb == actor.Apply && isStated {
			replicas, l.replicas["web"] = fmt.Sprintf(`"replicas": %d, `, stated), l.verdicts[0].Replicas
		}
		const patch = `{"spec": {%s"template": {"metadata": {"annotations": {%q: %q}}}}}`
		cp.Patch(t, l.collection()+"/"+e.Workload.Name, fmt.Sprintf(patch, replicas, revisionAnnotation, l.revisions[e.Workload.Name]))
	case actor.DeletePods:
		path := "/api/v1/namespaces/" + l.Name + "/pods?labelSelector=" + story.Part + "%3D" + e.Workload.Name
		fixture.Must(cp.Do(t, http.MethodDelete, path, nil))(t)
	case actor.Upgrade:
		l.beginUpgrade(t, cp)
	case actor.Replace:
		l.deleteNode(t, cp, e.Value)
	default:
		l.begin(t, cp, e)
	}
}

// actAsSlowKubelet reports whether it has anything left to do.
func (l *life) actAsSlowKubelet(t *testing.T, cp *controlplane.ControlPlane) (isBusy bool) {
	for _, pod := range l.pods {
		if l.removed[pod.Spec.NodeName] { // the garbage collector would take a minute
			cp.ForceDelete(t, pod)
			isBusy = true
			continue
		}
		isDown, isStopping := l.down[pod.Spec.NodeName], pod.DeletionTimestamp != nil
		if pod.Spec.NodeName == "" || !isDown && !isStopping && controlplane.IsReady(pod) {
			continue
		}
		if isDown {
			isBusy = cp.ActAsKubelet(t, pod, true) || isBusy
			continue
		}
		task := fmt.Sprint(pod.UID, isStopping)
		if l.due[task].IsZero() {
			l.due[task] = time.Now().Add(l.delay(isStopping))
		}
		// A failure at some moment is sure only if no new pod is ready before it.
		isHeld := l.mustFail != nil && l.played == len(l.Events) && !isStopping && len(l.undrained) > 0 &&
			time.Since(l.due[task]) < time.Minute
		if time.Now().After(l.due[task]) && !isHeld {
			cp.ActAsKubelet(t, pod, false)
		}
		isBusy = true
	}
	return isBusy
}

func (l *life) delay(isStopping bool) time.Duration {
	if isStopping {
		return time.Duration(l.random.Int64N(int64(2 * time.Second)))
	}
	return time.Second + time.Duration(l.random.Int64N(int64(4*time.Second)))
}
