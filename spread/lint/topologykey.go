package lint

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	k8svalidation "k8s.io/apimachinery/pkg/util/validation"

	"github.com/topospread/topospread/internal/kube/nodelabel"
	"github.com/topospread/topospread/internal/text/phrase"
)

// missingKeyEffect says what happens where no node has the constraint's key.
func (c constraint) missingKeyEffect() string {
	if c.isHard() {
		return "every pod stays Pending"
	}
	return "nothing is spread, not even by the other soft constraints"
}

func (c constraint) keyIsOnANode() bool {
	nodes := c.nodeSurvey()
	return nodes != nil && nodes.keyExists
}

func hasLabel(node *corev1.Node, key string) bool {
	_, has := node.Labels[key]
	return has
}

// certainKey returns the standard key for a deprecated key, or for one that differs from it in case alone.
// Any other key is returned as it is, since what was meant is a guess.
func certainKey(key string) string {
	if meant := nodelabel.Meant(key); strings.EqualFold(key, meant) {
		return meant
	}
	return cmp.Or(nodelabel.Successor(key), key)
}

// withKeyFix gives a finding the fix of writing the certain key, unless that would make a duplicate.
func (c constraint) withKeyFix(f *draft) *draft {
	key := certainKey(c.TopologyKey)
	for i, other := range c.Constraints {
		takesKey := other.TopologyKey == key || i < c.position && certainKey(other.TopologyKey) == key
		if takesKey && other.WhenUnsatisfiable == c.WhenUnsatisfiable {
			return f
		}
	}
	if key == c.TopologyKey {
		return f
	}
	return withSetFix(f, c.field("topologyKey"), key)
}

func keyDeprecated(c constraint) *draft {
	current := nodelabel.Successor(c.TopologyKey)
	if current == "" {
		return nil
	}
	f := found(c.field("topologyKey"), "%s is deprecated, and on nodes without it %s; write %s",
		c.TopologyKey, c.missingKeyEffect(), current)
	hasOnlyOld := func(n corev1.Node) bool { return hasLabel(&n, c.TopologyKey) && !hasLabel(&n, current) }
	if c.keyIsOnANode() && slices.ContainsFunc(c.env.Nodes, hasOnlyOld) {
		f.message += " once the nodes have it"
		return f
	}
	return c.withKeyFix(f)
}

func keyTypo(c constraint) *draft {
	meant := nodelabel.Meant(c.TopologyKey)
	named := nodelabel.Named(c.TopologyKey)
	switch {
	case meant == "" && named == "", c.keyIsOnANode():
		return nil
	case meant != "":
		f := found(c.field("topologyKey"), "Kubernetes gives no node the label %s, so %s; did you mean %s?",
			phrase.Quote(c.TopologyKey), c.missingKeyEffect(), meant)
		return c.withKeyFix(f)
	case len(c.env.Nodes) == 0:
		return found(c.field("topologyKey"),
			"%s works only if you label the nodes with it yourself; the standard label is %s",
			phrase.Quote(c.TopologyKey), named).asNote()
	}
	return nil
}

func keyMalformed(c constraint) *draft {
	isWellFormed := len(k8svalidation.IsQualifiedName(c.TopologyKey)) == 0
	if isWellFormed || nodelabel.Meant(c.TopologyKey) != "" || phrase.IsPlaceholder(c.TopologyKey) {
		return nil
	}
	return found(c.field("topologyKey"), "%s cannot be the key of a node's label, so %s; write one such as %s",
		phrase.Quote(c.TopologyKey), c.missingKeyEffect(), corev1.LabelTopologyZone)
}
