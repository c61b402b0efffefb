package inventory

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/kube/workload"
)

// A quorumStore is a program that serves only while a majority of its members does.
type quorumStore struct {
	name string
	// A container runs it if it has one of the images, or declares the port on which the members talk to each other.
	images   []string
	peerPort int32
	// votes, if set, tells the pods that vote from others with the same image.
	votes func(w *Deployed, c corev1.Container) bool
}

var quorumStores = []quorumStore{
	{name: "etcd", images: []string{"etcd"}, peerPort: 2380},
	{name: "ZooKeeper", images: []string{"zookeeper", "cp-zookeeper"}, peerPort: 3888},
	{name: "ClickHouse Keeper", images: []string{"clickhouse-keeper"}},
	{name: "Consul", images: []string{"consul", "consul-enterprise"}, votes: declaresPort(8300)},
	{name: "CockroachDB", images: []string{"cockroach"}},
	{name: "Galera", images: []string{"mariadb-galera", "percona-xtradb-cluster"}},
	{name: "Redis Sentinel", images: []string{"redis-sentinel", "valkey-sentinel"}, peerPort: 26379},
	{name: "RabbitMQ", images: []string{"rabbitmq"}},
	{name: "Kafka", images: []string{"kafka", "cp-kafka"}, votes: hasControllerPort},
	{name: "Elasticsearch", images: []string{"elasticsearch"}, votes: mayBeMaster},
	{name: "OpenSearch", images: []string{"opensearch"}, votes: mayBeMaster},
	{name: "MongoDB", images: []string{"mongo", "mongodb", "percona-server-mongodb"}, votes: needsNoArbiter},
	{name: "Vault", images: []string{"vault", "vault-enterprise"}, votes: keepsOwnData},
	{name: "OpenBao", images: []string{"openbao"}, votes: keepsOwnData},
	{name: "NATS JetStream", images: []string{"nats"}, votes: keepsOwnData},
}

// QuorumStore returns the name of the well-known quorum store that a StatefulSet runs, or "".
func (w *Deployed) QuorumStore() string {
	if w.Kind != workload.StatefulSet {
		return ""
	}
	for _, c := range w.Spec.Containers {
		for _, store := range quorumStores {
			isRun := slices.Contains(store.images, imageName(c)) ||
				store.peerPort != 0 && declaresPort(store.peerPort)(w, c)
			if isRun && (store.votes == nil || store.votes(w, c)) {
				return store.name
			}
		}
	}
	return ""
}

func declaresPort(number int32) func(*Deployed, corev1.Container) bool {
	return func(_ *Deployed, c corev1.Container) bool {
		return slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return p.ContainerPort == number })
	}
}

// hasControllerPort tells Kafka's controllers from its brokers.
func hasControllerPort(_ *Deployed, c corev1.Container) bool {
	return slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return p.Name == "controller" })
}

// mayBeMaster leaves out the nodes whose roles are only to hold or to route data.
func mayBeMaster(_ *Deployed, c corev1.Container) bool {
	for _, variable := range c.Env {
		switch strings.TrimPrefix(variable.Name, "ELASTICSEARCH_") {
		case "node.roles", "NODE_ROLES", "OPENSEARCH_NODE_ROLES":
			return strings.Contains(variable.Value, "master") || strings.Contains(variable.Value, "cluster_manager")
		case "node.master":
			return variable.Value == "true"
		}
	}
	return true
}

// needsNoArbiter leaves out a pair, which usually has a third vote in another StatefulSet.
func needsNoArbiter(w *Deployed, _ corev1.Container) bool { return w.Replicas != 2 }

// keepsOwnData is for programs that run Raft only if they store the data themselves.
func keepsOwnData(w *Deployed, _ corev1.Container) bool { return w.HasClaims() }
