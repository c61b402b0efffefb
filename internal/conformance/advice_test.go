package conformance

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/conformance/controlplane"
	"github.com/topospread/topospread/internal/conformance/program"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/manual"
	"github.com/topospread/topospread/internal/testkit/trial"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

// Each case plays a harm that some advice would do, or a failure that it is to cure, and then what suggest does say.
func TestAdviceOnTheRealControlPlane(t *testing.T) {
	manual.BuildCommand(t, root)
	cp := startForStories(t)
	t.Setenv("KUBECONFIG", cp.Kubeconfig)
	for _, node := range sim.Zones(1, 1, 1) {
		node.Status.Allocatable[corev1.ResourceCPU] = apiresource.MustParse("2")
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: metav1.Now()}}
		fixture.Must(controlplane.Create(t, cp, nodes, node))(t)
	}
	awaitNodes(t, cp, "advice", 3)
	for namespace, play := range map[string]func(*site){
		"existing-volumes": strandAVolume,
		"ordered-upgrade":  deadlockAnUpgrade,
		"full-nodes":       surgeOnFullNodes,
		"crashing-pods":    drainCrashingPods,
		"exclusive-claim":  rollOutOnOneClaim,
	} {
		t.Run(namespace, func(t *testing.T) {
			cp.Kubectl(t, "create", "namespace", namespace)
			s := &site{T: t, cp: cp, namespace: namespace, dir: t.TempDir()}
			play(s)
			s.clear()
		})
	}
}

func strandAVolume(s *site) {
	manifests := s.database("zone-a", "zone-b", "zone-a") // it was deployed before there was a third zone
	s.apply(manifests)
	s.await("three pods are ready", s.hasRolledOut(3))

	s.apply(s.written(manifests, "--assume-zones"))
	s.await("what is written without the cluster has rolled out", s.hasRolledOut(3))
	s.apply(s.written(manifests, "--live"))
	s.await("what is written for the cluster has rolled out", s.hasRolledOut(3))

	s.apply(strings.Replace(manifests, "containers:", hardOverZones+", containers:", 1))
	s.await("a hard constraint has stranded a pod", isRefusedFor("topology spread constraints"))
}

func deadlockAnUpgrade(s *site) {
	manifests := s.database("zone-a", "zone-b", "zone-c", "zone-a", "zone-b") + fixture.BudgetOn("db", "db", "maxUnavailable: 2")
	// db-2 is not made again while db-0 is slow to start, so db-0 then finds its zone two pods ahead of that of db-2.
	upgrade := func(manifests string) {
		s.apply(manifests)
		s.await("five pods are ready", s.hasRolledOut(5))
		s.staysUnready = func(pod corev1.Pod) bool { return pod.Name == "db-0" }
		for _, name := range []string{"db-0", "db-2", "db-0"} {
			s.await("db-0 has a node", func(pods []corev1.Pod) bool {
				return len(pods) > 0 && pods[0].Name == "db-0" && pods[0].Spec.NodeName != ""
			})
			s.awaitEviction(name)
		}
		s.staysUnready = nil
	}
	upgrade(s.written(manifests, "--assume-zones"))
	s.await("all pods are back", s.hasRolledOut(5))

	upgrade(strings.Replace(manifests, "containers:", hardOverZones+", containers:", 1))
	s.await("a hard constraint keeps db-0 Pending", isRefusedFor("topology spread constraints"))
}

func surgeOnFullNodes(s *site) {
	three := func(surge, unavailable int, image string) (manifests string) {
		strategy := fmt.Sprintf("replicas: 1, strategy: {rollingUpdate: {maxSurge: %d, maxUnavailable: %d}}", surge, unavailable)
		for _, name := range []string{"backup", "certs", "metrics"} {
			manifests += fixture.Workload("Deployment", name, strategy, "containers: [{name: main, image: "+image+", resources: {requests: {cpu: 1200m}}}]")
		}
		return manifests
	}
	s.apply(three(1, 0, "first"))
	s.await("three pods are ready", s.hasRolledOut(3))
	s.expectAdvice(three(1, 0, "first"), verify.RollsOut, "maxSurge: 0")

	s.apply(three(1, 0, "second"))
	s.await("the surge finds no room", isRefusedFor("Insufficient cpu"))
	s.apply(three(0, 1, "second"))
	s.await("the rollouts end without a surge", s.hasRolledOut(3))
	s.expectAdvice(three(0, 1, "second"), verify.SurvivesRollout, "")
}

func drainCrashingPods(s *site) {
	s.staysUnready = func(corev1.Pod) bool { return true }
	web := fixture.Workload("Deployment", "web", "replicas: 2", "containers: [{name: main, image: web}]")
	manifests := web + fixture.BudgetOn("web", "web", "minAvailable: 1")
	s.apply(manifests)
	isCrashing := func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning }
	pods := s.await("two pods crash", func(pods []corev1.Pod) bool { return len(pods) == 2 && isCrashing(pods[0]) && isCrashing(pods[1]) })
	s.await("the budget has been worked out", func([]corev1.Pod) bool {
		return controlplane.Get[policyv1.PodDisruptionBudget](s, s.cp, "/apis/policy/v1/namespaces/"+s.namespace+"/poddisruptionbudgets/web").Status.ExpectedPods == 2
	})
	if err := s.evict(pods[0]); !apierrors.IsTooManyRequests(err) {
		s.Errorf("the budget should refuse the eviction of a crashing pod, and says %v", err)
	}
	if written := s.written(manifests, "--live"); written != manifests {
		s.Errorf("no constraint cures crashing pods, and suggest writes\n%s", written)
	}
	s.expectAdvice(manifests, verify.Drains, "AlwaysAllow")

	s.apply(web + fixture.BudgetOn("web", "web", "minAvailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow"))
	s.awaitEviction(pods[0].Name)
	s.awaitEviction(pods[1].Name)
}

// It is the kubelet's volume that keeps a ReadWriteOnce claim on one node, so here the scheduler keeps it to one pod.
func rollOutOnOneClaim(s *site) {
	s.volume("data", corev1.ReadWriteOncePod, "zone-a")
	dashboard := func(strategy, image string) string {
		return fixture.Workload("Deployment", "dashboard", "replicas: 1, strategy: {"+strategy+"}",
			"containers: [{name: main, image: "+image+"}], volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]")
	}
	s.apply(dashboard("type: RollingUpdate", "first"))
	s.await("the pod is ready", s.hasRolledOut(1))
	s.expectAdvice(dashboard("type: RollingUpdate", "first"), verify.RollsOut, "Recreate")

	s.apply(dashboard("type: RollingUpdate", "second"))
	s.await("the new pod waits for the claim", isRefusedFor("ReadWriteOncePod"))
	s.apply(dashboard("type: Recreate", "second"))
	s.await("the rollout ends with Recreate", s.hasRolledOut(1))
}

var hardOverZones = fixture.Spread("db", spread.Zone, "DoNotSchedule", "minDomains: 2")

// A site is one namespace of the control plane, with a kubelet that acts only while the test waits.
type site struct {
	*testing.T
	cp             *controlplane.ControlPlane
	namespace, dir string
	// staysUnready, if set, picks the pods that run and do not become ready.
	staysUnready func(corev1.Pod) bool
}

func (s *site) file(manifests string) string {
	return program.WriteFile(s, s.dir, "manifests.yaml", []byte(manifests))
}

func (s *site) apply(manifests string) {
	s.cp.Kubectl(s, "apply", "--namespace", s.namespace, "--filename", s.file(manifests))
}

func (s *site) suggest(file string, flags ...string) []byte {
	if slices.Contains(flags, "--live") {
		flags = append(flags, "--namespace", s.namespace)
	}
	return program.Run(s, "", "topospread", append([]string{"suggest", file}, flags...)...)
}

// written returns the manifests as suggest -w leaves them.
func (s *site) written(manifests string, flags ...string) string {
	file := s.file(manifests)
	s.suggest(file, append(flags, "-w")...)
	return string(fixture.Must(os.ReadFile(file))(s))
}

// expectAdvice holds the advice on one check to some words, for each workload. With none, there must be no such advice.
func (s *site) expectAdvice(manifests string, check verify.Check, words string) {
	s.Helper()
	out := s.suggest(s.file(manifests), "--live", "-o", "json")
	for _, w := range fixture.Decode[struct{ Workloads []verify.Suggestion }](s, out).Workloads {
		var changes []string
		for _, advice := range w.Advice {
			if slices.Contains(advice.Cures, check) {
				changes = append(changes, advice.Change)
			}
		}
		if said := strings.Join(changes, "; "); !strings.Contains(said, words) || words == "" && said != "" {
			s.Errorf("the advice for %s of %s is %q, want %q", check, w.Name, said, words)
		}
	}
}

// volume makes a claim, and a volume for it in a zone.
func (s *site) volume(name string, mode corev1.PersistentVolumeAccessMode, zone string) {
	claim := fixture.FromYAML[corev1.PersistentVolumeClaim](s, fmt.Sprintf(
		"{metadata: {name: %s}, spec: {accessModes: [%s], storageClassName: late, resources: {requests: {storage: 1Gi}}}}", name, mode))
	claim = fixture.Must(controlplane.Create(s, s.cp, "/api/v1/namespaces/"+s.namespace+"/persistentvolumeclaims", claim))(s)
	fixture.Must(controlplane.Create(s, s.cp, persistentVolumes, trial.Volume(&claim, spread.Zone, zone)))(s)
}

// database makes a volume in each of some zones, and returns a StatefulSet with a pod for each.
func (s *site) database(zones ...string) string {
	for ordinal, zone := range zones {
		s.volume(fmt.Sprint("data-db-", ordinal), corev1.ReadWriteOnce, zone)
	}
	const claims = "volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]"
	return fixture.Workload("StatefulSet", "db", fmt.Sprintf("replicas: %d, serviceName: db, %s", len(zones), claims), "containers: [{name: main, image: db}]")
}

// await acts as the kubelet until the pods, in the order of their names, meet a condition.
func (s *site) await(what string, isSo func([]corev1.Pod) bool) (pods []corev1.Pod) {
	s.Helper()
	controlplane.Eventually(s, what, func() bool {
		pods = controlplane.Get[corev1.PodList](s, s.cp, "/api/v1/namespaces/"+s.namespace+"/pods").Items
		for _, pod := range pods {
			switch {
			case pod.Spec.NodeName == "":
			case s.staysUnready == nil || !s.staysUnready(pod) || pod.DeletionTimestamp != nil:
				s.cp.ActAsKubelet(s, pod, false)
			case pod.Status.Phase == corev1.PodPending:
				s.cp.Patch(s, controlplane.PathOf(pod)+"/status", `{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "False"}]}}`)
			}
		}
		return isSo(pods)
	})
	return pods
}

// hasRolledOut is the condition that there are just so many pods, all ready and of their workload's latest template.
func (s *site) hasRolledOut(count int) func([]corev1.Pod) bool {
	return func(pods []corev1.Pod) bool {
		collection, updated := "/apis/apps/v1/namespaces/"+s.namespace, int32(0)
		for _, d := range controlplane.Get[appsv1.DeploymentList](s, s.cp, collection+"/deployments").Items {
			if d.Status.ObservedGeneration == d.Generation && d.Status.Replicas == d.Status.UpdatedReplicas {
				updated += d.Status.ReadyReplicas
			}
		}
		for _, set := range controlplane.Get[appsv1.StatefulSetList](s, s.cp, collection+"/statefulsets").Items {
			if set.Status.ObservedGeneration == set.Generation {
				updated += min(set.Status.UpdatedReplicas, set.Status.ReadyReplicas)
			}
		}
		isNotServing := func(pod corev1.Pod) bool { return !isServing(pod) }
		return int(updated) == count && len(pods) == count && !slices.ContainsFunc(pods, isNotServing)
	}
}

// isRefusedFor is the condition that the scheduler finds no node for a pod, and says so with some words.
func isRefusedFor(words string) func([]corev1.Pod) bool {
	return func(pods []corev1.Pod) bool {
		isLeaving := func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil }
		return !slices.ContainsFunc(pods, isLeaving) && slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
			return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
				return c.Reason == corev1.PodReasonUnschedulable && strings.Contains(c.Message, words)
			})
		})
	}
}

func (s *site) evict(pod corev1.Pod) error {
	eviction := policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Namespace: pod.Namespace}}
	_, err := controlplane.Create(s, s.cp, controlplane.PathOf(pod)+"/eviction", eviction)
	return err
}

// awaitEviction asks as a drain does, until the pod with a name is gone.
func (s *site) awaitEviction(name string) {
	s.Helper()
	pod := controlplane.Get[corev1.Pod](s, s.cp, "/api/v1/namespaces/"+s.namespace+"/pods/"+name)
	s.await("the budget lets "+name+" go", func([]corev1.Pod) bool { return s.evict(pod) == nil })
	s.await(name+" is gone", func(pods []corev1.Pod) bool {
		return !slices.ContainsFunc(pods, func(other corev1.Pod) bool { return other.UID == pod.UID })
	})
}

// clear gives the room on the nodes back.
func (s *site) clear() {
	for _, kind := range []string{"deployments", "replicasets", "statefulsets"} {
		fixture.Must(s.cp.Do(s, http.MethodDelete, "/apis/apps/v1/namespaces/"+s.namespace+"/"+kind, nil))(s)
	}
	s.await("the pods are gone", func(pods []corev1.Pod) bool { return len(pods) == 0 })
}
