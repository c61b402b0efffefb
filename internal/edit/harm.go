package edit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/workload"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

// A trial is a workload as it is after each extent of repairs.
type trial struct {
	ref      source.Ref
	versions [withNotes + 1]runtime.Object
}

// avoidHarm puts the repairs to verify. Where they make a verdict worse, it adds those of the notes, which may
// make up for that, and otherwise takes them back.
func (c *clusterFix) avoidHarm(r *source.Reader) error {
	related, _, err := source.Collect(r, c.inputs, (*source.Document).Related)
	if err != nil {
		return err
	}
	others := slices.Concat(related...)
	c.auditor = c.auditor.Beside(others)
	trials, _, err := source.Collect(r, c.inputs, c.trialsOf)
	if err != nil {
		return err
	}
	for _, layer := range layers(slices.Concat(trials...)) {
		if err := c.settle(layer, others); err != nil {
			return err
		}
	}
	return nil
}

// trialsOf leaves out a workload that is invalid: whatever makes it valid does no harm.
func (c *clusterFix) trialsOf(doc *source.Document) (trials []trial) {
	written := doc.Read()
	fixed := map[extent]map[source.Ref]runtime.Object{}
	for e := c.usual; e <= withNotes; e++ {
		if repaired, _ := c.repair(doc, func(source.Ref) extent { return e }); repaired != doc {
			fixed[e] = repaired.Read().Workloads()
		}
	}
	workloads := written.Workloads()
	for _, ref := range written.Refs {
		if obj := workloads[ref]; obj != nil {
			versions := [...]runtime.Object{obj, cmp.Or(fixed[withoutNotes][ref], obj), cmp.Or(fixed[withNotes][ref], obj)}
			trials = append(trials, trial{ref, versions})
		}
	}
	return trials
}

// layers parts the workloads so that none is twice in a layer, as it is in a folder for each environment.
func layers(trials []trial) (parted []map[string]trial) {
	seen := map[string]int{}
	for _, t := range trials {
		w, _, _ := workload.Of(t.versions[none])
		id := workload.ObjectName(w.KindName, w.Namespace(), w.Meta.GetName())
		if seen[id] == len(parted) {
			parted = append(parted, map[string]trial{})
		}
		parted[seen[id]][id] = t
		seen[id]++
	}
	return parted
}

func (c *clusterFix) settle(layer map[string]trial, others []runtime.Object) error {
	ids := slices.Sorted(maps.Keys(layer))
	objects := func(extentOf func(source.Ref) extent) (all []runtime.Object) {
		for _, id := range ids {
			all = append(all, layer[id].versions[extentOf(layer[id].ref)])
		}
		return append(all, others...)
	}
	before := objects(func(source.Ref) extent { return none })
	for e := c.usual; e <= withNotes; e++ {
		// After the first round, only the workloads that did harm are tried again.
		after := objects(func(ref source.Ref) extent {
			if e == c.usual {
				return e
			}
			return c.exceptions[ref]
		})
		regressions, err := compare(c.cluster, before, after)
		if err != nil {
			return err
		}
		for _, r := range regressions {
			for _, ref := range refsOf(r.Changed, layer) {
				c.exceptions[ref] = withNotes
				if e == withNotes {
					c.exceptions[ref], c.harms[ref] = none, describeHarm(r)
				}
			}
		}
	}
	return nil
}

func refsOf(ids []string, layer map[string]trial) (refs []source.Ref) {
	for _, id := range ids {
		if t, isWritten := layer[id]; isWritten {
			refs = append(refs, t.ref)
		}
	}
	return refs
}

// compare judges on the nodes if they are given, even if they have no zones.
func compare(c sim.Cluster, before, after []runtime.Object) ([]verify.Regression, error) {
	var opts verify.Options
	hasZone := func(node corev1.Node) bool { return node.Labels[corev1.LabelTopologyZone] != "" }
	if len(c.Nodes) > 0 && !slices.ContainsFunc(c.Nodes, hasZone) {
		opts.Disable = []verify.Check{verify.SurvivesZone}
	}
	return verify.Compare(c, before, after, opts)
}

func describeHarm(r verify.Regression) string {
	return fmt.Sprintf("not fixed, because the check %s of %s would go from %q to %q; topospread suggest finds what to write",
		r.After.Check, r.Workload, r.Before.Verdict, r.After.Verdict)
}
