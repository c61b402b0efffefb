package run

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/spread/sim"
)

// readCluster reads or makes up the cluster, which has no nodes if the facts name none.
// It also returns the objects of a dump that are neither nodes nor pods.
func readCluster(r *source.Reader, f config.Facts) (sim.Cluster, []runtime.Object, error) {
	switch {
	case f.Nodes != "" && f.Zones != nil:
		return sim.Cluster{}, nil, errNoCluster
	case len(f.NodeSizes) > 0 && f.Zones == nil:
		return sim.Cluster{}, nil, errors.New("--node-size is for the nodes of --zones")
	case f.ControlPlane < 0, f.ControlPlane > sim.MaxNodes, f.ControlPlane > 0 && f.Zones == nil:
		return sim.Cluster{}, nil, errors.New("--control-plane is a number of nodes to add to those of --zones")
	}
	dump, err := r.ReadDump(f.Nodes, true)
	if f.Zones != nil {
		dump.Nodes, err = madeUpNodes(model.Layout{
			Zones: f.Zones, ControlPlane: f.ControlPlane, Labels: f.NodeLabels, Sizes: f.NodeSizes,
		})
	}
	if err != nil {
		return sim.Cluster{}, nil, err
	}
	profiles, err := r.ReadProfiles(f.Defaults)
	c := sim.Cluster{Nodes: dump.Nodes, Pods: dump.Pods, Defaults: profiles.Defaults, Plugins: map[string]sim.Plugins{}}
	c.Autoscaled = f.Autoscaled
	for name, plugins := range profiles.Plugins {
		c.Plugins[name] = sim.Plugins(plugins)
	}
	return c, dump.Related, err
}

var errNoCluster = errors.New("describe the cluster with either --nodes FILE or --zones, such as --zones 3,1,1")

func madeUpNodes(layout model.Layout) ([]corev1.Node, error) {
	total := 0
	for _, size := range layout.Zones {
		total += min(size, sim.MaxNodes+1)
	}
	switch {
	case slices.Min(layout.Zones) < 0, total == 0:
		return nil, errors.New("--zones: there are no nodes; give a count of 0 or more for each zone, such as 3,1,1")
	case total > sim.MaxNodes:
		return nil, fmt.Errorf("--zones: that is more than the limit of %d nodes for a simulation", sim.MaxNodes)
	}
	return layout.Nodes()
}
