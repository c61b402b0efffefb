package run

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/sim"
)

// A scope is a set of objects that are judged together, with the cluster that they are for.
type scope struct {
	report.Scope
	source.Placed
	cluster     sim.Cluster
	kubeVersion string
	// hasCountedNodes says that the cluster's nodes are made up from the counts of --zones.
	hasCountedNodes bool
	// nodeLabels are for the nodes that verify makes up.
	nodeLabels []string
	// disregarded names the policies that were taken out of the objects, each with its kind.
	disregarded []string
	// surroundings are the objects that bear on the workloads but are not judged, such as the volumes in a dump.
	surroundings []runtime.Object
}

// readScopes reads the workspace, and returns at least one scope.
// If only some of the inputs cannot be read, it enters them in w.unread and returns the rest.
func (w *workspace) readScopes() ([]*scope, error) {
	var all []*scope
	for _, part := range w.parts {
		scopes, err := w.readPart(part)
		if err != nil {
			return nil, err
		}
		all = append(all, scopes...)
	}
	last := all[len(all)-1]
	if all = slices.DeleteFunc(all, (*scope).isEmpty); len(all) == 0 {
		return []*scope{last}, nil
	}
	return all, nil
}

// readPart returns one scope for a cluster. Outside any cluster, builds and folders that have a workload of the same
// name are alternatives, as the overlays dev and prod of one base are. Each of those gets a scope of its own.
func (w *workspace) readPart(part config.Part) (scopes []*scope, err error) {
	everywhere := config.Facts{NodeLabels: w.project.NodeLabels, DisregardedPolicies: w.project.DisregardedPolicies}
	facts := w.Facts.Or(part.Facts).Or(everywhere)
	if len(w.Facts.NodeLabels) > 0 && facts.Nodes != "" {
		return nil, errors.New("--node-label is for made-up nodes, and the nodes are given")
	}
	w.reader.SetKubeVersion(facts.KubeVersion)
	shared := scope{Scope: report.Scope{Cluster: part.Name}, kubeVersion: facts.KubeVersion}
	shared.nodeLabels, shared.hasCountedNodes = facts.NodeLabels, facts.Zones != nil
	shared.cluster, shared.surroundings, err = readCluster(w.reader, facts)
	if err != nil {
		return nil, err
	}

	given, err := source.RelatedAmong(w.project.Given.With(facts.Given).Objects)
	if err != nil {
		return nil, err
	}
	shared.surroundings = slices.Concat(shared.surroundings, given)

	bundles := w.readBundles(part)
	bundlesWith := map[workload.ID]int{}
	for _, b := range bundles {
		b.InNamespace(facts.Namespace)
		for id := range b.workloadIDs() {
			bundlesWith[id]++
		}
	}
	var rest []source.Placed
	for _, b := range bundles {
		isAlternative := false
		for id := range b.workloadIDs() {
			isAlternative = isAlternative || bundlesWith[id] > 1
		}
		if b.name == "" || !isAlternative {
			rest = append(rest, b.Placed)
			continue
		}
		own := shared
		own.Build, own.Placed = b.name, b.Placed
		own.surroundings = slices.Concat(shared.surroundings, commonToAlternatives(bundles[0].Typed()))
		scopes = append(scopes, &own)
	}
	shared.Placed = source.Join(rest...)
	scopes = append(scopes, &shared)
	for _, s := range scopes {
		s.disregard(facts.DisregardedPolicies)
		s.MarkUnknowns(s.hasGivenNodes())
	}
	return apartByCluster(scopes), nil
}

// apartByCluster gives a scope of its own, such as cluster:eu-1, to each cluster that Applications send objects to.
// A PodDisruptionBudget that stays behind with the Application then covers none of the pods there.
func apartByCluster(scopes []*scope) (apart []*scope) {
	for _, s := range scopes {
		local, elsewhere := s.ByCluster()
		for _, name := range slices.Sorted(maps.Keys(elsewhere)) {
			other := *s
			other.Build, other.Placed = filepath.Join(s.Build, "cluster:"+name), elsewhere[name]
			other.surroundings = slices.Concat(s.surroundings, commonToAlternatives(local.Typed()))
			apart = append(apart, &other)
		}
		s.Placed = local
		apart = append(apart, s)
	}
	return apart
}

// A bundle is the objects that are deployed together or not at all: those of one build, or of one folder.
type bundle struct {
	name string
	source.Placed
}

// readBundles reads a part. The first bundle has no name, and holds the files that the user has named one by one.
// If the part is a cluster, that bundle holds everything.
func (w *workspace) readBundles(part config.Part) (bundles []bundle) {
	names := []string{""}
	documents := map[string][]source.Placed{}
	faults, unread := source.Scan[source.Placed]{
		Work: (*source.Document).Read,
		File: func(in source.Input, read []source.Placed) error {
			name := ""
			if part.Name == "" && in.Build != nil {
				name = in.Name
			} else if part.Name == "" && in.Walked {
				name = filepath.Dir(in.Name)
			}
			if _, isKnown := documents[name]; !isKnown && name != "" {
				names = append(names, name)
			}
			source.InNamespacesOfReleases(read)
			documents[name] = append(documents[name], read...)
			return nil
		},
	}.Run(w.reader, part.Inputs)
	w.unread = errors.Join(w.unread, unread)
	documents[""] = append(documents[""], source.Placed{Faults: faults})
	for _, name := range names {
		bundles = append(bundles, bundle{name, source.Join(documents[name]...)})
	}
	return bundles
}

func (b bundle) workloadIDs() map[workload.ID]bool {
	ids := map[workload.ID]bool{}
	for _, o := range b.Objects {
		if o.IsWorkload() {
			ids[o.ID()] = true
		}
	}
	return ids
}

// commonToAlternatives returns the objects that hold for whichever alternative is deployed, such as nodes.
// A PodDisruptionBudget or an autoscaler may be meant for only one, and would give the others a false guarantee.
func commonToAlternatives(objects []runtime.Object) []runtime.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(obj runtime.Object) bool {
		_, isBudget := obj.(*policyv1.PodDisruptionBudget)
		return isWorkload(obj) || isBudget || inventory.ReferredName(obj) != ""
	})
}

func isWorkload(obj runtime.Object) bool {
	_, is, _ := workload.Of(obj)
	return is
}

// isEmpty reports whether there is nothing to judge or to report.
func (s *scope) isEmpty() bool {
	return !slices.ContainsFunc(s.Typed(), isWorkload) && len(s.Faults)+len(s.Unknown) == 0
}

// hasGivenNodes reports whether nodes or NodePools were given. Without any, verify makes up a cluster.
func (s *scope) hasGivenNodes() bool {
	return len(s.cluster.Nodes) > 0 || source.HasNodes(s.allObjects())
}

// allObjects returns what the model gets. An index in a result is one into this list.
func (s *scope) allObjects() []runtime.Object { return slices.Concat(s.Typed(), s.surroundings) }

// workloadAt returns the workload at an index. There is none for one that is known only from its running pods.
func (s *scope) workloadAt(index int) (w workload.Workload, ok bool) {
	if index < 0 || index >= len(s.Objects) {
		return w, false
	}
	w, ok, _ = workload.Of(s.Objects[index].Typed)
	return w, ok
}

// idAt returns the ID in this scope of the workload at an index. One that has no name goes by its generateName.
func (s *scope) idAt(index int, kind, namespace, name string) report.ID {
	if name == "" {
		if w, ok := s.workloadAt(index); ok {
			name = cmp.Or(w.Meta.GetName(), w.Meta.GetGenerateName())
		}
	}
	return s.Qualify(workload.NewID(kind, namespace, name))
}

// placeAt returns a diagnostic that has only the name of a workload and the place of its constraints.
// As in every diagnostic, the name has a namespace only if the manifest has one.
func (s *scope) placeAt(index int, id report.ID) diag.Diagnostic {
	w, ok := s.workloadAt(index)
	if !ok {
		return diag.Diagnostic{Object: id.String()}
	}
	return s.Place(index, diag.Diagnostic{
		Object: workload.ObjectName(id.Kind, w.Meta.GetNamespace(), id.Name), Path: string(w.Kind.Constraints()),
	})
}
