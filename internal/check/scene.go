package check

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/spread/sim"
)

// scenesOf replays a witness, and returns a scene after the deployment and one for each event.
func (s *scenario) scenesOf(g goal, witness Witness) []sim.Scene {
	by := explore.NewSeeded(0, witness.Choices)
	w := s.replay(nil, by)
	scenes := []sim.Scene{s.scene(g, w, nil)}
	for i, e := range witness.Events {
		isLast := i == len(witness.Events)-1
		if isLast && g.Name.IsLoss() {
			scenes = append(scenes, s.scene(g, w, &e))
			break
		}
		_ = w.Begin(e, by) // a witness names only nodes that are there
		if isLast && g.survivors != nil {
			scenes = append(scenes, s.worstScene(g, w, by))
			break
		}
		w.Settle(by)
		scenes = append(scenes, s.scene(g, w, nil))
	}
	return withFewNodes(scenes)
}

// scenes is [scenario.scenesOf] for a goal that the run breaks as it is now. Such a story has at most one event.
func (p *sharedRun) scenes(g goal) []sim.Scene {
	scenes := []sim.Scene{p.scene(g, p.deployed, nil)}
	if len(p.events) > 0 && g.Name.IsLoss() {
		scenes = append(scenes, p.scene(g, p.world, &p.events[0]))
	} else if len(p.events) > 0 {
		scenes = append(scenes, p.scene(g, p.world, nil))
	}
	return withFewNodes(scenes)
}

// worstScene lets a world come to rest, and returns the first moment with the fewest ready pods.
func (s *scenario) worstScene(g goal, w *actor.World, by explore.Chooser) sim.Scene {
	worst := s.scene(g, w, nil)
	fewest, _ := s.countPods(w, g.member)
	for fewest > 0 && w.Step(by) {
		if ready, _ := s.countPods(w, g.member); ready < fewest {
			worst, fewest = s.scene(g, w, nil), ready
		}
	}
	return worst
}

// scene returns the pods that a goal counts. outage, if set, has just happened, and no controller has seen it yet.
func (s *scenario) scene(g goal, w *actor.World, outage *actor.Event) (scene sim.Scene) {
	nodes := w.State.Nodes
	byIndex := make([]sim.SceneNode, nodes.Len())
	for _, index := range nodes.InZoneOrder() {
		node := nodes.At(index)
		byIndex[index] = sim.SceneNode{
			Name: node.Name, Zone: node.Labels[s.zoneKey],
			IsDown:     nodes.Is(index, model.Down) || outage != nil && isHitBy(node, *outage),
			IsCordoned: nodes.Is(index, model.Cordoned),
		}
	}
	members := []int{g.member}
	if g.survivors != nil {
		members = s.survivesWith[g.member]
	}
	for _, member := range members {
		scene.Pending += w.Status(member).Pending
		for _, pod := range w.State.Pods(member) {
			switch node := &byIndex[pod.Node]; {
			case node.IsDown:
				node.Lost++
			case pod.Phase == model.Ready:
				node.Ready++
			case pod.Phase == model.Terminating:
				node.Terminating++
			default:
				node.NotReady++
			}
		}
	}
	for _, index := range nodes.InZoneOrder() {
		scene.Nodes = append(scene.Nodes, byIndex[index])
	}
	return scene
}

func isHitBy(node *corev1.Node, outage actor.Event) bool {
	if outage.Key == corev1.LabelHostname && node.Name == outage.Value { // a node need not have a label for its name
		return true
	}
	value, hasLabel := node.Labels[outage.Key]
	return hasLabel && value == outage.Value
}

// withFewNodes keeps the same few nodes of each zone in all scenes, and gathers the zone's others in one entry.
func withFewNodes(scenes []sim.Scene) []sim.Scene {
	kept := nodesToKeep(scenes)
	for i, scene := range scenes {
		var few []sim.SceneNode
		rests := map[string]sim.SceneNode{}
		for _, node := range scene.Nodes {
			if kept[node.Name] {
				few = append(few, node)
				continue
			}
			rest, isKnown := rests[node.Zone]
			rests[node.Zone] = sim.SceneNode{
				Zone: node.Zone, Others: rest.Others + 1, IsDown: node.IsDown && (rest.IsDown || !isKnown),
				Ready: rest.Ready + node.Ready, NotReady: rest.NotReady + node.NotReady,
				Terminating: rest.Terminating + node.Terminating, Lost: rest.Lost + node.Lost,
			}
		}
		few = slices.AppendSeq(few, maps.Values(rests))
		slices.SortFunc(few, func(a, b sim.SceneNode) int {
			return cmp.Or(cmp.Compare(a.Zone, b.Zone), cmp.Compare(a.Others, b.Others), byName(a.Name, b.Name))
		})
		scenes[i].Nodes = few
	}
	return scenes
}

// nodesToKeep returns, for each zone, the nodes that matter most to a story. A small zone is kept whole.
func nodesToKeep(scenes []sim.Scene) map[string]bool {
	const smallZone, mostKept = 4, 6
	const hasPods, isTroubled = 1, 2
	weights := map[string]map[string]int{}
	for _, scene := range scenes {
		isZoneUp := map[string]bool{}
		for _, node := range scene.Nodes {
			isZoneUp[node.Zone] = isZoneUp[node.Zone] || !node.IsDown
		}
		for _, node := range scene.Nodes {
			if weights[node.Zone] == nil {
				weights[node.Zone] = map[string]int{}
			}
			weight := weights[node.Zone][node.Name]
			if node.Ready+node.NotReady+node.Terminating+node.Lost > 0 {
				weight |= hasPods
			}
			if node.IsCordoned || node.IsDown && isZoneUp[node.Zone] {
				weight |= isTroubled
			}
			weights[node.Zone][node.Name] = weight
		}
	}
	kept := map[string]bool{}
	for _, zone := range weights {
		names := slices.Collect(maps.Keys(zone))
		if len(names) > smallZone {
			names = slices.DeleteFunc(names, func(name string) bool { return zone[name] == 0 })
		}
		slices.SortFunc(names, func(a, b string) int { return cmp.Or(zone[b]-zone[a], byName(a, b)) })
		for _, name := range names[:min(len(names), mostKept)] {
			kept[name] = true
		}
	}
	return kept
}

// byName puts a2 before a10.
func byName(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }
