package helm

import (
	"bytes"
	"context"
	"errors"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/sandbox"
	"github.com/topospread/topospread/internal/text/phrase"
)

// This file deals with what a chart asks of its cluster. helm install answers .Capabilities.APIVersions and lookup from
// the API server, and helm template does not.

// knownAPIs takes the cluster to have each kind that the chart asks for in a group and version that the user has given.
func (r *Release) knownAPIs(s *render.Session, chart render.Tree) []string {
	known := slices.Concat(builtInAPIs(), s.APIs, s.Given.APIs, r.APIs)
	for _, api := range apisAskedBy(chart) {
		if slices.Contains(s.Given.APIs, path.Dir(api)) {
			known = append(known, api)
		}
	}
	// A comma would start another entry of the flag, and a quote would make helm refuse it.
	return slices.DeleteFunc(known, func(api string) bool { return strings.ContainsAny(api, `," `) })
}

// apisDefinedBy returns those of the CRDs in the folders crds of a chart, which an install applies first.
func apisDefinedBy(chart render.Tree) (apis []string) {
	for name, text := range chart {
		if name = filepath.ToSlash(name); strings.Contains(name, "/crds/") && !strings.Contains(name, "/templates/") {
			for _, o := range render.ObjectsOf(name, text) {
				apis = append(apis, o.DefinedAPIs()...)
			}
		}
	}
	slices.Sort(apis)
	return apis
}

// customAPI matches a string such as "keda.sh/v1alpha1" or "keda.sh/v1alpha1/ScaledObject", and captures its group too.
var customAPI = regexp.MustCompile(`"(([a-z0-9-]+(?:\.[a-z0-9-]+)+)/v\d[a-z0-9]*(?:/[A-Z]\w*)?)"`)

// apisAskedBy returns the APIs of CRDs that a chart's templates ask for by name.
func apisAskedBy(chart render.Tree) (asked []string) {
	for name, text := range chart {
		if !strings.Contains(filepath.ToSlash(name), "/templates/") {
			continue
		}
		for line := range bytes.Lines(text) {
			if !bytes.Contains(line, []byte("APIVersions")) && !bytes.Contains(line, []byte("apiVersions.has")) {
				continue
			}
			for _, match := range customAPI.FindAllSubmatch(line, -1) {
				if !isBuiltInGroup(string(match[2])) {
					asked = append(asked, string(match[1]))
				}
			}
		}
	}
	slices.Sort(asked)
	return slices.Compact(asked)
}

// missedAPIs returns those that a chart asks for, and that the cluster is not known to have.
func (r *Release) missedAPIs(s *render.Session, chart render.Tree) []string {
	known := r.knownAPIs(s, chart)
	return slices.DeleteFunc(apisAskedBy(chart), func(api string) bool { return slices.Contains(known, api) })
}

// isBuiltInGroup tells networking.k8s.io from gateway.networking.k8s.io and autoscaling.k8s.io, which CRDs define.
func isBuiltInGroup(group string) bool {
	return slices.ContainsFunc(builtInAPIs(), func(api string) bool { return strings.HasPrefix(api, group+"/") })
}

// withAPIs returns a call for a cluster that has some more APIs.
func withAPIs(call render.Call, apis []string) render.Call {
	call.Args = slices.Insert(slices.Clone(call.Args), 1, "--api-versions="+strings.Join(apis, ","))
	return call
}

// listAPIs is the remedy for some APIs that a cluster may have.
func listAPIs(apis []string) string {
	var groupVersions []string
	for _, api := range apis {
		groupVersions = append(groupVersions, strings.Join(strings.Split(api, "/")[:2], "/"))
	}
	return "say what `kubectl api-versions` prints; for example, " +
		render.AddToProjectFile("apiVersions", "["+strings.Join(slices.Compact(groupVersions), ", ")+"]")
}

// unknownAPIs renders a chart again as if the cluster had the APIs that it has missed. They matter if that changes
// where pods go, as a ScaledObject does. One that only adds a ServiceMonitor does not.
func unknownAPIs(ctx context.Context, s *render.Session, call render.Call, first render.Output) []workload.Unknown {
	if len(first.MissedAPIs) == 0 || s.Given.APIs != nil {
		return nil
	}
	second, err := s.Run(ctx, withAPIs(call, first.MissedAPIs))
	// A chart that fails with them is not installed so.
	if err != nil || !s.PlacementDiffers(render.ObjectsOf("", first.Text), render.ObjectsOf("", second)) {
		return nil
	}
	return []workload.Unknown{{
		What: "whether the cluster has " + phrase.Or(first.MissedAPIs), Remedy: listAPIs(first.MissedAPIs),
	}}
}

// failedTemplate matches the place in helm's complaint, such as web/templates/secret.yaml:2, and captures the path
// within the chart.
var failedTemplate = regexp.MustCompile(`[\w.-]+/((?:charts/[\w.-]+/)*templates/[\w./-]+):\d+`)

var lookupCall = regexp.MustCompile(`\blookup\s+["$(.]`)

// explain returns an Unseen for a chart that has failed only for want of its cluster, and else the same error.
func (r *Release) explain(ctx context.Context, s *render.Session, call render.Call, missed []string, err error) error {
	failure := new(sandbox.Failure)
	if !errors.As(err, &failure) {
		return err
	}
	if len(missed) > 0 && s.Given.APIs == nil {
		if _, err := s.Run(ctx, withAPIs(call, missed)); err == nil {
			return render.Unseen{
				Reason: "its chart fails unless the cluster has " + phrase.Or(missed), Remedy: listAPIs(missed),
			}
		}
	}
	for _, place := range failedTemplate.FindAllStringSubmatch(failure.Stderr, -1) {
		if lookupCall.Match(call.Tree[filepath.FromSlash(path.Join(chartInTree, place[1]))]) {
			return render.Unseen{
				Reason: "its chart looks up objects in the cluster, and fails without them (" + failure.Stderr + ")",
				Remedy: r.readFromCluster(),
			}
		}
	}
	return err
}

// builtInAPIs are the kinds that charts ask for. helm install knows those of the cluster, and helm template none.
func builtInAPIs() (apis []string) {
	for _, group := range [][]string{
		{"v1", "Pod", "Service", "ConfigMap", "Secret", "ServiceAccount", "PersistentVolumeClaim"},
		{"apps/v1", "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"},
		{"autoscaling/v1", "HorizontalPodAutoscaler"},
		{"autoscaling/v2", "HorizontalPodAutoscaler"},
		{"batch/v1", "Job", "CronJob"},
		{"policy/v1", "PodDisruptionBudget"},
		{"networking.k8s.io/v1", "Ingress", "IngressClass", "NetworkPolicy"},
		{"rbac.authorization.k8s.io/v1", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"},
		{"scheduling.k8s.io/v1", "PriorityClass"},
		{"storage.k8s.io/v1", "StorageClass", "CSIDriver"},
		{"apiextensions.k8s.io/v1", "CustomResourceDefinition"},
		{"apiregistration.k8s.io/v1", "APIService"},
		{"admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"},
	} {
		for _, kind := range group[1:] {
			apis = append(apis, group[0]+"/"+kind)
		}
	}
	return apis
}
