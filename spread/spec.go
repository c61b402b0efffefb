package spread

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A blank line parts the markers of each type from its comment. controller-gen reads them there, and go doc does not.

// +kubebuilder:object:generate=true

// Spec says how a workload's pods are spread. It is the parameter of the
// KubeVela topologyspreadconstraints trait, field for field, for use in a
// custom resource or a configuration file.
type Spec struct {
	// Constraints must all be satisfied when a pod is placed. An empty list removes the workload's constraints.
	// +kubebuilder:validation:MaxItems=20
	// +listType=map
	// +listMapKey=topologyKey
	// +listMapKey=whenUnsatisfiable
	Constraints []ConstraintSpec `json:"constraints" yaml:"constraints"`
}

// +kubebuilder:validation:XValidation:rule="!has(self.minDomains) || self.whenUnsatisfiable == 'DoNotSchedule'",message="is allowed only with whenUnsatisfiable DoNotSchedule",fieldPath=".minDomains"
// +kubebuilder:validation:XValidation:rule="!has(self.matchLabelKeys) || !has(self.labelSelector) || !has(self.labelSelector.matchLabels) || !self.matchLabelKeys.exists(key, key in self.labelSelector.matchLabels)",message="a key is also in labelSelector.matchLabels",fieldPath=".matchLabelKeys"
// +kubebuilder:validation:XValidation:rule="!has(self.matchLabelKeys) || !has(self.labelSelector) || !has(self.labelSelector.matchExpressions) || !self.labelSelector.matchExpressions.exists(e, e.key in self.matchLabelKeys)",message="a key is also in labelSelector.matchExpressions",fieldPath=".matchLabelKeys"
// +kubebuilder:validation:XValidation:rule="!has(self.labelSelector) || !has(self.labelSelector.matchExpressions) || size(self.labelSelector.matchExpressions) == 0 || self.labelSelector.matchExpressions.exists(e, e.operator in ['In', 'Exists']) || (has(self.labelSelector.matchLabels) && size(self.labelSelector.matchLabels) > 0) || (has(self.matchLabelKeys) && size(self.matchLabelKeys) > 0)",message="with only NotIn and DoesNotExist, it counts the pods of every workload in the namespace",fieldPath=".labelSelector"
// +kubebuilder:object:generate=true

// ConstraintSpec spreads pods over the values of one node label.
type ConstraintSpec struct {
	// MaxSkew is how many more matching pods a domain may hold than the emptiest one.
	// +kubebuilder:validation:Minimum=1
	MaxSkew int32 `json:"maxSkew" yaml:"maxSkew"`

	// TopologyKey is the node label whose values are the domains, such as topology.kubernetes.io/zone.
	// +kubebuilder:validation:MinLength=1
	TopologyKey string `json:"topologyKey" yaml:"topologyKey"`

	// WhenUnsatisfiable says whether a pod that would exceed maxSkew stays Pending (DoNotSchedule, the default)
	// or is placed where it adds the least skew (ScheduleAnyway).
	// +kubebuilder:validation:Enum=DoNotSchedule;ScheduleAnyway
	// +kubebuilder:default=DoNotSchedule
	// +optional
	WhenUnsatisfiable corev1.UnsatisfiableConstraintAction `json:"whenUnsatisfiable,omitempty" yaml:"whenUnsatisfiable,omitempty"`

	// LabelSelector selects the pods to count. If it is omitted, they are the workload's own.
	// An empty selector counts none.
	// +optional
	LabelSelector *SelectorSpec `json:"labelSelector,omitempty" yaml:"labelSelector,omitempty"`

	// MinDomains makes the scheduler act as if an empty domain existed while there are fewer than this.
	// It needs DoNotSchedule.
	// +kubebuilder:validation:Minimum=1
	// +optional
	MinDomains *int32 `json:"minDomains,omitempty" yaml:"minDomains,omitempty"`

	// NodeAffinityPolicy says whether nodes outside the pod's node selector and affinity are left out (Honor)
	// or counted (Ignore). If it is omitted, Kubernetes acts as with Honor.
	// +kubebuilder:validation:Enum=Honor;Ignore
	// +optional
	NodeAffinityPolicy *corev1.NodeInclusionPolicy `json:"nodeAffinityPolicy,omitempty" yaml:"nodeAffinityPolicy,omitempty"`

	// NodeTaintsPolicy says whether nodes with taints that the pod does not tolerate are left out (Honor)
	// or counted (Ignore). If it is omitted, Kubernetes acts as with Ignore.
	// +kubebuilder:validation:Enum=Honor;Ignore
	// +optional
	NodeTaintsPolicy *corev1.NodeInclusionPolicy `json:"nodeTaintsPolicy,omitempty" yaml:"nodeTaintsPolicy,omitempty"`

	// MatchLabelKeys are label keys on which a counted pod must agree with the pod being scheduled,
	// such as pod-template-hash.
	// +kubebuilder:validation:MaxItems=20
	// +listType=set
	// +optional
	MatchLabelKeys []LabelKey `json:"matchLabelKeys,omitempty" yaml:"matchLabelKeys,omitempty"`
}

// +structType=atomic
// +kubebuilder:object:generate=true

// SelectorSpec selects the pods that meet all of its requirements. It is a
// label selector whose operators default to In.
type SelectorSpec struct {
	// MatchLabels are labels that a pod must have.
	// +kubebuilder:validation:MaxProperties=64
	// +kubebuilder:validation:XValidation:rule="self.all(key, key.indexOf('/') <= 253 && key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))",message="a key is not a label key"
	// +optional
	MatchLabels map[string]LabelValue `json:"matchLabels,omitempty" yaml:"matchLabels,omitempty"`

	// MatchExpressions are further requirements on a pod's labels.
	// +kubebuilder:validation:MaxItems=20
	// +listType=atomic
	// +optional
	MatchExpressions []RequirementSpec `json:"matchExpressions,omitempty" yaml:"matchExpressions,omitempty"`
}

// +kubebuilder:validation:XValidation:rule="(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",message="In and NotIn need values, and Exists and DoesNotExist take none",fieldPath=".values"
// +kubebuilder:object:generate=true

// RequirementSpec is a requirement on one label of a pod.
type RequirementSpec struct {
	// Key is the label to look at.
	Key LabelKey `json:"key" yaml:"key"`

	// Operator says how the label must relate to the values. The default is In.
	// +kubebuilder:validation:Enum=In;NotIn;Exists;DoesNotExist
	// +kubebuilder:default=In
	// +optional
	Operator metav1.LabelSelectorOperator `json:"operator,omitempty" yaml:"operator,omitempty"`

	// Values are for In and NotIn. The other operators take none.
	// +listType=atomic
	// +optional
	Values []LabelValue `json:"values,omitempty" yaml:"values,omitempty"`
}

// +kubebuilder:validation:MaxLength=317
// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$`
// +kubebuilder:validation:XValidation:rule="self.indexOf('/') <= 253",message="the prefix is longer than 253 characters"

// A LabelKey is the key of a label, such as app.kubernetes.io/name.
type LabelKey = string

// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$`

// A LabelValue is the value of a label.
type LabelValue = string
