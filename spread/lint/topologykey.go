package lint

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	k8svalidation "k8s.io/apimachinery/pkg/util/validation"

	"github.com/topospread/topospread/internal/phrase"
)

var (
	deprecatedKeys = map[string]string{
		corev1.LabelFailureDomainBetaZone:   corev1.LabelTopologyZone,
		corev1.LabelFailureDomainBetaRegion: corev1.LabelTopologyRegion,
		corev1.LabelInstanceType:            corev1.LabelInstanceTypeStable,
		"beta.kubernetes.io/arch":           corev1.LabelArchStable,
		"beta.kubernetes.io/os":             corev1.LabelOSStable,
	}
	// wellKnownKeys is indexed by what people write after the slash.
	wellKnownKeys = map[string]string{
		"zone": corev1.LabelTopologyZone, "region": corev1.LabelTopologyRegion,
		"hostname": corev1.LabelHostname, "host": corev1.LabelHostname, "node": corev1.LabelHostname,
	}
	wellKnownNames = []string{"zone", "region", "hostname", "host", "node"}
	// Under these prefixes only Kubernetes names labels, so one that it does not know is a slip.
	reservedPrefixes = []string{
		"topology.kubernetes.io", "kubernetes.io", "topology.k8s.io", "k8s.io", "node.kubernetes.io",
		"failure-domain.kubernetes.io", "failure-domain.beta.kubernetes.io", "beta.kubernetes.io",
	}
)

// missingKeyEffect says what happens where no node has the constraint's key.
func (c constraint) missingKeyEffect() string {
	if c.isHard() {
		return "every pod stays Pending"
	}
	return "nothing is spread, not even by the other soft constraints"
}

func (c constraint) keyIsOnANode() bool {
	nodes := c.census()
	return nodes != nil && nodes.keyExists
}

func hasLabel(node *corev1.Node, key string) bool {
	_, has := node.Labels[key]
	return has
}

func (c constraint) replacingKey(f *draft, key string) *draft {
	if slices.ContainsFunc(c.Constraints, func(o corev1.TopologySpreadConstraint) bool {
		return o.TopologyKey == key && o.WhenUnsatisfiable == c.WhenUnsatisfiable
	}) {
		return f // that would be a duplicate
	}
	return setting(f, c.field("topologyKey"), key)
}

func keyDeprecated(c constraint) *draft {
	current, deprecated := deprecatedKeys[c.TopologyKey]
	if !deprecated {
		return nil
	}
	f := found(c.field("topologyKey"), "%s is deprecated, and on nodes without it %s; write %s", c.TopologyKey, c.missingKeyEffect(), current)
	if c.keyIsOnANode() && slices.ContainsFunc(c.world.Nodes, func(n corev1.Node) bool { return hasLabel(&n, c.TopologyKey) && !hasLabel(&n, current) }) {
		f.message += " once the nodes have it"
		return f
	}
	return c.replacingKey(f, current)
}

// meantKey returns the well-known key that key is a slip for.
func meantKey(key string) (string, bool) {
	if _, deprecated := deprecatedKeys[key]; deprecated || key == corev1.LabelTopologyZone || key == corev1.LabelHostname || key == corev1.LabelTopologyRegion {
		return "", false
	}
	cut := strings.LastIndexAny(key, "/.")
	if cut < 0 {
		return "", false
	}
	name, isKnown := phrase.Nearest(key[cut+1:], wellKnownNames)
	_, isReserved := phrase.Nearest(key[:cut], reservedPrefixes)
	// A vendor's prefix, such as topology.gke.io, is only a few letters from a reserved one.
	isReserved = isReserved && (slices.Contains(reservedPrefixes, strings.ToLower(key[:cut])) || strings.Contains(strings.ToLower(key), "kub") && strings.Contains(key, "te"))
	return wellKnownKeys[name], isKnown && isReserved
}

func keyTypo(c constraint) *draft {
	meant, isSlip := meantKey(c.TopologyKey)
	switch bare, isBare := wellKnownKeys[strings.ToLower(c.TopologyKey)]; {
	case !isSlip && !isBare, c.keyIsOnANode():
		return nil
	case isSlip:
		return c.replacingKey(found(c.field("topologyKey"), "Kubernetes gives no node the label %s, so %s; did you mean %s?",
			phrase.Quote(c.TopologyKey), c.missingKeyEffect(), meant), meant)
	case len(c.world.Nodes) == 0:
		return found(c.field("topologyKey"), "%s works only if you label the nodes with it yourself; the standard label is %s", phrase.Quote(c.TopologyKey), bare).asNote()
	}
	return nil
}

func keyMalformed(c constraint) *draft {
	if _, isSlip := meantKey(c.TopologyKey); isSlip || phrase.IsPlaceholder(c.TopologyKey) || len(k8svalidation.IsQualifiedName(c.TopologyKey)) == 0 {
		return nil
	}
	return found(c.field("topologyKey"), "%s cannot be the key of a node's label, so %s; write one such as %s",
		phrase.Quote(c.TopologyKey), c.missingKeyEffect(), corev1.LabelTopologyZone)
}
