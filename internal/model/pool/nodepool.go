package pool

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/model"
)

// Group is the API group of Karpenter's NodePools.
const Group = "karpenter.sh"

const (
	nodePoolLabel     = Group + "/nodepool"
	capacityTypeLabel = Group + "/capacity-type"
)

// DoNotDisruptAnnotation on a pod keeps Karpenter from evicting it.
const DoNotDisruptAnnotation = Group + "/do-not-disrupt"

// RefusesDisruption reports whether a pod's annotations keep Karpenter from evicting it for as long as it runs.
// It follows IsEvictable in pkg/utils/pod/scheduling.go of kubernetes-sigs/karpenter.
func RefusesDisruption(annotations map[string]string) bool {
	return annotations[DoNotDisruptAnnotation] == "true"
}

// A NodePool whose NodeClass is of autoModeGroup belongs to EKS Auto Mode, which gives every node the autoModeLabel.
const (
	autoModeGroup = "eks.amazonaws.com"
	autoModeLabel = autoModeGroup + "/compute-type"
)

// A NodePool is Karpenter's, as far as it says which nodes there can be.
type NodePool struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Template struct {
			Metadata struct {
				Labels map[string]string `json:"labels"`
			} `json:"metadata"`
			Spec struct {
				Requirements []corev1.NodeSelectorRequirement `json:"requirements"`
				Taints       []corev1.Taint                   `json:"taints"`
				NodeClassRef struct {
					Group string `json:"group"`
				} `json:"nodeClassRef"`
				TerminationGracePeriod string `json:"terminationGracePeriod"`
			} `json:"spec"`
		} `json:"template"`
		Limits   corev1.ResourceList `json:"limits"`
		Replicas *int64              `json:"replicas"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

// Launches reports whether Karpenter adds nodes of the pool for pods that wait.
func (np *NodePool) Launches() bool {
	isUnready := func(c metav1.Condition) bool { return c.Type == "Ready" && c.Status != metav1.ConditionTrue }
	return np.Spec.Replicas == nil && np.DeletionTimestamp == nil &&
		!slices.ContainsFunc(np.Status.Conditions, isUnready)
}

// IsStaticFor reports whether the pool keeps a fixed number of nodes, whose taints some pods tolerate.
func (np *NodePool) IsStaticFor(pods model.Matcher) bool {
	node := &corev1.Node{Spec: corev1.NodeSpec{Taints: np.Spec.Template.Spec.Taints}}
	return np.Spec.Replicas != nil && pods.UntoleratedTaint(node) == nil
}

// pool is nil for one that keeps a fixed number of nodes.
func (np *NodePool) pool() *model.Pool {
	if np.Spec.Replicas != nil {
		return nil
	}
	own := np.requirements()
	least, _ := own.sizes()
	return &model.Pool{
		Name: np.Name, IsKarpenters: true, FitsNodesToPods: true, Limits: np.Spec.Limits, Least: least,
		DrainDeadline: np.Spec.Template.Spec.TerminationGracePeriod,
		IsAllSpot:     !own.allow(capacityTypeLabel, "on-demand") && !own.allow(capacityTypeLabel, "reserved"),
	}
}

func (np *NodePool) requirements() requirements {
	template := &np.Spec.Template
	implied := map[string]string{nodePoolLabel: np.Name}
	if template.Spec.NodeClassRef.Group == autoModeGroup {
		implied[autoModeLabel] = "auto"
	}
	all := slices.Concat(template.Spec.Requirements, equalities(template.Metadata.Labels), equalities(implied))
	return all.withStandardKeys()
}

// mostPerDemand bounds the kinds of node that one pool offers one workload.
const mostPerDemand = 64

// nodes returns for each demand a node in each of its domains, with the other labels as its pods want them
// wherever the pool allows that.
func (np *NodePool) nodes(demands []Demand, known survey) (nodes []*corev1.Node) {
	own, size := np.requirements(), anySize(demands)
	_, most := own.sizes()
	maps.Copy(size, most)
	for _, d := range demands {
		keys := []string{corev1.LabelTopologyZone}
		for _, key := range d.Keys {
			keys = append(keys, standardKey(key))
		}
		for _, written := range writtenTermsOf(d.Spec) {
			wanted := written.withStandardKeys()
			labelSets := []map[string]string{known.otherLabels(own, wanted, keys)}
			for i, key := range keys {
				if key != corev1.LabelHostname && !known.followsZone(key) && !slices.Contains(keys[:i], key) {
					labelSets = withEach(labelSets, key, known.values(own, wanted, key))
				}
			}
			for _, labels := range labelSets {
				known.addZonal(labels, slices.Concat(d.VolumeKeys, d.Keys))
				addOtherNames(labels, slices.Concat(written.keys(), d.Keys))
				if own.allowPlace(labels) {
					node := &corev1.Node{Status: corev1.NodeStatus{Allocatable: size}}
					node.Labels, node.Spec.Taints = labels, np.Spec.Template.Spec.Taints
					nodes = append(nodes, node)
				}
			}
		}
	}
	return nodes
}

// addOtherNames gives each of some keys that is another name for a standard label the value of that label.
func addOtherNames(labels map[string]string, keys []string) {
	for _, key := range keys {
		if value, has := labels[standardKey(key)]; has && labels[key] == "" {
			labels[key] = value
		}
	}
}

// withEach returns a copy of each set of labels for each value of a key.
func withEach(labelSets []map[string]string, key string, values []string) (all []map[string]string) {
	if len(values) == 0 {
		return labelSets
	}
	for _, labels := range labelSets {
		for _, value := range values {
			all = append(all, maps.Clone(labels))
			all[len(all)-1][key] = value
		}
	}
	return all[:min(len(all), mostPerDemand)]
}

// IsOfInstance reports whether the cloud gives every node a label, whether its pool names that or not.
func IsOfInstance(key string) bool {
	domain, _, _ := strings.Cut(key, "/")
	return strings.HasPrefix(domain, "karpenter.") || strings.HasPrefix(domain, "topology.") ||
		domain == "eks.amazonaws.com" && strings.Contains(key, "/instance-") ||
		slices.Contains([]string{corev1.LabelOSStable, corev1.LabelArchStable, corev1.LabelInstanceTypeStable}, key)
}
