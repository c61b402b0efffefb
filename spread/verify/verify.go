// Package verify says whether workloads stay up, after any history of everyday events.
//
// A workload is deployed, or starts where its pods run. Then come everyday events, any number and in any order:
// scaling to any count that its autoscaler allows, a rollout, the deletion of all its pods, a drain, a node upgrade,
// the replacement of a node, and the loss of a node or a zone that then returns.
// Where nodes are autoscaled, they also come and go.
// Each [Check] must hold however ties and races fall.
// The model is that of package sim, so every failure comes with a simulation that replays it.
//
// The functions are pure: the same arguments give the same result, and nothing passed in is changed.
// They are safe for concurrent use, and each call works on all cores.
package verify

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/model/service"
	"github.com/topospread/topospread/spread/sim"
)

// NoEvents is the [Options.Depth] that checks only the states after deploying.
const NoEvents = -1

// MaxDepth is the largest limit that [Options.Depth] can set.
const MaxDepth = 5

// MinAvailableAnnotation is the annotation that stands for [Options.MinAvailable] on one workload.
const MinAvailableAnnotation = check.DemandAnnotation

// A Cache remembers what has been searched, and never changes a result. The zero value is empty and ready to use.
// Calls may share one whatever their input, also at the same time.
type Cache struct{ answers check.Cache }

// Options say what to demand. The zero value has the defaults.
type Options struct {
	// Depth limits how many everyday events may come in a row. 0 is no limit; see also [NoEvents] and [MaxDepth].
	Depth int
	// MinAvailable is how many pods must stay ready: a number, a percentage such as "50%", or "majority".
	// The default is 1, and a majority for a StatefulSet of three or more whose budget keeps one.
	MinAvailable string
	// DomainKey is the node label that stands for a zone. It defaults to topology.kubernetes.io/zone.
	DomainKey string
	// NodeLabels gives made-up nodes the labels that constraints and affinity name as their topologyKey, each as
	// KEY=VALUE. In the value, {zone} and {node} stand for each node's own. Without it, such verdicts are [Unknown].
	NodeLabels []string
	// Disable lists the checks to leave out. For one workload, its annotation topospread/ignore does the same.
	Disable []Check
	// KubeVersion, such as "1.26", is the cluster's, and defaults to the newest. The model follows it,
	// and [Suggest] keeps to the fields that it has.
	KubeVersion string
	// AssumeZones is for a cluster without nodes. [Suggest] and [CompareConstraints] then go by the made-up three zones
	// alone, and not by all the clusters that it may be.
	AssumeZones bool
	// Budgets lets [Suggest] add a PodDisruptionBudget where one is the cure.
	Budgets bool
	// Only, if set, limits [Suggest] to some workloads, given as Kind/namespace/name, and those that they are tied to.
	Only []string
	// Scenes lets [Run] fill in [Outcome.Scenes], from which a failure can be drawn.
	Scenes bool
	// Cache, if set, spares a later call the search for workloads that are like those of an earlier one.
	Cache *Cache
	// Progress, if set, is called now and then with the share of the work that is done.
	Progress func(share float64)
}

// Run judges the workloads among objects, typed or unstructured. The nodes are the cluster's, or else those among
// the objects. Without any, Karpenter's NodePools among the objects make them. A workload that has neither gets
// a made-up cluster, together with those it is tied to.
//
// A workload that Kubernetes would refuse gets a finding, and the others are still judged.
// A KubeVela Application gets the error not-evaluated. Pass what cue.Objects returns for it instead.
func Run(c sim.Cluster, objects []runtime.Object, opts Options) (Result, error) {
	return RunContext(context.Background(), c, objects, opts)
}

// RunContext is [Run], and returns the context's error soon after that is done.
func RunContext(ctx context.Context, c sim.Cluster, objects []runtime.Object, opts Options) (Result, error) {
	objects, applications := setApplicationsAside(objects)
	checker, err := newChecker(c, objects, opts)
	if err != nil {
		return Result{}, err
	}
	checker.WantsDetail, checker.WantsScenes = true, opts.Scenes
	judged, losses, err := checker.Run(ctx)
	if err != nil {
		return Result{}, err
	}
	result := resultOf(checker, judged, losses)
	result.addServices(service.New(checker.Inventory, objects), judged, opts.Disable)
	result.Findings = append(result.Findings, applications...)
	return result, nil
}

func newChecker(c sim.Cluster, objects []runtime.Object, opts Options) (*check.Checker, error) {
	if opts.Depth < NoEvents || opts.Depth > MaxDepth {
		return nil, fmt.Errorf("a depth of %d makes no sense; give one up to %d, or 0 for no limit",
			opts.Depth, MaxDepth)
	}
	inv, err := inventory.New(objects, c.Pods)
	if err != nil {
		return nil, err
	}
	profiles, faults := actor.Profiles(c.Defaults, c.Plugins)
	if len(faults) > 0 {
		return nil, faults
	}
	cache := cmp.Or(opts.Cache, &Cache{})
	return check.New(inv, check.Cluster{Nodes: c.Nodes, Profiles: profiles, IsAutoscaled: c.Autoscaled}, check.Options{
		Depth:        max(cmp.Or(opts.Depth, check.NoLimit), 0),
		MinAvailable: opts.MinAvailable,
		DomainKey:    opts.DomainKey,
		NodeLabels:   opts.NodeLabels,
		Disable:      convert[check.Name](opts.Disable),
		KubeVersion:  opts.KubeVersion,
		Progress:     opts.Progress,
		Cache:        &cache.answers,
	})
}
