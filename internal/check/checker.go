package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	k8svalidation "k8s.io/apimachinery/pkg/util/validation"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/fingerprint"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/model/pool"
	"github.com/topospread/topospread/internal/model/scheduler"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

// NoLimit is the [Options.Depth] of a search that goes on until nothing is new.
const NoLimit = math.MaxInt

// Options say what to demand.
type Options struct {
	// Depth is how many everyday events may come in a row.
	Depth int
	// MinAvailable is as [ParseDemand] reads it. Without it, each workload's kind and budget decide.
	MinAvailable string
	// DomainKey is the node label that stands for a zone, or empty for the standard one.
	DomainKey string
	// NodeLabels are for made-up nodes, as [model.Label] takes them.
	NodeLabels  []string
	Disable     []Name
	KubeVersion string
	// WantsDetail also counts how often each failure comes, and finds the least cluster for a made-up one.
	WantsDetail bool
	// WantsScenes also records where the pods are at each step of a failure.
	WantsScenes bool `fingerprint:"-"`
	// Cache, if set, is shared with other checkers.
	Cache *Cache `fingerprint:"-"`
	// Progress, if set, is called now and then with the share of the work that is done.
	Progress func(share float64) `fingerprint:"-"`
}

// A Cluster is where the workloads are judged. Without nodes, here or in the inventory, they are made up.
type Cluster struct {
	Nodes    []corev1.Node
	Profiles map[string]scheduler.Profile
	// IsAutoscaled says that the workers come and go, also those outside Karpenter's pools.
	IsAutoscaled bool
}

// A Checker is the checked input of one call. Goroutines may share it.
type Checker struct {
	Options
	// What the inventory says of a workload is in the fingerprint of that workload's world.
	Inventory *inventory.Inventory `fingerprint:"-"`
	// Workloads are those that Kubernetes accepts.
	Workloads []*inventory.Deployed `fingerprint:"-"`

	Version      validation.Version
	features     validation.Features
	profiles     map[string]scheduler.Profile
	isAutoscaled bool

	// nodes is nil if nodes are to be made up. occupied is what all running pods take of each given node.
	nodes    *model.Nodes
	occupied []model.Usage
	room     *room
	// Pools add and delete nodes beside the given ones. It is nil if no node comes or goes.
	Pools *pool.Pools
	// demand is the most that the pods of all workloads ask for.
	demand model.Usage

	effort effort
	// fingerprint returns that of all the other fields.
	fingerprint func() fingerprint.Key `fingerprint:"-"`
}

// effort bounds the work on a goal. A bound on work, unlike one on time, gives the same answer on any machine.
type effort struct {
	// steps is the most that one search takes.
	steps int
	// sampling is the work for the random histories, in looks at a node.
	sampling int
	// A search is begun only for so many pods.
	podsWithScores, podsWithoutScores int
	shortcuts                         shortcuts
	// isProofsOnly leaves out every search and run.
	isProofsOnly bool
}

// shortcuts is a set of ways to save work. Tests turn each off, to hold it to the full search.
type shortcuts uint8

const (
	// arithmetic proves goals without a search.
	arithmetic shortcuts = 1 << iota
	// scoreArithmetic shows without a search what the scheduler's scores keep apart.
	scoreArithmetic
	// reductions merge the states that differ in nothing that matters.
	reductions
	// shortPoolSearch looks only for short failures where nodes come and go, and does not try to visit every state.
	shortPoolSearch
	// enoughRareFailures ends the runs with a rare history once all that they could break has failed after one.
	enoughRareFailures
)

var usualEffort = effort{
	steps: 60_000, sampling: 60_000, podsWithScores: 7, podsWithoutScores: 12,
	shortcuts: arithmetic | scoreArithmetic | reductions | shortPoolSearch | enoughRareFailures,
}

func (s *scenario) uses(shortcut shortcuts) bool { return s.checker.effort.shortcuts&shortcut != 0 }

// New checks the input.
func New(inv *inventory.Inventory, cluster Cluster, opts Options) (*Checker, error) {
	c := &Checker{Options: opts, Inventory: inv, profiles: cluster.Profiles, isAutoscaled: cluster.IsAutoscaled}
	c.Cache, c.effort = cmp.Or(c.Cache, &Cache{}), usualEffort
	c.resetFingerprint()
	if err := c.checkOptions(); err != nil {
		return nil, err
	}
	pods := 0
	for _, w := range inv.Workloads {
		if len(c.Faults(w)) == 0 {
			c.Workloads = append(c.Workloads, w)
			pods += max(w.Replicas, w.Most, w.MostReplicas())
		}
	}
	if pods > actor.MaxPods {
		return nil, actor.TooMany(pods, actor.MaxPods, "pods")
	}
	return c, c.takeNodes(cluster.Nodes)
}

func (c *Checker) checkOptions() (err error) {
	for _, label := range c.NodeLabels {
		if err := model.Label(model.Zones(1, 1, 1), label); err != nil {
			return err
		}
	}
	c.DomainKey = cmp.Or(c.DomainKey, corev1.LabelTopologyZone)
	if len(k8svalidation.IsQualifiedName(c.DomainKey)) > 0 {
		return fmt.Errorf("the domain key %s cannot be a node's label; give one such as %s",
			phrase.Quote(c.DomainKey), corev1.LabelTopologyZone)
	}
	for _, check := range c.Disable {
		if !slices.Contains(Names(), check) {
			return errors.New("the check to disable: " + phrase.NotOneOf(check, Names()))
		}
	}
	c.Version, err = validation.ParseVersion(c.KubeVersion)
	c.features, _ = validation.FeaturesOf(c.KubeVersion) // it fails only where ParseVersion does
	if err == nil && c.MinAvailable != "" {
		_, err = ParseDemand(c.MinAvailable)
	}
	return err
}

// Faults says why a workload cannot be judged.
func (c *Checker) Faults(w *inventory.Deployed) diag.List {
	text, isSet := w.Meta.GetAnnotations()[DemandAnnotation]
	if !isSet && w.Adapted != nil {
		text, isSet = w.Adapted.MinAvailable, true
	}
	_, err := ParseDemand(text)
	if !isSet || err == nil {
		return w.Faults
	}
	path := fieldpath.Path("metadata.annotations").Child(DemandAnnotation)
	return append(slices.Clip(w.Faults), diag.Diagnostic{
		Rule: rule.Invalid, Severity: diag.Error, Object: w.String(), Path: string(path), Message: err.Error(),
	})
}

func (c *Checker) takeNodes(given []corev1.Node) error {
	nodes, _, err := actor.CheckNodes(given, c.Inventory)
	if err != nil {
		return err
	}
	c.Pools = pool.New(nodes, c.Inventory.NodePools, c.isAutoscaled)
	if c.Pools.HasNodePools() {
		c.demand = demandOf(c.Inventory.Workloads)
	}
	if nodes.Len() == 0 {
		return nil
	}
	c.nodes = nodes
	isUnlabelled := c.LacksZones() && !c.HasLabel(c.DomainKey)
	if isUnlabelled && c.DomainKey != corev1.LabelTopologyZone && !slices.Contains(c.Disable, SurvivesZone) {
		return fmt.Errorf("no node has the label %s; name the label that stands for a zone as the domain key",
			c.DomainKey)
	}
	c.occupied = make([]model.Usage, nodes.Len())
	nodes.InZoneOrder() // worked out once for all goroutines
	actor.Occupy(c.occupied, nodes, c.Inventory.Workloads, 1)
	c.room = newRoom(nodes, c.Inventory.Workloads)
	return nil
}

// HasNodes reports whether nodes were given.
func (c *Checker) HasNodes() bool { return c.nodes != nil }

// HasLabel reports whether nodes were given, and any has a label.
func (c *Checker) HasLabel(key string) bool {
	return c.HasNodes() && len(c.nodes.Topology(key).Values) > 0
}

// LacksZones reports whether nodes were given, they are in one zone or in none, and no NodePool adds others.
func (c *Checker) LacksZones() bool {
	return c.HasNodes() && len(c.nodes.Topology(c.DomainKey).Values) < 2 && !c.Pools.HasNodePools()
}

// IsAutoscaled reports whether any nodes come and go.
func (c *Checker) IsAutoscaled() bool { return c.isAutoscaled || c.Pools != nil }

// Run judges all the workloads but those in the background, on all cores.
func (c *Checker) Run(ctx context.Context) ([]Judged, []ZoneLoss, error) {
	judged := c.judge(ctx, c.Workloads, func(n int, work func(int)) { InParallel(n, c.Progress, work) })
	judged = slices.DeleteFunc(judged, func(w Judged) bool { return w.Source.IsBackground })
	losses := c.ShareNodes(ctx, c.Workloads, judged)
	return judged, losses, ctx.Err()
}

// Judge judges some workloads, which may be changed copies, with all that they are tied to among them.
// It makes no run of all workloads together. The result means nothing if the context is done.
func (c *Checker) Judge(ctx context.Context, workloads []*inventory.Deployed) []Judged {
	return c.judge(ctx, workloads, func(n int, work func(int)) {
		for i := range n {
			work(i)
		}
	})
}

func (c *Checker) judge(ctx context.Context, workloads []*inventory.Deployed, each func(int, func(int))) []Judged {
	judged := make([]Judged, len(workloads))
	places := make(map[*inventory.Deployed]*Judged, len(workloads))
	for i, w := range workloads {
		judged[i].Source = w
		places[w] = &judged[i]
	}
	ties := c.Ties(workloads)
	// A budget alone only holds back evictions, and a search lets any eviction come late. So it ties only the drains.
	isByBudget := func(t actor.Tie) bool { return t.Kind == actor.ByBudget }
	sets := Partition(workloads, slices.DeleteFunc(slices.Clone(ties), isByBudget))
	each(len(sets), func(i int) {
		for _, w := range c.judgeTied(ctx, sets[i]) {
			*places[w.Source] = w
		}
	})
	for _, sharers := range Partition(workloads, ties) {
		c.judgeSharedDrains(ctx, sharers, places)
		doubtSharedUpgrades(sharers, places)
	}
	for i := range judged {
		w := &judged[i]
		w.acceptsBlockedDrains = !c.asksFor(Drains, w.Source)
		w.restUpgradeOnDrains()
		w.addSwitchovers()
		w.Outcomes = slices.DeleteFunc(w.Outcomes, func(o Result) bool { return !c.asksFor(o.Check, w.Source) })
	}
	return judged
}

// InParallel calls work for each index below n, on all cores. progress may be nil.
func InParallel(n int, progress func(share float64), work func(int)) {
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	var reporting sync.Mutex
	done := 0
	for i := range n {
		workers.Go(func() error {
			work(i)
			reporting.Lock()
			defer reporting.Unlock()
			done++
			if progress != nil {
				progress(float64(done) / float64(n))
			}
			return nil
		})
	}
	_ = workers.Wait() // no work fails
}

// CopiesNodes reports whether new nodes come that are like the given or made-up ones.
func (c *Checker) CopiesNodes() bool { return c.isAutoscaled || c.Pools.CopiesNodes() }
