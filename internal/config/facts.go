package config

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/spread/lint"
	"github.com/topospread/topospread/spread/sim"
)

// LintOptions reads the files that the facts name.
func (f Facts) LintOptions(r *source.Reader) (lint.Options, error) {
	dump, err := r.ReadDump(f.Nodes, false)
	if err != nil {
		return lint.Options{}, err
	}
	defaults, err := r.ReadDefaults(f.Defaults)
	return lint.Options{KubeVersion: f.KubeVersion, Nodes: dump.Nodes, Defaults: defaults}, err
}

// Cluster reads or makes up the cluster. It also returns the objects of a dump that are neither nodes nor pods.
func (f Facts) Cluster(r *source.Reader) (sim.Cluster, []runtime.Object, error) {
	if (f.Nodes == "") == (f.Zones == nil) {
		return sim.Cluster{}, nil, errors.New("describe the cluster with either --nodes FILE or --zones, such as --zones 3,1,1")
	}
	dump, err := r.ReadDump(f.Nodes, true)
	if f.Zones != nil {
		dump.Nodes, err = madeUpNodes(f.Zones)
	}
	if err != nil {
		return sim.Cluster{}, nil, err
	}
	defaults, err := r.ReadDefaults(f.Defaults)
	return sim.Cluster{Nodes: dump.Nodes, Pods: dump.Pods, Defaults: defaults}, dump.Related, err
}

func madeUpNodes(zones []int) ([]corev1.Node, error) {
	total := 0
	for _, size := range zones {
		total += min(size, sim.MaxNodes+1)
	}
	switch {
	case slices.Min(zones) < 0, total == 0:
		return nil, errors.New("--zones: there are no nodes; give a count of 0 or more for each zone, such as 3,1,1")
	case total > sim.MaxNodes:
		return nil, fmt.Errorf("--zones: that is more than the limit of %d nodes for a simulation", sim.MaxNodes)
	}
	return sim.Zones(zones...), nil
}
