// Package v1 is the API of an operator that runs caches.
//
// +groupName=example.com
// +kubebuilder:object:generate=true
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/spread"
)

// A Cache is a replicated cache server.
// +kubebuilder:object:root=true
type Cache struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec CacheSpec `json:"spec"`
}

// CacheSpec is what a user asks for.
type CacheSpec struct {
	// Replicas is the number of servers.
	// +kubebuilder:validation:Minimum=0
	Replicas int32 `json:"replicas"`

	// Spread says how the servers are spread. If it is omitted, they prefer different zones and nodes.
	// +optional
	Spread *spread.Spec `json:"spread,omitempty"`
}
