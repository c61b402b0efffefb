package service

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
)

// This file has the cases in which pods are ready, as the checks demand, and traffic may still not be served.

// UnprobedService returns a Service that sends traffic to the workload's replicas as soon as their containers start,
// or nil if there is none.
func (n *Node) UnprobedService() *Service {
	// An operator may add probes of its own, and the probes of running pods are not read.
	isAsWritten := n.Index >= 0 && (n.IsRollout || n.Kind != workload.Custom && n.KindName == n.Kind.Name)
	isProbed := func(c corev1.Container) bool {
		const injectedByIstio = "auto" // the image of a gateway whose whole container comes from a webhook
		return c.ReadinessProbe != nil || c.StartupProbe != nil || c.Image == injectedByIstio
	}
	if _, most := n.Counts(); most < 2 || !isAsWritten || n.Kind == workload.DaemonSet ||
		len(n.Spec.ReadinessGates) > 0 || slices.ContainsFunc(containersOf(n), isProbed) {
		return nil
	}
	for _, s := range n.Services {
		if !s.Spec.PublishNotReadyAddresses && !s.isOnlyForMetrics() {
			return s
		}
	}
	return nil
}

// isOnlyForMetrics reports whether all the ports are named for metrics. Such a Service needs no readiness probe.
func (s *Service) isOnlyForMetrics() bool {
	return len(s.Spec.Ports) > 0 && !slices.ContainsFunc(s.Spec.Ports, func(port corev1.ServicePort) bool {
		return !strings.Contains(port.Name, "metrics") && !strings.Contains(port.Name, "prometheus")
	})
}

// LocalPolicy returns the field with which a Service drops the traffic that reaches a node without one of its pods,
// or "". A LoadBalancer asks each node whether it has a pod, and a DaemonSet has one wherever it is wanted.
func (s *Service) LocalPolicy() fieldpath.Path {
	var field fieldpath.Path
	switch {
	case ptr.Deref(s.Spec.InternalTrafficPolicy, "") == corev1.ServiceInternalTrafficPolicyLocal:
		field = "spec.internalTrafficPolicy"
	case s.Spec.Type == corev1.ServiceTypeNodePort &&
		s.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal:
		field = "spec.externalTrafficPolicy"
	}
	if field == "" || slices.ContainsFunc(s.Backends, func(n *Node) bool { return n.Kind == workload.DaemonSet }) {
		return ""
	}
	return field
}
