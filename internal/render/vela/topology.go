package vela

import (
	"cmp"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/manifest"
)

// LocalCluster is KubeVela's name for the cluster that the Application itself is applied to.
const LocalCluster = "local"

// clusterLabel, on an object, names the cluster that it goes to whatever the workflow says.
const clusterLabel = "app.oam.dev/cluster"

// A destination is where a workflow step sends components.
type destination struct {
	// cluster is a cluster's name, or a selector such as region=eu that stands for all the clusters that it selects.
	cluster    string
	isSelector bool
	// namespace, if set, replaces that of every object.
	namespace string
}

// everyCluster is the destination of an empty selector.
var everyCluster = destination{cluster: "*", isSelector: true}

// namedCluster returns a destination in the cluster of that name, or in the local one for "".
func namedCluster(name, namespace string) destination {
	return destination{cluster: cmp.Or(name, LocalCluster), namespace: namespace}
}

func selectedClusters(labels *manifest.Node, namespace string) destination {
	var pairs []string
	for _, label := range labels.Entries() {
		pairs = append(pairs, label.Key.Text+"="+label.Value.Scalar())
	}
	slices.Sort(pairs)
	selector := cmp.Or(strings.Join(pairs, ","), everyCluster.cluster)
	return destination{cluster: selector, isSelector: true, namespace: namespace}
}

// destinationsOf reads the properties of a topology policy. It follows pkg/policy/topology.go.
func destinationsOf(topology *manifest.Node) (destinations []destination) {
	namespace := topology.Get("namespace").Scalar()
	if clusters := topology.Get("clusters"); clusters.Is(manifest.List) {
		for _, name := range scalars(clusters) {
			destinations = append(destinations, namedCluster(name, namespace))
		}
		return destinations
	}
	for _, field := range []string{"clusterLabelSelector", "clusterSelector"} {
		if labels := topology.Get(field); labels.Is(manifest.Map) {
			return []destination{selectedClusters(labels, namespace)}
		}
	}
	return []destination{namedCluster(LocalCluster, namespace)}
}

// destinationOfEnvironment reads the placement of an environment in an env-binding policy.
func destinationOfEnvironment(placement *manifest.Node) destination {
	namespace := placement.Get("namespaceSelector", "name").Scalar()
	name, labels := placement.Get("clusterSelector", "name").Scalar(), placement.Get("clusterSelector", "labels")
	if name == "" && len(labels.Entries()) > 0 {
		return selectedClusters(labels, namespace)
	}
	return namedCluster(name, namespace)
}
