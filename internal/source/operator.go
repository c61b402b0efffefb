package source

import (
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/model/pool"
)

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
