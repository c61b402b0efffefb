package conformance

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/conformance/controlplane"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/testkit/story"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/verify"
)

func isServing(pod corev1.Pod) bool { return controlplane.IsReady(pod) && pod.DeletionTimestamp == nil }

func (l *life) isGuaranteed(name string, check verify.Check) bool {
	w := l.verdicts[slices.IndexFunc(l.verdicts, func(w verify.Workload) bool { return w.Name == name })]
	o, _ := w.Outcome(check)
	return o.Verdict == verify.Guaranteed
}

// note counts one look at a check of a workload.
func (l *life) note(t *testing.T, subject [2]string, isBroken bool) {
	if !isBroken {
		l.kept[subject]++
		return
	}
	l.broken[subject]++
	if l.broken[subject] == 1 && l.isGuaranteed(subject[0], verify.Check(subject[1])) {
		t.Errorf("%s after %v: %v is guaranteed, but Kubernetes gave %q", l.Name, l.Events[:l.played], subject, l.outcome())
	}
}

// service counts the ready pods that a workload survives with, by a label of their nodes, and says how many it needs.
func (l *life) service(w verify.Workload, key string) (byDomain map[string]int, ready, needed int) {
	byDomain = map[string]int{}
	for _, pod := range l.pods {
		if isServing(pod) && (l.history.AreOneService || pod.Labels[story.Part] == w.Name) {
			node := slices.IndexFunc(l.Nodes, func(node corev1.Node) bool { return node.Name == pod.Spec.NodeName })
			byDomain[l.Nodes[node].Labels[key]]++
			ready++
		}
	}
	return byDomain, ready, story.Needed(w.MinAvailable, l.replicas[w.Name])
}

func (l *life) lookDuringEvent(t *testing.T) {
	for _, w := range l.verdicts {
		_, ready, needed := l.service(w, spread.Zone)
		switch e := l.event(); {
		case e.Verb == actor.Upgrade && !l.keptAnEmptyNode:
			l.note(t, [2]string{w.Name, string(verify.SurvivesUpgrade)}, ready < needed)
		case e.IsRollout() && e.Workload.Name == w.Name:
			l.note(t, [2]string{w.Name, string(verify.SurvivesRollout)}, ready < needed)
		}
	}
}

// runsAll reports whether a workload has all its replicas ready, and up to date.
func (l *life) runsAll(name string) bool {
	current := 0
	for _, pod := range l.pods {
		if pod.Labels[story.Part] != name || pod.DeletionTimestamp != nil {
			continue
		}
		if !isServing(pod) || pod.Annotations[revisionAnnotation] != l.revisions[name] {
			return false
		}
		current++
	}
	return current == l.replicas[name]
}

func (l *life) isComplete() bool {
	return len(l.evicting)+len(l.undrained) == 0 && !slices.ContainsFunc(l.verdicts, func(w verify.Workload) bool { return !l.runsAll(w.Name) })
}

// brokenAtRest says, of the checks that the end of the event is about, which would be broken if this were it.
func (l *life) brokenAtRest() map[[2]string]bool {
	broken, e := map[[2]string]bool{}, l.event()
	for _, w := range l.verdicts {
		set := func(check verify.Check, isBroken bool) { broken[[2]string{w.Name, string(check)}] = isBroken }
		switch {
		case e.Verb == actor.Drain:
			set(verify.Drains, slices.ContainsFunc(l.pods, func(pod corev1.Pod) bool {
				return pod.Labels[story.Part] == w.Name && pod.Spec.NodeName == e.Value
			}))
		case e.Verb == actor.Outage:
			set(verify.Recovers, !l.runsAll(w.Name))
		case len(l.undrained) > 0 && e.AtOnce < 2:
			set(verify.Drains, slices.ContainsFunc(l.evicting, func(pod corev1.Pod) bool { return pod.Labels[story.Part] == w.Name }))
		case len(l.undrained) > 0, e.Verb == actor.Replace:
		case e.IsRollout() && !l.runsAll(e.Workload.Name):
			broken[[2]string{e.Workload.Name, string(verify.RollsOut)}] = true
		default:
			if e.IsRollout() && e.Workload.Name == w.Name {
				set(verify.RollsOut, false)
			}
			set(verify.Schedules, !l.runsAll(w.Name))
			byNode, _, needed := l.service(w, spread.Hostname)
			byZone, _, _ := l.service(w, spread.Zone)
			set(verify.SurvivesNode, story.Survivors(byNode) < needed)
			set(verify.SurvivesZone, story.Survivors(byZone) < needed)
		}
	}
	return broken
}
