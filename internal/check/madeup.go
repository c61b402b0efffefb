package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/model/scheduler"
)

const madeUpZones = 3

// A madeUpCluster is three zones with room enough for some workloads, and the labels that their pods select. It has no
// control-plane nodes, which managed clusters lack and a constraint on nodes would count.
type madeUpCluster struct {
	model.Layout
	// nodes follow from the layout.
	nodes *model.Nodes `fingerprint:"-"`
	// lacks names what the pods need to know of real nodes.
	lacks []string
	// isControlPlane says that the pods select the control plane, so that the nodes stand for its three.
	isControlPlane bool
	// namesZones says that the pods choose their zones by name.
	namesZones bool
}

func (c *Checker) makeUpCluster(members []*inventory.Deployed) *madeUpCluster {
	m := &madeUpCluster{}
	labels := map[string]string{}
	perZone, nodesTaken := 3, 0
	var demand model.Usage
	for _, w := range members {
		identity := model.Identity{Namespace: w.Namespace(), Labels: w.Labels}
		template := model.Template{Identity: identity, Spec: w.Spec}.Complete()
		c.addSelected(m, labels, template)
		if spreadsOnlyOverNodes(template, c.DomainKey) {
			// Else it would survive a zone only because the made-up ones are too small to hold it.
			perZone = max(perZone, min(w.MostReplicas(), scheduler.SamplesFrom/madeUpZones-1))
		}
		c.addGivenLabels(labels, template)
		if old := corev1.LabelFailureDomainBetaZone; prefersOldZoneLabel(template) {
			labels[old] = cmp.Or(labels[old], "{zone}")
		}
		if perNode := mostOnOneNode(template); perNode < unbounded {
			nodesTaken += (w.Peak() + perNode - 1) / perNode
		}
		m.namesZones = m.namesZones || slices.ContainsFunc(slices.Concat(nodeDemands(w.Spec)...),
			func(d corev1.NodeSelectorRequirement) bool { return d.Key == c.DomainKey || c.isZoneKey(d.Key) })
		demand.Add(&template.Usage, 2*int64(w.Peak())) // as many again may be Terminating
	}
	// Such pods still find nodes when a zone is down.
	perZone = min(max(perZone, (nodesTaken+madeUpZones-2)/(madeUpZones-1)), actor.MaxNodes/madeUpZones-1)
	isNamed := m.namesZones && strings.Contains(labels[c.DomainKey], ",")
	if c.DomainKey != corev1.LabelTopologyZone && c.DomainKey != corev1.LabelHostname && !isNamed {
		labels[c.DomainKey] = "{zone}"
	}

	runsOnWorkers := func(w *inventory.Deployed) bool { return !selectsControlPlane(w.Spec) }
	m.isControlPlane = !slices.ContainsFunc(members, runsOnWorkers)
	if m.isControlPlane {
		perZone = 1
	}
	m.Zones = slices.Repeat([]int{perZone}, madeUpZones)
	m.addWhatNodesCanHave(labels, sizesFor(demand))
	m.makeNodes("")
	return m
}

// addWhatNodesCanHave adds labels and sizes to the layout. It leaves out those that Kubernetes would refuse, such as a
// resource whose name has a space, so a pod that asks for one finds no node.
func (m *madeUpCluster) addWhatNodesCanHave(labels map[string]string, sizes []string) {
	isValid := func(trial model.Layout) bool {
		trial.Zones, trial.ControlPlane = []int{1, 1, 1}, 1 // the control plane has the longest names
		_, err := trial.Nodes()
		return err == nil
	}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if label := key + "=" + labels[key]; isValid(model.Layout{Labels: []string{label}}) {
			m.Labels = append(m.Labels, label)
		}
	}
	for _, size := range sizes {
		if isValid(model.Layout{Sizes: []string{size}}) {
			m.Sizes = append(m.Sizes, size)
		}
	}
}

// makeNodes makes the nodes of the layout. They lack the label with a key, if one is given.
func (m *madeUpCluster) makeNodes(withoutLabel string) {
	nodes, _ := m.Nodes() // its labels and sizes have been tried
	pointers := make([]*corev1.Node, len(nodes))
	for i := range nodes {
		delete(nodes[i].Labels, withoutLabel)
		pointers[i] = &nodes[i]
	}
	m.nodes = model.NewNodes(pointers)
}

// resized returns the made-up cluster with the workers of a need, and so many control-plane nodes.
func (s *scenario) resized(n Needs, controlPlane int) *madeUpCluster {
	m := &madeUpCluster{Layout: s.madeUp.Layout}
	m.Zones, m.ControlPlane = slices.Repeat([]int{n.NodesPerZone}, max(n.Zones, 1)), controlPlane
	if n.Zones == 0 {
		m.makeNodes(s.zoneKey)
	} else {
		m.makeNodes("")
	}
	return m
}

// spreadsOnlyOverNodes reports whether the pods have a stronger rule for nodes than for zones.
func spreadsOnlyOverNodes(t *model.Template, domainKey string) bool {
	const soft, hard = 1, 2
	strength := map[string]int{}
	add := func(key string, isHard bool) {
		strength[key] = max(strength[key], map[bool]int{false: soft, true: hard}[isHard])
	}
	if len(t.Ports) > 0 {
		add(corev1.LabelHostname, true)
	}
	for _, c := range t.Spec.TopologySpreadConstraints {
		add(c.TopologyKey, c.WhenUnsatisfiable == corev1.DoNotSchedule)
	}
	for _, term := range t.Terms {
		if term.IsAnti {
			add(term.TopologyKey, term.Weight == 0)
		}
	}
	return strength[corev1.LabelHostname] > strength[domainKey]
}

// prefersOldZoneLabel reports whether a soft rule has the deprecated key. Cloud providers still set that label.
func prefersOldZoneLabel(t *model.Template) bool {
	const key = corev1.LabelFailureDomainBetaZone
	isSoft := func(c corev1.TopologySpreadConstraint) bool {
		return c.TopologyKey == key && c.WhenUnsatisfiable == corev1.ScheduleAnyway
	}
	return slices.ContainsFunc(t.Spec.TopologySpreadConstraints, isSoft) ||
		slices.ContainsFunc(t.Terms, func(term model.Term) bool { return term.TopologyKey == key && term.Weight > 0 })
}

// mostOnOneNode returns how many pods the hard rules let onto a node while another node has none.
func mostOnOneNode(t *model.Template) int {
	repelsOwnNode := func(term model.Term) bool {
		return term.IsAnti && term.Weight == 0 && term.TopologyKey == corev1.LabelHostname
	}
	if len(t.Ports) > 0 || slices.ContainsFunc(t.Terms, repelsOwnNode) {
		return 1
	}
	for _, c := range t.Spec.TopologySpreadConstraints {
		if c.TopologyKey == corev1.LabelHostname && c.WhenUnsatisfiable == corev1.DoNotSchedule {
			return max(int(c.MaxSkew), 1)
		}
	}
	return unbounded
}

// sizesFor returns the sizes that a made-up node needs beyond the usual ones, as RESOURCE=AMOUNT.
func sizesFor(demand model.Usage) (sizes []string) {
	wanted := map[corev1.ResourceName]int64{
		corev1.ResourceCPU:    (demand.CPU + 999) / 1000,
		corev1.ResourceMemory: demand.Memory,
		corev1.ResourcePods:   demand.Pods,
	}
	maps.Copy(wanted, demand.Others)
	usual := model.UsualSize()
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if size := usual[name]; wanted[name] > size.Value() {
			sizes = append(sizes, fmt.Sprint(name, "=", wanted[name]))
		}
	}
	return sizes
}

// lacksFor returns what a member's pods need to know that made-up nodes, or NodePools alone, cannot tell.
func (s *scenario) lacksFor(index int) []string {
	if s.checker.HasNodes() {
		return nil
	}
	var lacks []string
	if s.madeUp != nil {
		lacks = slices.Clone(s.madeUp.lacks)
	}
	template := s.start.Template(index)
	for _, nodePool := range s.checker.Inventory.NodePools {
		if s.madeUp != nil && nodePool.IsStaticFor(template.Matcher) {
			lacks = append(lacks, "the nodes of the static NodePool "+nodePool.Name)
		}
	}
	for _, key := range s.missingLabels(index) {
		lacks = append(lacks, "the nodes' values of "+key)
	}
	for _, term := range template.Terms {
		isMet := false
		for other := range s.members {
			isMet = isMet || term.Matches(&s.start.Template(other).Identity)
		}
		if !isMet && !term.IsAnti && term.Weight == 0 {
			lacks = append(lacks, "the pods that its required affinity names")
		}
	}
	if s.madeUp != nil && slices.ContainsFunc(template.Claims(0), (*model.Claim).NamesNodes) {
		lacks = append(lacks, "the nodes that its volumes are on")
	}
	return lacks
}
