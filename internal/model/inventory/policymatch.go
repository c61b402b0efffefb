package inventory

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/kube/workload"
)

// An answer says whether a policy selects an object. A policy counts unless its match is no, or its exclude is yes.
// The order makes min the "and" of two answers, and max their "or".
type answer uint8

const (
	no answer = iota
	maybe
	yes
)

func answerOf(isTrue bool) answer {
	if isTrue {
		return yes
	}
	return no
}

// A request is an object that is admitted for a workload: the workload, one of its pods, or what stands between them.
type request struct {
	// name and resource are "" if they are not known.
	kind, resource, namespace, name string
	labels, namespaceLabels         partialLabels
}

// partialLabels are those of an object of which not all are known. isOpen reports whether a key's value is not.
type partialLabels struct {
	known  map[string]string
	isOpen func(key string) bool
}

func (inv *Inventory) requestsFor(w *Deployed) []request {
	namespaceLabels, isKnown := inv.NamespaceLabels(w.Namespace())
	inNamespace := partialLabels{namespaceLabels, func(key string) bool {
		_, has := namespaceLabels[key]
		return !has && (!isKnown || key == corev1.LabelMetadataName)
	}}
	of := func(kind *workload.Kind, labels partialLabels) request {
		return request{
			kind: kind.Name, resource: kind.Resource, namespace: w.Namespace(),
			labels: labels, namespaceLabels: inNamespace,
		}
	}
	unknown := partialLabels{isOpen: func(string) bool { return true }}
	ofPods := partialLabels{w.Labels, w.ControllerAdds}
	own := of(w.Kind, partialLabels{w.Meta.GetLabels(), func(string) bool { return false }})
	own.name = w.Meta.GetName()

	requests := []request{own, of(workload.Pod, ofPods)}
	switch {
	case w.KindName != w.Kind.Name: // a controller that is not Kubernetes' own may make its pods in any way
		requests[0].kind, requests[0].resource, requests[0].name, requests[0].labels = w.KindName, "", "", unknown
		for _, kind := range []*workload.Kind{workload.Deployment, workload.StatefulSet, workload.ReplicaSet} {
			requests = append(requests, of(kind, unknown))
		}
	case w.Kind == workload.Deployment:
		requests = append(requests, of(workload.ReplicaSet, ofPods))
	case w.Kind == workload.CronJob:
		requests = append(requests, of(workload.Job, unknown))
	}
	return requests
}

// A filter selects the requests that meet all its fields. An empty field asks nothing, and texts may have wildcards.
type filter struct {
	kinds, resources, namespaces, names []string
	labels, namespaceLabels             *metav1.LabelSelector
	// asksMore says that it also asks for what cannot be told here, such as who makes the request.
	asksMore bool
}

func (f filter) isEmpty() bool {
	hasSelector := f.labels != nil || f.namespaceLabels != nil
	return len(f.kinds)+len(f.namespaces)+len(f.names) == 0 && !hasSelector && !f.asksMore
}

func (f filter) selects(r request) answer {
	result := min(
		anyPart(f.kinds, r.kind), anyPart(f.resources, r.resource),
		anyPattern(f.namespaces, r.namespace), anyPattern(f.names, r.name),
		r.labels.meet(f.labels), r.namespaceLabels.meet(f.namespaceLabels),
	)
	if f.asksMore {
		return min(result, maybe)
	}
	return result
}

type (
	allOf []filter
	anyOf []allOf
)

var everything = anyOf{{{}}}

func (alternatives anyOf) selects(r request) (result answer) {
	for _, filters := range alternatives {
		all := yes
		for _, f := range filters {
			all = min(all, f.selects(r))
		}
		result = max(result, all)
	}
	return result
}

// anyPattern matches a text, which is "" if it is not known, against patterns with wildcards or variables.
func anyPattern(patterns []string, text string) (result answer) {
	if len(patterns) == 0 {
		return yes
	}
	for _, pattern := range patterns {
		matches, err := path.Match(pattern, text)
		if err != nil || text == "" || strings.Contains(pattern, "{") {
			result = max(result, maybe)
		} else {
			result = max(result, answerOf(matches))
		}
	}
	return result
}

// anyPart is [anyPattern] for a kind or a resource. A pattern may have a group and a version before that, and a
// subresource after it, as in apps/v1/Deployment/scale.
func anyPart(patterns []string, text string) (result answer) {
	if len(patterns) == 0 {
		return yes
	}
	for _, pattern := range patterns {
		parts := strings.Split(pattern, "/")
		if len(parts) == 1 {
			result = max(result, anyPattern(parts, text))
			continue
		}
		if parts[len(parts)-1] != "*" { // in */Pod, the star is for the version
			parts = slices.DeleteFunc(parts, func(part string) bool { return part == "*" })
		}
		result = max(result, min(anyPattern(parts, text), maybe))
	}
	return result
}

func (l partialLabels) meet(selector *metav1.LabelSelector) answer {
	result := yes
	for _, requirement := range workload.Requirements(selector) {
		hasWildcard := strings.ContainsAny(requirement.Key+strings.Join(requirement.Values, ""), "*?{")
		if hasWildcard || l.isOpen(requirement.Key) {
			result = min(result, maybe)
		} else {
			result = min(result, answerOf(workload.Meets(l.known, requirement)))
		}
	}
	return result
}
