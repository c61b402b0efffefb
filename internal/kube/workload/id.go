package workload

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// An ID says which object is meant. Events, verdicts, findings and edits refer to a workload by its ID,
// because a name alone is not unique: a Deployment and a StatefulSet may both be called "cache".
type ID struct {
	// Cluster is empty where only one cluster is in play, as in the model.
	Cluster string
	Kind    string
	// Namespace is "default" for an object that names none.
	Namespace string
	Name      string
}

// NewID returns the ID of an object in no particular cluster.
func NewID(kind, namespace, name string) ID {
	return ID{Kind: kind, Namespace: cmp.Or(namespace, metav1.NamespaceDefault), Name: name}
}

// String returns the ID as the command line takes it, such as "Deployment/shop/web". It leaves out the cluster.
func (id ID) String() string { return id.Kind + "/" + id.Namespace + "/" + id.Name }

// ParseID reads Kind/name or Kind/namespace/name, as a baseline or a diagnostic has it. For "" it returns the zero ID.
func ParseID(text string) ID {
	if text == "" {
		return ID{}
	}
	kind, rest, _ := strings.Cut(text, "/")
	namespace, name, hasNamespace := strings.Cut(rest, "/")
	if !hasNamespace {
		return NewID(kind, "", rest)
	}
	return NewID(kind, namespace, name)
}

// ID returns the workload's ID, in no particular cluster.
func (w Workload) ID() ID { return NewID(w.KindName, w.Meta.GetNamespace(), w.Meta.GetName()) }

// ShortestAmong returns the bare name if no other ID of a list has that name, and else all of [ID.String].
func (id ID) ShortestAmong(all []ID) string {
	isNamesake := func(other ID) bool { return other.Name == id.Name && other != id }
	if id.Name == "" || slices.ContainsFunc(all, isNamesake) {
		return id.String()
	}
	return id.Name
}
