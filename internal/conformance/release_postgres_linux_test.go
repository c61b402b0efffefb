//go:build release

package conformance

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/conformance/controlplane"
	"github.com/topospread/topospread/internal/conformance/program"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/manual"
	"github.com/topospread/topospread/internal/testkit/operated"
	"github.com/topospread/topospread/internal/testkit/trial"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

const (
	postgresClusters = "/apis/postgresql.cnpg.io/v1/namespaces/default/clusters"
	clusterLabel     = "cnpg.io/cluster"
)

// databases stands in for the kubelets, a provisioner of zonal volumes, and PostgreSQL, for CloudNativePG's pods.
type databases struct {
	*controlplane.ControlPlane
	t     *testing.T
	zones map[string]string

	mu   sync.Mutex
	pods []corev1.Pod
	// addresses has the one on loopback of each pod, by its name, and primaries the primary of each Cluster.
	addresses, primaries map[string]string
	certificates         map[string]*tls.Certificate
	lostZone             string
	// podsAreSlow keeps new pods Pending, and switchoversAreSlow keeps the next primary from taking over.
	podsAreSlow, switchoversAreSlow bool
}

// startDatabases starts a control plane with CloudNativePG, on three zones of two nodes.
func startDatabases(t *testing.T) *databases {
	d := &databases{
		ControlPlane: startWithNodeLifecycle(t), t: t, zones: map[string]string{},
		addresses: map[string]string{}, primaries: map[string]string{}, certificates: map[string]*tls.Certificate{},
	}
	for _, name := range []string{operated.DefaultClass, "other"} {
		class := storagev1.StorageClass{Provisioner: "disk.example.com", VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer)}
		class.Name = name
		class.Annotations = map[string]string{"storageclass.kubernetes.io/is-default-class": fmt.Sprint(name == operated.DefaultClass)}
		fixture.Must(controlplane.Create(t, d.ControlPlane, storageClasses, class))(t)
	}
	for _, node := range sim.Zones(2, 2, 2) {
		node.Labels["pool"], d.zones[node.Name] = "data", node.Labels[spread.Zone]
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: metav1.Now()}}
		fixture.Must(controlplane.Create(t, d.ControlPlane, nodes, node))(t)
	}
	d.StartCloudNativePG(t) // it makes sure that there is only loopback
	listener := fixture.Must(tls.Listen("tcp", ":8000", &tls.Config{GetCertificate: d.certificateFor}))(t)
	server := &http.Server{Handler: d, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(listener) }() // until it is closed
	t.Cleanup(func() { _ = server.Close() })
	return d
}

// podAt returns the pod that has an address, if its node is up.
func (d *databases) podAt(address net.Addr) (pod corev1.Pod, isUp bool) {
	i := slices.IndexFunc(d.pods, func(p corev1.Pod) bool { return d.addresses[p.Name]+":8000" == address.String() })
	if i < 0 {
		return pod, false
	}
	return d.pods[i], d.zones[d.pods[i].Spec.NodeName] != d.lostZone
}

func (d *databases) certificateFor(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if pod, isUp := d.podAt(hello.Conn.LocalAddr()); isUp && d.certificates[pod.Labels[clusterLabel]] != nil {
		return d.certificates[pod.Labels[clusterLabel]], nil
	}
	return nil, errors.New("no pod runs here")
}

// ServeHTTP answers the operator as a healthy instance would.
func (d *databases) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d.mu.Lock()
	defer d.mu.Unlock()
	pod, isUp := d.podAt(r.Context().Value(http.LocalAddrContextKey).(net.Addr))
	if !isUp || r.URL.Path != "/pg/status" {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	isPrimary := d.primaries[pod.Labels[clusterLabel]] == pod.Name
	primaryIsUp := slices.ContainsFunc(d.pods, func(p corev1.Pod) bool {
		return p.Name == d.primaries[pod.Labels[clusterLabel]] && controlplane.IsReady(p) && p.DeletionTimestamp == nil
	})
	_, _ = fmt.Fprintf(w, `{"systemID": "1", "isPrimary": %t, "isWalReceiverActive": %t, "currentLsn": "0/1", "receivedLsn": "0/1",
		"replayLsn": "0/1", "timeLineID": 1, "executableHash": "1", "instanceArch": "amd64", "loadedConfigurationHash": "1"}`,
		isPrimary, !isPrimary && primaryIsUp)
}

type postgresCluster struct {
	Metadata metav1.ObjectMeta
	Spec     struct{ Instances int }
	Status   struct {
		Phase, CurrentPrimary, TargetPrimary string
		ReadyInstances                       int
	}
}

// act does once all that is due, and reports whether every Cluster is healthy.
func (d *databases) act() (areHealthy bool) {
	t := d.t
	for _, claim := range controlplane.Get[corev1.PersistentVolumeClaimList](t, d.ControlPlane, "/api/v1/persistentvolumeclaims").Items {
		if node := claim.Annotations[controlplane.SelectedNode]; node != "" && claim.Spec.VolumeName == "" {
			_, err := controlplane.Create(t, d.ControlPlane, persistentVolumes, trial.Volume(&claim, spread.Zone, d.zones[node]))
			if err != nil && !apierrors.IsAlreadyExists(err) {
				t.Fatal(err)
			}
		}
	}
	pods := controlplane.Get[corev1.PodList](t, d.ControlPlane, controlplane.Pods+"?labelSelector=cnpg.io/podRole%3Dinstance").Items
	clusters := controlplane.Get[struct{ Items []postgresCluster }](t, d.ControlPlane, postgresClusters).Items
	d.mu.Lock()
	defer d.mu.Unlock()
	d.pods = pods
	for _, pod := range pods {
		isHeld := d.podsAreSlow && pod.Status.Phase == corev1.PodPending && pod.DeletionTimestamp == nil
		if pod.Spec.NodeName != "" && !isHeld {
			d.run(pod)
		}
	}
	areHealthy = true
	for _, c := range clusters {
		name, target := c.Metadata.Name, c.Status.TargetPrimary
		canBePrimary := func(pod corev1.Pod) bool { return pod.Name == target && controlplane.IsReady(pod) }
		if target != c.Status.CurrentPrimary && slices.ContainsFunc(pods, canBePrimary) && !d.switchoversAreSlow {
			d.primaries[name] = target
			d.Patch(t, postgresClusters+"/"+name+"/status", fmt.Sprintf(`{"status": {"currentPrimary": %q}}`, target))
		}
		areHealthy = areHealthy && c.Status.Phase == "Cluster in healthy state" && d.ready(name) == c.Spec.Instances
	}
	return areHealthy
}

func (d *databases) run(pod corev1.Pod) {
	cluster := pod.Labels[clusterLabel]
	if d.certificates[cluster] == nil {
		secret := controlplane.Get[corev1.Secret](d.t, d.ControlPlane, "/api/v1/namespaces/default/secrets/"+cluster+"-server")
		d.certificates[cluster] = new(fixture.Must(tls.X509KeyPair(secret.Data["tls.crt"], secret.Data["tls.key"]))(d.t))
	}
	if d.addresses[pod.Name] == "" {
		d.addresses[pod.Name] = fmt.Sprint("127.0.1.", len(d.addresses)+1)
	}
	if pod.Status.PodIP == "" {
		const patch = `{"status": {"podIP": %q, "podIPs": [{"ip": %[1]q}], "initContainerStatuses": [%s]}}`
		var finished []string
		for _, c := range pod.Spec.InitContainers {
			finished = append(finished, fmt.Sprintf(`{"name": %q, "image": "x", "imageID": "x", "ready": true, "restartCount": 0, "state": {"terminated": {"exitCode": 0}}}`, c.Name))
		}
		d.Patch(d.t, controlplane.PathOf(pod)+"/status", fmt.Sprintf(patch, d.addresses[pod.Name], strings.Join(finished, ",")))
	}
	d.ActAsKubelet(d.t, pod, d.zones[pod.Spec.NodeName] == d.lostZone)
}

// ready counts the pods of a Cluster that serve.
func (d *databases) ready(cluster string) (count int) {
	for _, pod := range d.pods {
		serves := controlplane.IsReady(pod) && pod.DeletionTimestamp == nil && d.zones[pod.Spec.NodeName] != d.lostZone
		if pod.Labels[clusterLabel] == cluster && serves {
			count++
		}
	}
	return count
}

// until acts until something holds. It is more patient than Eventually, since the operator makes one pod at a time.
func (d *databases) until(what string, holds func(areHealthy bool) bool) {
	d.t.Helper()
	for deadline := time.Now().Add(10 * time.Minute); !holds(d.act()); time.Sleep(500 * time.Millisecond) {
		if time.Now().After(deadline) {
			d.t.Fatalf("gave up waiting until %s\n%s", what, d.Kubectl(d.t, "get", "clusters,pods", "--output=wide"))
		}
	}
}

func (d *databases) awaitHealth() {
	d.t.Helper()
	d.until("the Clusters are healthy", func(areHealthy bool) bool { return areHealthy })
}

func (d *databases) loseZone(zone string) {
	d.mu.Lock()
	d.lostZone = zone
	d.mu.Unlock()
	for node, own := range d.zones {
		d.SetNodeReady(d.t, node, own != zone)
	}
}

const healthyClusters = `
{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: plain}, spec: {instances: 3, storage: {size: 1Gi}}}
---
{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: pair}, spec: {instances: 2, storage: {size: 1Gi},
  affinity: {podAntiAffinityType: required, topologyKey: topology.kubernetes.io/zone}}}
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: synchronous}
spec:
  instances: 3
  storage: {size: 1Gi}
  walStorage: {size: 1Gi}
  postgresql: {synchronous: {method: any, number: 1}}
  topologySpreadConstraints:
  - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {cnpg.io/cluster: synchronous}}}
`

func TestCloudNativePGKeepsItsGuarantees(t *testing.T) {
	if !controlplane.Isolate(t) {
		return
	}
	manual.BuildCommand(t, root)
	t.Setenv("KUBECACHEDIR", t.TempDir())
	d := startDatabases(t)
	file := program.WriteFile(t, t.TempDir(), "clusters.yaml", []byte(healthyClusters))
	d.Kubectl(t, "apply", "--filename", file)
	d.awaitHealth()

	live := liveCluster{d.ControlPlane, t, "default"}
	judged := d.judge(live.verify())
	d.judge(live.verify(file))
	holdsAt := func(moment string, name verify.Check) {
		for cluster, w := range judged {
			demand := fixture.Must(check.ParseDemand(w.MinAvailable))(t)
			if o, _ := w.Outcome(name); o.Verdict == verify.Guaranteed && d.ready(cluster) < demand.Of(w.Replicas) {
				t.Fatalf("%s of %s is guaranteed, and %s %d pods serve", name, cluster, moment, d.ready(cluster))
			}
		}
	}

	// Two nodes at a time, as in an upgrade, and every node once.
	for _, pair := range [][]string{{"a1", "b1"}, {"a2", "c1"}, {"b2", "c2"}} {
		d.drain(pair, func() { holdsAt(fmt.Sprint("in the drain of ", pair), verify.SurvivesUpgrade) })
	}
	d.judge(live.verify())

	primary := d.pods[slices.IndexFunc(d.pods, func(pod corev1.Pod) bool { return pod.Name == d.primaries["synchronous"] })]
	d.loseZone(d.zones[primary.Spec.NodeName])
	d.until("every Cluster has a primary outside the lost zone", func(bool) bool {
		holdsAt("without a zone", verify.SurvivesZone)
		return !slices.ContainsFunc(d.pods, func(pod corev1.Pod) bool {
			return pod.Name == d.primaries[pod.Labels[clusterLabel]] && d.zones[pod.Spec.NodeName] == d.lostZone
		})
	})
	d.loseZone("")
	d.awaitHealth()

	// With one instance nothing can take over, so the failure that verify gives is right.
	d.Kubectl(t, "apply", "--filename", program.WriteFile(t, t.TempDir(), "single.yaml", []byte(
		"{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: single}, spec: {storage: {size: 1Gi}, instances: 1}}")))
	d.awaitHealth()
	result := live.verify()
	result.Workloads = slices.DeleteFunc(result.Workloads, func(w verify.Workload) bool { return w.Name != "single" })
	live.expect(result, verify.Drains, verify.Fails, "single-primary")
	live.expectNoEviction(func(pod corev1.Pod) bool { return pod.Name == "single-1" })
}

// judge holds verify's result to what is true of healthy Clusters, and returns its workloads by name.
func (d *databases) judge(result verify.Result) map[string]verify.Workload {
	d.t.Helper()
	judged := map[string]verify.Workload{}
	for _, w := range result.Workloads {
		judged[w.Name] = w
		for _, o := range w.Checks {
			if o.Check == verify.SurvivesUpgrade && w.Name != "plain" {
				if o.Cause != "switchover" || o.Severity != diag.Warning {
					d.t.Errorf("%s of %s is %s (%s), want a warning of its switchovers", o.Check, w.Name, o.Verdict, o.Reason)
				}
				continue // TestCloudNativePGSwitchesOverWhilePodsAreDown shows that it is right
			}
			isPromised := o.Check != verify.Recovers && (w.Name != "plain" || !check.Name(o.Check).IsLoss())
			if o.Severity == diag.Error || o.Verdict == verify.Unknown || isPromised && o.Verdict != verify.Guaranteed {
				d.t.Errorf("%s of the healthy %s %s is %s: %s", o.Check, w.Kind, w.Name, o.Verdict, o.Reason)
			}
		}
	}
	if len(judged) != 3 || len(result.Workloads) != 3 {
		d.t.Fatalf("verify has judged %v", slices.Sorted(maps.Keys(judged)))
	}
	return judged
}

// drain does as kubectl drain does, and calls look at every step. It ends once the nodes are back and all is healthy.
func (d *databases) drain(names []string, look func()) {
	cordon := func(isCordoned bool) {
		for _, name := range names {
			d.Patch(d.t, nodes+"/"+name, fmt.Sprintf(`{"spec": {"unschedulable": %t}}`, isCordoned))
		}
	}
	cordon(true)
	d.until(fmt.Sprint(names, " are drained"), func(areHealthy bool) bool {
		look()
		left := slices.DeleteFunc(slices.Clone(d.pods), func(pod corev1.Pod) bool { return !slices.Contains(names, pod.Spec.NodeName) })
		for _, pod := range left {
			d.evicts(pod) // if not, it is asked for again
		}
		return len(left) == 0 && areHealthy
	})
	cordon(false)
}

// evicts asks once for the eviction of a pod, and reports whether it was granted.
func (d *databases) evicts(pod corev1.Pod) bool {
	eviction := policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Name: pod.Name, Namespace: pod.Namespace},
		DeleteOptions: &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &pod.UID}},
	}
	_, err := controlplane.Create(d.t, d.ControlPlane, controlplane.PathOf(pod)+"/eviction", eviction)
	return err == nil
}

// The model makes a Cluster's pods in one order, and the operator begins with the primary. So verify must not say that
// they all get a node.
func TestCloudNativePGCanStallUnderAHardConstraint(t *testing.T) {
	if !controlplane.Isolate(t) {
		return
	}
	manual.BuildCommand(t, root)
	t.Setenv("KUBECACHEDIR", t.TempDir())
	d := startDatabases(t)
	d.Kubectl(t, "delete", "nodes", "c1", "c2")
	d.Kubectl(t, "apply", "--filename", program.WriteFile(t, t.TempDir(), "cluster.yaml", []byte(`
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: db}
spec:
  instances: 2
  storage: {size: 1Gi}
  topologySpreadConstraints:
  - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {cnpg.io/cluster: db}}}
`)))
	d.awaitHealth()

	// The third instance joins the first in its zone, and becomes the primary.
	otherZone := spread.Zone + "=" + d.zones[d.pods[1].Spec.NodeName]
	d.Kubectl(t, "cordon", "--selector", otherZone)
	d.Patch(t, postgresClusters+"/db", `{"spec": {"instances": 3}}`)
	d.awaitHealth()
	d.Kubectl(t, "uncordon", "--selector", otherZone)
	d.Patch(t, postgresClusters+"/db/status", `{"status": {"targetPrimary": "db-3"}}`)
	d.until("db-3 is the primary", func(areHealthy bool) bool { return areHealthy && d.primaries["db"] == "db-3" })
	live := liveCluster{d.ControlPlane, t, "default"}
	live.expect(live.verify(), verify.Schedules, verify.Unknown, "the order in which the operator replaces")

	d.Kubectl(t, "delete", "pods", "--all", "--force", "--grace-period=0")
	stalledSince := time.Now()
	d.until("the operator has stalled for a minute", func(bool) bool {
		if d.ready("db") == 3 {
			t.Fatal("all pods have come back")
		}
		if len(d.pods) != 2 || d.ready("db") != 1 || !slices.ContainsFunc(d.pods, isUnschedulable) {
			stalledSince = time.Now()
		}
		return time.Since(stalledSince) > time.Minute
	})
}

func isUnschedulable(pod corev1.Pod) bool {
	return pod.Spec.NodeName == "" && controlplane.IsDecided(pod)
}
