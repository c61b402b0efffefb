package workload

import (
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/fieldpath"
)

// An Unknown is something that may make an object in the cluster differ from the one that was read.
type Unknown struct {
	// What names it, as in "the value of ${REPLICAS}".
	What string `json:"what"`
	// Bearing says when it can change a verdict.
	Bearing Bearing `json:"-"`
	// Remedy says what would settle it, as in "define REPLICAS in postBuild.substitute". It may be empty.
	Remedy string `json:"remedy,omitempty"`
}

// Matters is the one rule for whether something unknown makes verdicts unknown.
// Nodes that are made up have the labels and the room that a workload asks for, whatever those are.
func (u Unknown) Matters(nodesAreGiven bool) bool {
	return u.Bearing == Always || u.Bearing == OnGivenNodes && nodesAreGiven
}

// A Bearing says when a value can change a verdict. The zero value is Always, so that doubt is the default.
type Bearing uint8

// The bearings.
const (
	Always Bearing = iota
	OnGivenNodes
	// AsLabel is that of a label or a selector. Its text does not matter, as long as the two agree.
	AsLabel
	// AsName is that of a name by which objects find each other. Its text does not matter either.
	AsName
	Never
)

// bearings has the fields of Kubernetes' objects that bear on placement, with all that is under them.
// Those of a pod stand as they do in a Pod.
var bearings = map[string]Bearing{
	"kind": AsName, "metadata.name": AsName, "metadata.namespace": AsName,
	"metadata.labels": AsLabel, "spec.selector": AsLabel,

	"spec.replicas": Always, "spec.parallelism": Always, "spec.strategy": Always, "spec.updateStrategy": Always,
	"spec.podManagementPolicy": Always, "spec.volumeClaimTemplates": AsName, "spec.workloadRef": AsName,

	"spec." + ConstraintsField: Always, "spec.affinity": Always, "spec.affinity.nodeAffinity": OnGivenNodes,
	"spec.nodeSelector": OnGivenNodes, "spec.tolerations": OnGivenNodes, "spec.resources": OnGivenNodes,
	"spec.containers.resources": OnGivenNodes, "spec.initContainers.resources": OnGivenNodes,
	"spec.containers.ports.hostPort": Always, "spec.initContainers.ports.hostPort": Always, "spec.hostNetwork": Always,
	"spec.nodeName": AsName, "spec.schedulerName": AsName, "spec.priorityClassName": AsName,
	"spec.runtimeClassName": AsName, "spec.volumes.persistentVolumeClaim": AsName, "spec.volumes.ephemeral": AsName,

	"spec.accessModes": AsName, "spec.storageClassName": AsName,
	"spec.minAvailable": Always, "spec.maxUnavailable": Always, "spec.unhealthyPodEvictionPolicy": Always,
	"spec.minReplicas": Always, "spec.maxReplicas": Always, "spec.scaleTargetRef": AsName,
	"spec.minReplicaCount": Always, "spec.maxReplicaCount": Always,
}

// BearingOf returns that of the value at a path of an object. It goes by the place that Kubernetes defines, and never
// by a key that a user has chosen: an annotation or a label that is called "replicas" is like any other.
func BearingOf(path fieldpath.Path) Bearing {
	keys := keysInPod(path)
	for length := min(len(keys), longestBearingPath); length > 0; length-- {
		bearing, isKnown := bearings[strings.Join(keys[:length], ".")]
		switch {
		case isKnown && bearing == Always && slices.Contains(keys[length:], "labelSelector"):
			return AsLabel
		case isKnown:
			return bearing
		}
	}
	return Never
}

const longestBearingPath = 4

// HoldsBearingField reports whether a path leads to a field that bears on placement, or to a part that has one.
func HoldsBearingField(path fieldpath.Path) bool {
	start := strings.Join(append(keysInPod(path), ""), ".")
	for field := range bearings {
		if strings.HasPrefix(field, start) {
			return true
		}
	}
	return BearingOf(path) != Never
}

// keysInPod returns the keys of a path, less those that lead to a pod template.
func keysInPod(path fieldpath.Path) (keys []string) {
	steps, _ := path.Steps()
	for _, step := range steps {
		switch {
		case step.IsIndex:
		case slices.Equal(keys, []string{"spec"}) && (step.Key == "template" || step.Key == "jobTemplate"),
			len(keys) == 0 && step.Key == "template":
			keys = nil
		default:
			keys = append(keys, step.Key)
		}
	}
	return keys
}
