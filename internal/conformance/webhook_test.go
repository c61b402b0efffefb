package conformance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/topospread/topospread/internal/conformance/controlplane"
	"github.com/topospread/topospread/internal/conformance/program"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/manual"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

// The webhook's Service never has endpoints here, as it has none once its pods are gone. With aggregator routing,
// the API server then refuses at once, and connects to nothing.
func TestAWebhookThatRefusesItsOwnPods(t *testing.T) {
	manual.BuildCommand(t, root)
	t.Setenv("KUBECACHEDIR", t.TempDir())
	cp := controlplane.Start(t, "--enable-aggregator-routing=true")
	cp.StartControllers(t)
	cp.StartScheduler(t)
	for _, node := range sim.Zones(2, 2, 2) {
		fixture.Must(controlplane.Create(t, cp, nodes, node))(t)
	}
	manifest := string(fixture.Must(os.ReadFile(root + "/spread/verify/testdata/services/webhook.yaml"))(t))
	split := strings.LastIndex(manifest, "---\n")
	server, configuration := manifest[:split], manifest[split:]
	apply := func(text string) {
		cp.Kubectl(t, "apply", "--filename", program.WriteFile(t, t.TempDir(), "objects.yaml", []byte(text)))
	}
	c := liveCluster{cp, t, "policy"}
	apply(server)
	c.await(3)

	refusesAPod := func() bool {
		const pod = `{"metadata": {"name": "new", "labels": {"app": "policy"}}, "spec": {"containers": [{"name": "a", "image": "a"}]}}`
		_, err := cp.Do(t, http.MethodPost, "/api/v1/namespaces/policy/pods?dryRun=All", []byte(pod))
		if err != nil && !strings.Contains(err.Error(), "no endpoints available") {
			t.Fatal(err)
		}
		return err != nil
	}
	await := func(isRefused bool) {
		controlplane.Eventually(t, fmt.Sprint("the refusal of a pod is ", isRefused), func() bool { return refusesAPod() == isRefused })
	}
	const path = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/policy"
	setField := func(field, value string) {
		cp.Kubectl(t, "patch", "mutatingwebhookconfiguration/policy", "--type=json", "--patch",
			`[{"op": "add", "path": "/webhooks/0/`+field+`", "value": `+value+`}]`)
	}

	// verify finds a deadlock in just those variants in which the API server refuses the pod.
	for _, variant := range [][2]string{
		{"failurePolicy", `"Ignore"`},
		{"rules/0/resources", `["*"]`},
		{"rules/0/resources", `["*/*"]`},
		{"rules/0/resources", `["pods/*"]`},
		{"rules/0/resources", `["pods/status"]`},
		{"rules/0/operations", `["*"]`},
		{"rules/0/operations", `["UPDATE"]`},
		{"rules/0/apiGroups", `["apps"]`},
		{"rules/0/scope", `"Cluster"`},
		{"objectSelector", `{"matchLabels": {"app": "policy"}}`},
		{"objectSelector", `{"matchLabels": {"app": "other"}}`},
		{"namespaceSelector", `{"matchLabels": {"inject": "enabled"}}`},
		{"namespaceSelector", `{"matchExpressions": [{"key": "skip", "operator": "DoesNotExist"}]}`},
	} {
		apply(strings.Replace(configuration, "failurePolicy: Fail", "failurePolicy: Ignore", 1))
		await(false)
		setField(variant[0], variant[1])
		if variant[0] != "failurePolicy" {
			setField("failurePolicy", `"Fail"`)
		}
		outcome, _ := c.verify().Workloads[0].Outcome(verify.Recovers) // by its end, the API server has seen the change
		if isRefused := refusesAPod(); isRefused != (outcome.Cause == "webhook-deadlock") {
			t.Errorf("with %s: %s, the refusal of a pod is %t, and recovers is %s", variant[0], variant[1], isRefused, outcome.Verdict)
		}
		fixture.Must(cp.Do(t, http.MethodDelete, path, nil))(t)
	}

	apply(configuration)
	await(true)
	judged := c.verify()
	c.expect(judged, verify.Recovers, verify.Fails, "fails closed")
	for _, pod := range c.pods() {
		cp.ForceDelete(t, pod)
	}
	controlplane.Eventually(t, "the ReplicaSet cannot create a pod", func() bool {
		set := controlplane.Get[appsv1.ReplicaSetList](t, cp, "/apis/apps/v1/namespaces/policy/replicasets").Items[0]
		return set.Status.Replicas == 0 && strings.Contains(fmt.Sprint(set.Status.Conditions), "failed calling webhook")
	})

	setField("namespaceSelector", string(fixture.Must(json.Marshal(judged.Workloads[0].Deadlocks[0].NamespaceSelector))(t)))
	c.await(3)
	c.expect(c.verify(), verify.Recovers, verify.Guaranteed, "")
}
