package sim

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/phrase"
)

// A Step is something that happens to the cluster. After each, Pending pods are tried again.
type Step struct {
	verb       verb
	key, value string // of the nodes that it is about
	replicas   int
	workload   string
}

type verb string

const (
	scale   verb = "scale"
	rollout verb = "rollout"
	drain   verb = "drain"
	outage  verb = "outage"
	addNode verb = "add-node"
)

// Scale sets the replicas of every Deployment, StatefulSet, ReplicaSet and ReplicationController.
func Scale(replicas int) Step { return Step{verb: scale, replicas: replicas} }

// Rollout gives every Deployment and StatefulSet a new revision, as kubectl rollout restart does.
func Rollout() Step { return Step{verb: rollout} }

// For limits a [Scale] or [Rollout] to the workloads with a name.
func (s Step) For(workload string) Step {
	s.workload = workload
	return s
}

// Drain cordons a node and evicts its pods.
func Drain(node string) Step { return Step{verb: drain, value: node} }

// Outage makes the nodes with a label unreachable, and removes their pods. The nodes stay in the cluster.
func Outage(key, value string) Step { return Step{verb: outage, key: key, value: value} }

// AddNode adds a node to a zone, which may be new. It is a copy, without taints, of the zone's first node or else the cluster's.
func AddNode(zone string) Step { return Step{verb: addNode, value: zone} }

// ParseStep reads scale=N, scale=NAME:N, rollout, rollout=NAME, drain=NODE, outage=ZONE, outage=KEY=VALUE or add-node=ZONE.
func ParseStep(text string) (Step, error) {
	name, argument, _ := strings.Cut(text, "=")
	usage := map[verb]string{scale: "scale=3 or scale=NAME:3", drain: "drain=NODE", outage: "outage=ZONE or outage=KEY=VALUE", addNode: "add-node=ZONE"}[verb(name)]
	malformed := errors.New(phrase.Quote(text) + " is not a step; write " + usage)
	switch {
	case verb(name) == rollout:
		return Rollout().For(argument), nil
	case usage == "":
		return Step{}, errors.New("unknown step: " + phrase.NotOneOf(verb(name), []verb{scale, rollout, drain, outage, addNode}))
	case argument == "":
		return Step{}, malformed
	case verb(name) == scale:
		cut := strings.LastIndex(argument, ":")
		replicas, err := strconv.Atoi(argument[cut+1:])
		if err != nil || replicas < 0 {
			return Step{}, malformed
		}
		return Scale(replicas).For(argument[:max(cut, 0)]), nil
	case verb(name) == outage:
		if key, value, isLabel := strings.Cut(argument, "="); isLabel {
			return Outage(key, value), nil
		}
		return Outage(corev1.LabelTopologyZone, argument), nil
	}
	return Step{verb: verb(name), value: argument}, nil
}

// String returns the step as [ParseStep] reads it.
func (s Step) String() string {
	switch {
	case s.verb == scale && s.workload != "":
		return fmt.Sprintf("scale=%s:%d", s.workload, s.replicas)
	case s.verb == scale:
		return fmt.Sprintf("scale=%d", s.replicas)
	case s.verb == rollout:
		return strings.TrimSuffix("rollout="+s.workload, "=")
	case s.verb == outage && s.key != corev1.LabelTopologyZone:
		return "outage=" + s.key + "=" + s.value
	}
	return string(s.verb) + "=" + s.value
}
