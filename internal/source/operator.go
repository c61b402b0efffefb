package source

import (
	"fmt"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/model/pool"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/operator"
	"github.com/topospread/topospread/spread/diag"
)

// adapters returns the user's own, from all the files that the run has found. Of two for one kind the first counts.
func (r *Reader) adapters() (all operator.Adapters) {
	for _, in := range r.known {
		if !in.IsFile() || extensionOf(in.Name) != ".cue" {
			continue
		}
		adapter, wasRead := r.adapterIn[in.Name]
		if !wasRead {
			src, _ := r.ReadAtMost(in, manifest.MaxObjectSize) // an error comes again when it is read for its own sake
			adapter = operator.Parse(in.Name, src)
			r.adapterIn[in.Name] = adapter
		}
		if adapter != nil {
			all = append(all, adapter)
		}
	}
	return all
}

// adapt returns a function that expands the operators' resources, with those adapters and ours.
func (r *Reader) adapt() func(manifest.Site) *render.Expansion {
	adapters := r.adapters()
	return func(site manifest.Site) *render.Expansion { return operator.Expand(site, adapters) }
}

// adapterDocument returns the document for an adapter's file, which has no objects but may have a fault.
func adapterDocument(in Input, adapter *operator.Adapter) *Document {
	doc := &Document{Input: in, Document: &manifest.Document{}, isWanted: true}
	if err := adapter.Check(); err != nil {
		doc.faults = diag.List{err.Diagnostic(in.Name)}
	}
	return doc
}

// missingOwner is for a workload that was read from a cluster, and whose demand only its operator's resource shows.
// If that resource is in the input too, its adapter's workload takes the place of this one.
func (d *Document) missingOwner(o Item) (unknowns []workload.Unknown) {
	for _, owner := range o.Node.Get("metadata", "ownerReferences").Elements() {
		kind, name := owner.Get("kind").Scalar(), owner.Get("name").Scalar()
		if needs := d.definitions.Adapters.Needs(owner.Get("apiVersion").Scalar(), kind); needs != "" {
			unknowns = append(unknowns, workload.Unknown{
				What:   fmt.Sprintf("the %s %s, which needs %s and is not in the input", kind, name, needs),
				Remedy: "add the " + kind + " to the input",
			})
		}
	}
	return unknowns
}

// A BuiltWorkload is a workload of a build, with the object of the output that has its constraints.
// That is the workload itself, or an operator's resource.
type BuiltWorkload struct {
	render.Resource
	Ref       Ref
	Made      *render.Made
	Expansion *render.Expansion
}

// WorkloadsOf returns those of a build, in their order.
func (r *Reader) WorkloadsOf(b *render.Build) (all []BuiltWorkload) {
	adapt := r.adapt()
	for _, o := range b.Objects() {
		expansion := adapt(o.Site)
		if expansion == nil {
			expansion = render.Itself(o.Site, decode.WorkloadKind(o.Object))
		}
		for _, made := range expansion.Objects {
			if made.Workload != nil {
				all = append(all, BuiltWorkload{o, RefOfBuilt(b, made.Object), made, expansion})
			}
		}
	}
	return all
}

var (
	// releaseKinds deploy a chart or other manifests from elsewhere, by group.
	releaseKinds = map[string][]string{
		"helm.toolkit.fluxcd.io": {"HelmRelease"}, "helm.fluxcd.io": {"HelmRelease"}, "helm.cattle.io": {"HelmChart"},
		"helm.crossplane.io": {"Release"}, "argoproj.io": {"Application", "ApplicationSet"},
		"kustomize.toolkit.fluxcd.io": {"Kustomization"}, "fluxcd.controlplane.io": {"ResourceSet"},
	}
	// podKinds make pods even with an empty spec.
	podKinds = []string{
		"Prometheus", "PrometheusAgent", "Alertmanager", "ThanosRuler", "RabbitmqCluster", "OpenTelemetryCollector",
		"Grafana", "Kafka", "KafkaConnect", "Kibana", "Keycloak", "ArgoCD", "Jaeger",
	}
	// podFields are what an operator's resource says of its pods.
	podFields = []string{
		"replicas", "replicaCount", "instances", "numberOfInstances", "members", "nodeSets",
		"podTemplate", "podTemplateSpec", "podSpec",
		"containers", "container", "image", "imageName", "affinity", "tolerations", workload.ConstraintsField,
	}
)

// unknownPods returns the cause if an object that is no workload makes pods, and else nil.
func unknownPods(o Item) *Cause {
	group := decode.Group(o.Object)
	isCustom := strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io")
	countsMachines := strings.HasSuffix(group, "cluster.x-k8s.io") || group == pool.Group
	switch {
	case o.Workload != nil, !isCustom, countsMachines, decode.DescribesOthers(o.Object), o.Kind == "ScaledObject":
		return nil
	case slices.Contains(releaseKinds[group], o.Kind):
		return Release
	case group == "template.openshift.io" && o.Kind == "Template":
		return ObjectTemplate
	case strings.HasSuffix(group, "fluxcd.io"), group == "core.oam.dev": // they speak of other objects' pods
		return nil
	case slices.Contains(podKinds, o.Kind), hasPodFields(o.Node.Get("spec"), 4):
		return OperatorResource
	}
	return nil
}

func hasPodFields(n *manifest.Node, depth int) bool {
	if depth == 0 {
		return false
	}
	for _, f := range n.Entries() {
		if slices.Contains(podFields, f.Key.Text) || hasPodFields(f.Value, depth-1) {
			return true
		}
	}
	return slices.ContainsFunc(n.Elements(), func(item *manifest.Node) bool { return hasPodFields(item, depth) })
}
