// Package judge runs package verify on what has been read, gives the verdicts their places, and compares two revisions.
package judge

import (
	"maps"
	"path/filepath"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

// An Input is what has been read for one scope.
type Input struct {
	config.Scope
	source.Placed
	// Target is the cluster that the objects are for, and Related are the objects that came with its nodes.
	Target  sim.Cluster
	Related []runtime.Object
	Options verify.Options

	// builds are by the ID of their input, and failOn by a workload's name in a finding.
	builds map[string]*render.Build
	failOn map[string]string
}

// Read reads a part, whose facts give way to those of the flags. Outside any cluster, builds and folders that have
// a workload of the same name, as two overlays of one base do, are each a scope of their own.
// If only some of the inputs cannot be read, it returns the rest with the error.
func Read(r *source.Reader, part config.Part, flags config.Facts, opts verify.Options) (inputs []Input, err error) {
	facts := flags.Or(part.Facts)
	blank := Input{Scope: config.Scope{Cluster: part.Name}, Options: opts}
	blank.builds = map[string]*render.Build{}
	for _, in := range part.Inputs {
		blank.builds[in.ID()] = in.Build
	}
	blank.Options.KubeVersion = facts.KubeVersion
	r.SetKubeVersion(facts.KubeVersion)
	blank.Target, blank.Related, err = facts.Cluster(r)
	if err != nil {
		return nil, err
	}
	names, units, err := readUnits(r, part)
	unitsWith := map[string]int{}
	for _, unit := range units {
		unit.InNamespace(facts.Namespace)
		for _, id := range workloadIDs(unit) {
			unitsWith[id]++
		}
	}
	isInSeveral := func(id string) bool { return unitsWith[id] > 1 }
	var rest []source.Placed
	for _, name := range names {
		if name != "" && slices.ContainsFunc(workloadIDs(units[name]), isInSeveral) {
			in := blank
			in.Build, in.Placed = name, units[name]
			inputs = append(inputs, in)
		} else {
			rest = append(rest, units[name])
		}
	}
	together := blank
	together.Placed = source.Join(rest...)
	for i := range inputs {
		inputs[i].Related = slices.Concat(blank.Related, surroundings(units[""].Objects))
	}
	inputs = append(inputs, together)
	for _, in := range inputs {
		if len(in.Target.Nodes) > 0 || in.HasNodes() || (source.Placed{Objects: in.Related}).HasNodes() {
			in.OnGivenNodes()
		}
	}
	return apartByCluster(inputs), err
}

// apartByCluster gives a scope of its own, such as cluster:eu-1, to each cluster that Applications send objects to.
// A PodDisruptionBudget that stays behind with the Application then covers none of the pods there.
func apartByCluster(inputs []Input) (apart []Input) {
	for _, in := range inputs {
		local, elsewhere := in.ByCluster()
		for _, name := range slices.Sorted(maps.Keys(elsewhere)) {
			other := in
			other.Build, other.Placed = filepath.Join(in.Build, "cluster:"+name), elsewhere[name]
			other.Related = slices.Concat(in.Related, surroundings(local.Objects))
			apart = append(apart, other)
		}
		in.Placed = local
		apart = append(apart, in)
	}
	return apart
}

// IsEmpty reports whether there is nothing to judge or to report.
func (in Input) IsEmpty() bool {
	hasPods := slices.ContainsFunc(in.Objects, func(obj runtime.Object) bool {
		_, isWorkload, _ := workload.Of(obj)
		return isWorkload
	})
	return !hasPods && len(in.Faults)+len(in.Unknown) == 0
}

// readUnits gathers the objects that are deployed together or not at all, by the name of their root or folder.
// That is "" for files that were named, and for all of a cluster.
func readUnits(r *source.Reader, part config.Part) (names []string, units map[string]source.Placed, err error) {
	read := map[string][]source.Placed{}
	names = []string{""}
	faults, err := source.Scan[source.Placed]{
		Work: (*source.Document).Read,
		File: func(in source.Input, documents []source.Placed) error {
			name := ""
			if part.Name == "" && in.Build != nil {
				name = in.Name
			} else if part.Name == "" && in.Walked {
				name = filepath.Dir(in.Name)
			}
			if _, isKnown := read[name]; !isKnown && name != "" {
				names = append(names, name)
			}
			read[name] = append(read[name], documents...)
			return nil
		},
	}.Run(r, part.Inputs)
	read[""] = append(read[""], source.Placed{Faults: faults})
	units = map[string]source.Placed{}
	for name, documents := range read {
		units[name] = source.Join(documents...)
	}
	return names, units, err
}

// surroundings returns those of the objects in named files that hold for whichever alternative is deployed.
// A budget or an autoscaler may not, and would make for a guarantee that is none.
func surroundings(objects []runtime.Object) []runtime.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(obj runtime.Object) bool {
		_, isWorkload, _ := workload.Of(obj)
		_, isBudget := obj.(*policyv1.PodDisruptionBudget)
		return isWorkload || isBudget || inventory.ReferredName(obj) != ""
	})
}

func workloadIDs(p source.Placed) (ids []string) {
	for _, obj := range p.Workloads() {
		if w, isWorkload, _ := workload.Of(obj); isWorkload {
			ids = append(ids, workload.ObjectName(w.KindName, w.Namespace(), w.Meta.GetName()))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}
