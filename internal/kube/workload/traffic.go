package workload

import "slices"

// The kinds that configure admission webhooks.
const (
	MutatingWebhooksKind   = "MutatingWebhookConfiguration"
	ValidatingWebhooksKind = "ValidatingWebhookConfiguration"
)

var kindsBeforeServices = map[string][]string{
	"networking.k8s.io":            {"Ingress"},
	"gateway.networking.k8s.io":    {"HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"},
	"admissionregistration.k8s.io": {MutatingWebhooksKind, ValidatingWebhooksKind},
	"apiregistration.k8s.io":       {"APIService"},
}

// LeadsToService reports whether objects of a kind send traffic to a Service, from outside or from the API server.
func LeadsToService(group, kind string) bool {
	return slices.Contains(kindsBeforeServices[group], kind)
}
