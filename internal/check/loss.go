package check

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread/diag"
)

// This file has what the checks about the loss of a node and of a zone share.

const lossDoc = "At the moment that it fails, fewer ready pods are left than --min-available. " +
	"It is a warning for one replica, or where it needs a rare history, such as a scale-down."

// survivorsOfLoss returns how many ready pods are outside the fullest domain of a key.
func (s *scenario) survivorsOfLoss(w *actor.World, member int, key string) int {
	ready, _ := s.countPods(w, member)
	byDomain := s.readyOn(w, member, key)
	return ready - byDomain[fullestDomain(byDomain)]
}

// readyOn counts by the domains of a key the ready pods of a member, and of the workloads that it survives with.
func (s *scenario) readyOn(w *actor.World, member int, key string) map[string]int {
	counts := w.ReadyOn(member, key)
	for _, other := range s.survivesWith[member] {
		if other == member {
			continue
		}
		for domain, pods := range w.ReadyOn(other, key) {
			counts[domain] += pods
		}
	}
	return counts
}

func fullestDomain(counts map[string]int) (fullestDomain string) {
	for domain, pods := range counts {
		if most := counts[fullestDomain]; pods > most || pods == most && domain < fullestDomain {
			fullestDomain = domain
		}
	}
	return fullestDomain
}

// worstLoss returns the outage of the domain of a key that has the most ready pods.
func (s *scenario) worstLoss(w *actor.World, member int, key string) actor.Event {
	outage := actor.Event{Verb: actor.Outage, Key: key}
	if key == model.EachNode {
		outage.Key = corev1.LabelHostname
	}
	outage.Value = cmp.Or(fullestDomain(s.readyOn(w, member, key)), w.State.Nodes.Topology(key).Values[0])
	if !w.CanHappen(outage) && len(s.zones()) > 0 { // no pod is ready, and there may be no node
		return actor.Event{Verb: actor.Outage, Key: s.zoneKey, Value: s.zones()[0]}
	}
	return outage
}

var zoneWithoutNode = rating{
	Grade: FailsOrdinarily, Severity: diag.Warning, Mitigation: ZoneWithoutNode, isWorstPossible: true,
}

func lossReason(f *Failure) string {
	place := words.Place(f.Events[len(f.Events)-1])
	switch {
	case f.Before == 0:
		return noneReady
	case f.Replicas == 1 && f.Needed == 1:
		return "it has one replica, which goes with its " + strings.Fields(place)[0] + "; " +
			f.unlessOnOneClaim("run two or more")
	case f.Left == 0:
		return fmt.Sprintf("losing %s takes every ready pod", place)
	}
	return fmt.Sprintf("losing %s leaves %d of %d pods ready, and %d must be", place, f.Left, f.Replicas, f.Needed)
}

func lossTrouble(w *inventory.Deployed, f *Failure) words.Trouble {
	return survivalTrouble(w, f, words.NotSpread)
}

// afterLoss proves how many pods are left after the loss of one domain of a key: all but the most that the domain can
// hold. With 6 replicas of which a zone holds at most 2, the floor is 4.
func (p *prover) afterLoss(member int, key string) floor {
	placed := anyTime
	switch {
	case !p.schedules(member): // a pod that was Pending could be placed in any event
	case p.fits(member, func(c *capacity) bool { return c.keepsZones }):
		placed = whenDeployed
	case p.members[member].Kind == workload.StatefulSet:
		placed = notInOutages
	}
	lost := 0
	for _, rules := range p.placementRules[member] {
		lost = max(lost, rules.mostLost(key, placed))
	}
	running, elsewhere := p.surelyRunning(member, key)
	return func(replicas int) int { return max(min(replicas-lost, max(running-lost, elsewhere)), 0) }
}
