package lint

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/kube/nodelabel"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/pool"
	"github.com/topospread/topospread/internal/text/phrase"
)

// A survey sorts the given nodes into the domains of one constraint.
type survey struct {
	// keyExists says that some node has the key at all.
	keyExists bool
	// unlabelled names the nodes that the pods could use but for the missing key.
	unlabelled []string
	// domains holds each domain that is counted, with whether the pods can use one of its nodes.
	domains map[string]bool
	// closed lists the domains with no node that the pods can use. taint is the key of a taint that keeps them out.
	closed []string
	taint  string
}

// nodeSurvey returns the survey for the constraint, or nil if no nodes are given or its key is a placeholder.
func (c constraint) nodeSurvey() *survey {
	if len(c.env.Nodes) == 0 || phrase.IsPlaceholder(c.TopologyKey) {
		return nil
	}
	return c.cachedNodeSurvey()
}

// cachedNodeSurvey surveys the nodes once for all constraints with the same key, policies and demands on a node.
func (c constraint) cachedNodeSurvey() *survey {
	key := surveyKey{
		topologyKey:    c.TopologyKey,
		honorsAffinity: model.HonorsAffinity(c.TopologySpreadConstraint),
		honorsTaints:   model.HonorsTaints(c.TopologySpreadConstraint),
		nodeDemands:    c.nodeDemands(),
	}
	if c.env.surveys == nil {
		c.env.surveys = map[surveyKey]*survey{}
	}
	if c.env.surveys[key] == nil {
		c.env.surveys[key] = c.surveyNodes()
	}
	return c.env.surveys[key]
}

type surveyKey struct {
	topologyKey                  string
	honorsAffinity, honorsTaints bool
	nodeDemands                  string
}

// nodeDemands returns what the pods demand of a node, as a cache key. It is empty if the pods are not known.
func (s *Subject) nodeDemands() string {
	if s.demands == "" && s.pods != nil {
		s.demands = model.Demands(s.pods.Spec)
	}
	return s.demands
}

func (c constraint) surveyNodes() *survey {
	result := &survey{domains: map[string]bool{}}
	matcher := model.MatcherFor(&corev1.PodSpec{})
	judged := *c.TopologySpreadConstraint
	if c.pods != nil {
		matcher = model.MatcherFor(c.pods.Spec)
	} else {
		judged.NodeTaintsPolicy = nil // unknown pods may tolerate any taint
	}
	nodes := c.env.indexedNodes()
	counted := nodes.Census(&judged, matcher)
	result.keyExists = len(counted.Values) > 0
	for _, domain := range counted.Counted {
		result.domains[counted.Values[domain]] = counted.IsOpen[domain]
	}
	for i, domain := range counted.Domain {
		node := nodes.At(i)
		taint := matcher.UntoleratedTaint(node)
		switch {
		case domain == model.Absent && taint == nil && matcher.Selects(node):
			result.unlabelled = append(result.unlabelled, node.Name)
		case domain != model.Absent && counted.Counts[i] && !counted.IsOpen[domain]:
			result.taint = taint.Key
		}
	}
	isOpen := func(domain string) bool { return result.domains[domain] }
	result.closed = slices.DeleteFunc(slices.Sorted(maps.Keys(result.domains)), isOpen)
	return result
}

func (e *environment) indexedNodes() *model.Nodes {
	if e.nodes == nil {
		nodes := make([]*corev1.Node, len(e.Nodes))
		for i := range nodes {
			nodes[i] = &e.Nodes[i]
		}
		e.nodes = model.NewNodes(nodes)
	}
	return e.nodes
}

func (e *environment) isAutoscaled() bool {
	var nodePools []*pool.NodePool
	if e.related != nil {
		nodePools = e.related.NodePools
	}
	return pool.New(e.indexedNodes(), nodePools, e.Autoscaled) != nil
}

func firstFew(names []string) string { return phrase.Some(names, 3) }

func keyNotOnNodes(c constraint) *draft {
	nodes := c.nodeSurvey()
	switch {
	case nodes == nil:
		return nil
	case !c.keyIsOnANode():
		if keyTypo(c) != nil || keyMalformed(c) != nil {
			return nil
		}
		f := found(c.field("topologyKey"), "no node has the label %s, so %s; label the nodes",
			c.TopologyKey, c.missingKeyEffect())
		if standard := nodelabel.Named(c.TopologyKey); standard != "" {
			f.message += ", or write " + standard
		} else if near, ok := phrase.Nearest(c.TopologyKey, slices.Sorted(maps.Keys(c.env.Nodes[0].Labels))); ok {
			f.message += ", or did you mean " + near + "?"
		}
		return f
	case len(nodes.unlabelled) == 0, c.pods == nil: // unknown pods may never go to those nodes
		return nil
	case c.isHard():
		return found(c.field("topologyKey"), "the label is missing on %s, where these pods therefore never run; "+
			"label every node that they may use", firstFew(nodes.unlabelled))
	}
	return found(c.field("topologyKey"), "the label is missing on %s, where every soft constraint therefore scores 0; "+
		"label every node that these pods may use", firstFew(nodes.unlabelled))
}

func singleDomain(c constraint) *draft {
	nodes := c.nodeSurvey()
	if nodes == nil || len(nodes.domains) != 1 || c.MinDomains != nil && *c.MinDomains > 1 {
		return nil
	}
	only := slices.Collect(maps.Keys(nodes.domains))[0]
	return found(c.field("topologyKey"),
		"every node that counts is in %s, so the constraint is always met and nothing is spread; "+
			"add nodes elsewhere, or set minDomains so that an autoscaler does", only)
}

func tooFewDomains(c constraint) *draft {
	nodes := c.nodeSurvey()
	if nodes == nil || c.MinDomains == nil || !c.isHard() || c.env.isAutoscaled() {
		return nil
	}
	domains := len(nodes.domains)
	if domains == 0 || domains >= int(*c.MinDomains) {
		return nil
	}
	if c.pods != nil && !c.spreadsOwnPods() {
		return nil
	}
	return found(c.field("minDomains"),
		"the nodes form only %s, so no more than %s can run until there are %d; add nodes, or lower minDomains",
		phrase.Count(domains, "domain"), phrase.Count(domains*int(c.MaxSkew), "pod"), *c.MinDomains)
}

func taintedDomain(c constraint) *draft {
	nodes := c.nodeSurvey()
	if nodes == nil || !c.isHard() || !c.spreadsOwnPods() {
		return nil
	}
	closed := nodes.closed
	most := (len(nodes.domains) - len(closed)) * int(c.MaxSkew)
	if len(closed) == 0 || most == 0 {
		return nil
	}
	f := found(c.field("nodeTaintsPolicy"),
		"the pods cannot run in %s (taint %s), which still counts as an empty domain, "+
			"so no more than %s can run; set nodeTaintsPolicy: Honor",
		firstFew(closed), nodes.taint, phrase.Count(most, "pod"))
	if len(nodes.domains)-len(closed) > 1 {
		c.withHonorFix(f)
	} else {
		f.message += " if they may all run in one domain"
	}
	if c.hasAtMost(most) {
		return f.asNote()
	}
	return f
}
