package conformance

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"

	"github.com/topospread/topospread/internal/conformance/controlplane"
	"github.com/topospread/topospread/internal/conformance/program"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/manual"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

// A liveCluster has six nodes of 4 CPUs. Each case has a namespace.
type liveCluster struct {
	*controlplane.ControlPlane
	t         *testing.T
	namespace string
}

const clusterFaults = root + "/internal/cli/testdata/faults/cluster/"

func TestLiveClustersAreReadAsTheyAre(t *testing.T) {
	manual.BuildCommand(t, root)
	t.Setenv("KUBECACHEDIR", t.TempDir())
	cp := controlplane.Start(t, "--feature-gates=PodTopologyLabelsAdmission=true")
	cp.StartControllers(t, "--controllers=disruption,resourcequota,clusterrole-aggregation,persistentvolume-binder")
	cp.StartScheduler(t)
	for _, node := range sim.Zones(2, 2, 2) {
		node.Status.Allocatable[corev1.ResourceCPU] = apiresource.MustParse("4")
		fixture.Must(controlplane.Create(t, cp, nodes, node))(t)
	}
	for _, name := range slices.Sorted(maps.Keys(liveCases)) {
		t.Run(name, func(t *testing.T) { liveCases[name](inNamespace(t, cp, name)) })
		cp.Kubectl(t, "delete", "deployments,statefulsets,replicasets,jobs", "--all", "--all-namespaces")
		controlplane.Eventually(t, "the pods are gone", func() bool {
			pods := controlplane.Get[corev1.PodList](t, cp, "/api/v1/pods").Items
			for _, pod := range pods {
				cp.ForceDelete(t, pod)
			}
			return len(pods) == 0
		})
	}
}

var liveCases = map[string]func(liveCluster){
	"finished-job": func(c liveCluster) {
		c.apply(4, "budget-finished-job/app.yaml", "budget-finished-job/job.yaml")
		for _, pod := range c.pods() {
			if pod.Labels["job-name"] != "" {
				c.Patch(c.t, controlplane.PathOf(pod)+"/status", `{"status": {"phase": "Succeeded"}}`)
			}
		}
		c.expect(c.verify(), verify.Drains, verify.Fails, "finished pods of Job")
		c.expectNoEviction(func(pod corev1.Pod) bool { return pod.Labels["job-name"] == "" })
	},
	"unmanaged-pod": func(c liveCluster) {
		c.apply(3, "unmanaged-pod/app.yaml")
		controlplane.Eventually(c.t, "the budget lets both replicas go", func() bool {
			path := "/apis/policy/v1/namespaces/" + c.namespace + "/poddisruptionbudgets/web"
			return controlplane.Get[policyv1.PodDisruptionBudget](c.t, c.ControlPlane, path).Status.DisruptionsAllowed == 2
		})
		result := c.verify()
		result.Workloads = slices.DeleteFunc(result.Workloads, func(w verify.Workload) bool { return w.Name != "web" })
		c.expect(result, verify.SurvivesUpgrade, verify.Fails, "no pod ready")
	},
	"claim-without-class": func(c liveCluster) {
		c.apply(6, "claim-without-class/app.yaml", "claim-without-class/missing-class.yaml")
		for _, w := range c.verify().Workloads {
			c.expect(verify.Result{Workloads: []verify.Workload{w}}, verify.Schedules, verify.Fails, "unbound immediate")
		}
	},
	"default-class": func(c liveCluster) {
		c.Kubectl(c.t, "apply", "--filename", clusterFaults+"default-class/classes.yaml")
		defer c.Kubectl(c.t, "delete", "storageclasses", "--all")
		c.expect(c.verify(clusterFaults+"default-class/app.yaml"), verify.Schedules, verify.Guaranteed, "")
		c.Kubectl(c.t, "apply", "-n", c.namespace, "--filename", clusterFaults+"default-class/app.yaml")
		controlplane.Eventually(c.t, "the claim has the class that was judged", func() bool {
			return strings.Contains(string(c.Kubectl(c.t, "get", "pvc", "-n", c.namespace)), "a-new")
		})
	},
	"deletion-cost": func(c liveCluster) {
		c.apply(2, "deletion-cost/app.yaml")
		c.Kubectl(c.t, "scale", "-n", c.namespace, "deployment/api", "--replicas=6")
		c.await(6)
		want := map[string]int{}
		for _, pod := range c.pods() {
			if strings.HasPrefix(pod.Spec.NodeName, "a") {
				c.Kubectl(c.t, "annotate", "-n", c.namespace, "pod/"+pod.Name, corev1.PodDeletionCost+"=100")
				want[pod.Spec.NodeName]++
			}
		}
		result := fixture.Decode[sim.Result](c.t, c.run("simulate", "--step", "scale=2"))
		c.Kubectl(c.t, "scale", "-n", c.namespace, "deployment/api", "--replicas=2")
		c.await(2)
		if got := result.Steps[1].Workloads[0].Nodes; !maps.Equal(got, want) || !maps.Equal(podsByNode(c.pods()), want) {
			c.t.Errorf("the model keeps %v and Kubernetes %v, want %v", got, podsByNode(c.pods()), want)
		}
	},
	"namespace-flag": func(c liveCluster) {
		c.apply(3, "live-namespace-flag/app.yaml", "live-namespace-flag/in-cluster.yaml")
		c.expect(c.verify(clusterFaults+"live-namespace-flag/app.yaml"), verify.Drains, verify.Fails, "wants 3 ready")
		c.expectNoEviction(controlplane.IsReady)
	},
	"one-namespace": func(c liveCluster) {
		inNamespace(c.t, c.ControlPlane, "filler").apply(6, "live-one-namespace/other.yaml")
		c.apply(6, "live-one-namespace/app.yaml")
		result := c.verify()
		c.expect(result, verify.RollsOut, verify.Fails, "Insufficient cpu")
		if len(result.Workloads) != 1 {
			c.t.Errorf("%d workloads were judged", len(result.Workloads))
		}
	},
	"quota": func(c liveCluster) {
		c.apply(3, "live-quota/app.yaml")
		c.expect(c.verify(), verify.RollsOut, verify.Unknown, "ResourceQuota pods")
	},
	"resized": func(c liveCluster) {
		c.Kubectl(c.t, "cordon", "b1", "b2", "c1", "c2")
		awaitCordons(c, 4)
		c.apply(3, "resized-pods/app.yaml")
		c.Kubectl(c.t, "uncordon", "b1", "b2", "c1", "c2")
		for _, pod := range c.pods() {
			const resize = `{"spec": {"containers": [{"name": "main", "resources": {"requests": {"cpu": "200m"}}}]}}`
			c.Kubectl(c.t, "patch", "-n", c.namespace, "pod/"+pod.Name, "--subresource=resize", "--patch", resize)
			c.Kubectl(c.t, "set", "image", "-n", c.namespace, "pod/"+pod.Name, "main=example.com/other")
		}
		c.expect(c.verify(), verify.SurvivesZone, verify.Fails, "every ready pod")
		c.expect(c.verify(clusterFaults+"resized-pods/app.yaml"), verify.SurvivesZone, verify.Fails, "every ready pod")
	},
	"role-budget": func(c liveCluster) {
		c.apply(2, "deletion-cost/app.yaml")
		c.Kubectl(c.t, "label", "-n", c.namespace, "pod/"+c.pods()[0].Name, "role=primary")
		c.Kubectl(c.t, "create", "pdb", "primary", "-n", c.namespace, "--selector=role=primary", "--min-available=1")
		c.expect(c.verify(), verify.Drains, verify.Fails, "the budget primary")
		c.expectNoEviction(func(pod corev1.Pod) bool { return pod.Labels["role"] != "" })
	},
	"unready": func(c liveCluster) {
		c.apply(3, "budget-finished-job/app.yaml")
		for _, pod := range c.pods()[1:] {
			c.ActAsKubelet(c.t, pod, true)
		}
		c.expect(c.verify(), verify.SurvivesNode, verify.Fails, "every ready pod")
		c.expectNoEviction(controlplane.IsReady)
	},
	"zone-labels": func(c liveCluster) {
		c.Kubectl(c.t, "create", "deployment", "web", "-n", c.namespace, "--image=web", "--replicas=3")
		c.await(3)
		if c.pods()[0].Labels[spread.Zone] == "" {
			c.t.Fatal("the pods have no label of their node")
		}
		dump := program.WriteFile(c.t, c.t.TempDir(), "dump.json", c.Kubectl(c.t, "get", "nodes,pods", "-n", c.namespace, "-o", "json"))
		if out := string(program.Run(c.t, "", "topospread", "suggest", "-o", "params", dump)); !strings.Contains(out, "app: web") || strings.Contains(out, spread.Zone+": ") {
			c.t.Errorf("suggested:\n%s", out)
		}
	},
	"view-role": func(c liveCluster) {
		c.apply(3, "budget-finished-job/app.yaml")
		crd := program.WriteFile(c.t, c.t.TempDir(), "crd.yaml", []byte(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: clusters.postgresql.cnpg.io}, spec: {group: postgresql.cnpg.io, scope: Namespaced, names: {kind: Cluster, plural: clusters},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`))
		c.Kubectl(c.t, "apply", "--filename", crd)
		c.Kubectl(c.t, "wait", "--for=condition=Established", "--filename", crd)
		c.Kubectl(c.t, "create", "clusterrole", "nodes", "--verb=list", "--resource=nodes")
		c.Kubectl(c.t, "create", "clusterrolebinding", "nodes", "--clusterrole=nodes", "--user=viewer")
		c.Kubectl(c.t, "create", "rolebinding", "view", "-n", c.namespace, "--clusterrole=view", "--user=viewer")
		asViewer := strings.Replace(string(fixture.Must(os.ReadFile(c.Kubeconfig))(c.t)), "user: {token", "user: {as: viewer, token", 1)
		kubeconfig := program.WriteFile(c.t, c.t.TempDir(), "viewer", []byte(asViewer))
		controlplane.Eventually(c.t, "the role has its rules", func() bool {
			_, err := program.Try(c.t, "", "kubectl", "--kubeconfig", kubeconfig, "get", "pods", "-n", c.namespace)
			return err == nil
		})
		out := c.run("verify", "--kubeconfig", kubeconfig)
		c.expect(fixture.Decode[verify.Result](c.t, out), verify.SurvivesUpgrade, verify.Guaranteed, "")
		for _, unread := range []string{"persistentvolumes", "pods, outside the namespace view-role", "clusters.postgresql.cnpg.io"} {
			if !strings.Contains(string(out), `"detail": "`+unread) {
				c.t.Errorf("%s is not named in %s", unread, out)
			}
		}
	},
}

func inNamespace(t *testing.T, cp *controlplane.ControlPlane, namespace string) liveCluster {
	cp.Kubectl(t, "create", "namespace", namespace)
	return liveCluster{cp, t, namespace}
}

func awaitCordons(c liveCluster, count int) {
	probe := corev1.Pod{Spec: newDeployment("probe").Spec.Template.Spec}
	probe.Namespace, probe.Spec.NodeSelector = c.namespace, map[string]string{"on": "no-node"}
	attempt := 0
	controlplane.Eventually(c.t, "the scheduler knows of the cordons", func() bool {
		attempt++
		probe.Name = fmt.Sprint("probe-", attempt)
		return strings.Contains(string(decide(c.t, c.ControlPlane, probe)), fmt.Sprint(count, " node(s) were unschedulable"))
	})
}

func (c liveCluster) pods() []corev1.Pod {
	return controlplane.Get[corev1.PodList](c.t, c.ControlPlane, "/api/v1/namespaces/"+c.namespace+"/pods").Items
}

func (c liveCluster) apply(pods int, files ...string) {
	for _, file := range files {
		c.Kubectl(c.t, "apply", "-n", c.namespace, "--filename", clusterFaults+file)
	}
	c.await(pods)
}

// await acts as the kubelets until there are so many pods, each of which runs or has been turned down.
func (c liveCluster) await(count int) {
	controlplane.Eventually(c.t, "the pods are settled", func() bool {
		pods := c.pods()
		return !slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
			return !controlplane.IsDecided(pod) || pod.Spec.NodeName != "" && c.ActAsKubelet(c.t, pod, false)
		}) && len(pods) == count
	})
}

func (c liveCluster) run(command string, args ...string) []byte {
	all := append([]string{command, "--live", "-n", c.namespace, "--kubeconfig", c.Kubeconfig, "-o", "json"}, args...)
	out, err := program.Try(c.t, "", "topospread", all...)
	if len(out) == 0 {
		c.t.Fatal(err)
	}
	return out
}

func (c liveCluster) verify(paths ...string) verify.Result {
	return fixture.Decode[verify.Result](c.t, c.run("verify", paths...))
}

func (c liveCluster) expect(result verify.Result, check verify.Check, verdict verify.Verdict, reason string) {
	c.t.Helper()
	if o, _ := result.Workloads[0].Outcome(check); o.Verdict != verdict || !strings.Contains(o.Reason, reason) {
		c.t.Errorf("%s is %s: %s", check, o.Verdict, o.Reason)
	}
}

// expectNoEviction waits until the budget's controller has caught up, and the API server refuses to evict a pod.
func (c liveCluster) expectNoEviction(isHeld func(corev1.Pod) bool) {
	pods := c.pods()
	pod := pods[slices.IndexFunc(pods, isHeld)]
	controlplane.Eventually(c.t, "the eviction is refused", func() bool {
		body := fixture.Must(json.Marshal(policyv1.Eviction{ObjectMeta: pod.ObjectMeta}))(c.t)
		_, err := c.Do(c.t, http.MethodPost, controlplane.PathOf(pod)+"/eviction?dryRun=All", body)
		return err != nil && strings.Contains(err.Error(), "disruption budget")
	})
}
