//go:build release

package conformance

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/conformance/controlplane"
	"github.com/topospread/topospread/internal/conformance/program"
	"github.com/topospread/topospread/internal/testkit/manual"
	"github.com/topospread/topospread/spread/verify"
)

// The operator's budgets do not come to one that lets one pod go. The real one leaves as few pods as the adapter says.
func TestCloudNativePGSwitchesOverWhilePodsAreDown(t *testing.T) {
	if !controlplane.Isolate(t) {
		return
	}
	manual.BuildCommand(t, root)
	t.Setenv("KUBECACHEDIR", t.TempDir())
	d := startDatabases(t)
	live := liveCluster{d.ControlPlane, t, "default"}
	deploy := func(name, spec string) {
		cluster := "{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: " + name + "}, spec: {storage: {size: 1Gi}, " + spec + "}}"
		d.Kubectl(t, "apply", "--filename", program.WriteFile(t, t.TempDir(), "cluster.yaml", []byte(cluster)))
		d.awaitHealth()
	}

	// Of four pods only the last primary is left, although the nodes are drained one at a time.
	deploy("four", "instances: 4, postgresql: {synchronous: {method: any, number: 1}}")
	live.expect(live.verify(), verify.SurvivesUpgrade, verify.Fails, "can leave 1 of 4 pods ready")
	d.podsAreSlow = true
	d.drainNodeOf(d.replica("four"))
	d.drainNodeOf(d.primary("four"))
	d.drainNodeOf(d.primary("four"))
	last, since := d.primary("four"), time.Now()
	d.Kubectl(t, "cordon", last.Spec.NodeName)
	d.until("the last primary has stayed for a while", func(bool) bool {
		if d.ready("four") != 1 || d.evicts(last) {
			t.Fatalf("want one pod that serves and cannot be evicted:\n%s", d.Kubectl(t, "get", "pods,pdb"))
		}
		return time.Since(since) > 20*time.Second
	})
	d.Kubectl(t, "uncordon", last.Spec.NodeName)
	d.podsAreSlow = false
	d.awaitHealth()
	d.Kubectl(t, "delete", "clusters", "four")
	d.Kubectl(t, "delete", "pods,pdb", "--all", "--force", "--grace-period=0")

	// Of two pods none is left, if the second node is drained before the switchover ends.
	deploy("pair", "instances: 2")
	live.expect(live.verify(), verify.SurvivesUpgrade, verify.Fails, "can leave no pod ready")
	d.podsAreSlow, d.switchoversAreSlow = true, true
	next := d.replica("pair")
	d.drainNodeOf(d.primary("pair"))
	d.drainNodeOf(next)
	if ready := d.ready("pair"); ready != 0 {
		t.Errorf("%d pods serve, want none", ready)
	}
}

// drainNodeOf drains a node until a pod has left it, and gives the node back.
func (d *databases) drainNodeOf(pod corev1.Pod) {
	d.t.Helper()
	d.Kubectl(d.t, "cordon", pod.Spec.NodeName)
	d.until(pod.Name+" is evicted", func(bool) bool { return d.evicts(pod) })
	d.until(pod.Name+" is gone", func(bool) bool {
		return !slices.ContainsFunc(d.pods, func(other corev1.Pod) bool { return other.UID == pod.UID })
	})
	d.Kubectl(d.t, "uncordon", pod.Spec.NodeName)
}

func (d *databases) primary(cluster string) corev1.Pod { return d.readyPod(cluster, "primary") }
func (d *databases) replica(cluster string) corev1.Pod { return d.readyPod(cluster, "replica") }

// readyPod waits for a ready pod that the operator has labelled with a role.
func (d *databases) readyPod(cluster, role string) corev1.Pod {
	d.t.Helper()
	var index int
	d.until(cluster+" has a "+role, func(bool) bool {
		index = slices.IndexFunc(d.pods, func(pod corev1.Pod) bool {
			return pod.Labels[clusterLabel] == cluster && pod.Labels["cnpg.io/instanceRole"] == role && controlplane.IsReady(pod)
		})
		return index >= 0
	})
	return d.pods[index]
}
