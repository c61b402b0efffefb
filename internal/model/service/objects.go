package service

import (
	"cmp"
	"encoding/json"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/inventory"
)

// sorted is what the objects of an input say about traffic.
type sorted struct {
	services   []*Service
	configMaps map[types.NamespacedName]map[string]string
	// routed are the Services behind an Ingress or a Gateway, and calledByAPIServer those of webhooks and APIServices.
	routed, calledByAPIServer []types.NamespacedName
	webhooks                  []*Webhook
}

func sortObjects(objects []runtime.Object) sorted {
	s := sorted{configMaps: map[types.NamespacedName]map[string]string{}}
	for i, obj := range objects {
		if service, isService := workload.As[corev1.Service](obj, "Service"); isService {
			s.services = append(s.services, &Service{Service: service, Index: i})
			continue
		}
		if configMap, isConfigMap := workload.As[corev1.ConfigMap](obj, "ConfigMap"); isConfigMap {
			s.configMaps[nameOf(configMap)] = configMap.Data
			continue
		}
		switch kind := trafficKindOf(obj); kind {
		case "":
		case "Ingress":
			s.addIngress(read[networkingv1.Ingress](obj))
		case "APIService":
			s.addCalledByAPIServer(read[apiService](obj).Spec.Service)
		case workload.MutatingWebhooksKind, workload.ValidatingWebhooksKind:
			// A mutating webhook has every field of a validating one.
			s.addWebhooks(i, kind, read[admissionv1.ValidatingWebhookConfiguration](obj))
		default:
			s.addRoute(read[route](obj))
		}
	}
	return s
}

// trafficKindOf returns the kind of an object that leads traffic to a Service, and "" for any other.
func trafficKindOf(obj runtime.Object) string {
	switch obj.(type) { // a typed object need not say what it is
	case *networkingv1.Ingress:
		return "Ingress"
	case *admissionv1.MutatingWebhookConfiguration:
		return workload.MutatingWebhooksKind
	case *admissionv1.ValidatingWebhookConfiguration:
		return workload.ValidatingWebhooksKind
	}
	if kind := obj.GetObjectKind().GroupVersionKind(); workload.LeadsToService(kind.Group, kind.Kind) {
		return kind.Kind
	}
	return ""
}

// read returns the fields of an object that a type has. It passes over a value of the wrong type, such as
// a placeholder for a port, since the other fields still say where the traffic goes.
func read[T any](obj runtime.Object) *T {
	into := new(T)
	if text, err := json.Marshal(obj); err == nil {
		_ = json.Unmarshal(text, into)
	}
	return into
}

func (s *sorted) addIngress(ingress *networkingv1.Ingress) {
	backends := []*networkingv1.IngressBackend{ingress.Spec.DefaultBackend}
	for _, rule := range ingress.Spec.Rules {
		if rule.HTTP == nil {
			continue
		}
		for _, path := range rule.HTTP.Paths {
			backends = append(backends, &path.Backend)
		}
	}
	for _, backend := range backends {
		if backend != nil && backend.Service != nil {
			name := types.NamespacedName{Namespace: inventory.NamespaceOf(ingress), Name: backend.Service.Name}
			s.routed = append(s.routed, name)
		}
	}
}

// A route is what the Gateway API's HTTPRoute, GRPCRoute, TLSRoute, TCPRoute and UDPRoute have in common.
type route struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ParentRefs []reference `json:"parentRefs"`
		Rules      []struct {
			BackendRefs []reference `json:"backendRefs"`
		} `json:"rules"`
	} `json:"spec"`
}

type reference struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func (s *sorted) addRoute(r *route) {
	// A route whose parent is a Service belongs to a mesh, and lets nothing in from outside.
	if !slices.ContainsFunc(r.Spec.ParentRefs, func(parent reference) bool { return parent.Kind != "Service" }) {
		return
	}
	for _, rule := range r.Spec.Rules {
		for _, backend := range rule.BackendRefs {
			if backend.Kind == "" || backend.Kind == "Service" {
				namespace := cmp.Or(backend.Namespace, inventory.NamespaceOf(r))
				s.routed = append(s.routed, types.NamespacedName{Namespace: namespace, Name: backend.Name})
			}
		}
	}
}

type apiService struct {
	Spec struct {
		Service *admissionv1.ServiceReference `json:"service"`
	} `json:"spec"`
}

func (s *sorted) addCalledByAPIServer(service *admissionv1.ServiceReference) {
	if service != nil {
		s.calledByAPIServer = append(s.calledByAPIServer, referredName(service))
	}
}

func referredName(service *admissionv1.ServiceReference) types.NamespacedName {
	return types.NamespacedName{Namespace: cmp.Or(service.Namespace, metav1.NamespaceDefault), Name: service.Name}
}

// addWebhooks keeps the first configuration of a name: a manifest comes before what the cluster has of it today.
func (s *sorted) addWebhooks(index int, kind string, configuration *admissionv1.ValidatingWebhookConfiguration) {
	name := kind + "/" + configuration.Name
	if slices.ContainsFunc(s.webhooks, func(known *Webhook) bool { return known.Configuration == name }) {
		return
	}
	for position, spec := range configuration.Webhooks {
		s.addCalledByAPIServer(spec.ClientConfig.Service)
		webhook := &Webhook{ValidatingWebhook: spec, Configuration: name, Index: index, Position: position}
		s.webhooks = append(s.webhooks, webhook)
	}
}
