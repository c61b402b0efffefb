//go:build release

package conformance

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/conformance/controlplane"
	"github.com/topospread/topospread/internal/conformance/program"
	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/operator"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/operated"
)

var operatorsByGroup = map[string][2]string{
	"postgresql.cnpg.io":           {"cloudnative-pg", "1.31.0"},
	"monitoring.coreos.com":        {"prometheus-operator", "0.94.2"},
	"elasticsearch.k8s.elastic.co": {"eck", "3.5.0"},
}

func TestOperatorsMakeWhatTheAdaptersSay(t *testing.T) {
	const ofEachKind = 16
	if !controlplane.Isolate(t, fmt.Sprint("-record=", *record)) {
		return
	}
	d := startDatabases(t)
	d.StartPrometheusOperator(t)
	d.StartECK(t)
	for _, adapter := range operator.Embedded() {
		knowsEveryField(t, d.ControlPlane, adapter)
	}

	var resources []render.Resource
	var all []byte
	for _, kind := range operated.Kinds {
		for seed := range ofEachKind {
			text := operated.Generate(kind, seed)
			resources, all = append(resources, render.Document("", text)), fmt.Appendf(all, "---\n%s", text)
		}
	}
	d.Kubectl(t, "apply", "--filename", program.WriteFile(t, t.TempDir(), "resources.yaml", all))
	d.awaitHealth()
	made := awaitMadeObjects(t, d.ControlPlane, len(resources))

	var recording []byte
	for _, resource := range resources {
		stored := d.Kubectl(t, "get", resource.Kind+"."+resource.Group(), resource.Name(), "--output=json")
		if health := render.Document("", stored).Node.At("status.health"); health != nil {
			resource.Node = resource.Node.With("status.health", health)
		}
		name := operatorsByGroup[resource.Group()]
		r := operated.Recording{
			Operator: name[0], Version: name[1], Name: resource.Name(),
			Resource: resource.Node.AppendJSON(nil), Objects: made[resource.Name()],
		}
		recording = fmt.Appendf(recording, "%s\n", fixture.Must(json.Marshal(r))(t))
		t.Run(r.Name, func(t *testing.T) { r.Compare(t) })
		r.Resource = stored // with all the defaults that the API server and the operator fill in
		t.Run(r.Name+"/stored", func(t *testing.T) { r.Compare(t) })
	}
	if *record {
		program.WriteFile(t, root, "internal/render/operator/testdata/generated.jsonl", recording)
	}
}

// knowsEveryField fails if the CRD has a field under spec that the adapter neither reads nor ignores.
func knowsEveryField(t *testing.T, cp *controlplane.ControlPlane, adapter *operator.Adapter) {
	crd := render.Document("", cp.Kubectl(t, "get", "crd", adapter.Resource(), "--output=json")).Node
	for _, version := range crd.At("spec.versions").Elements() {
		if !version.Get("storage").IsTrue() {
			continue
		}
		fields := version.At("schema.openAPIV3Schema.properties.spec.properties").Entries()
		if len(fields) == 0 {
			t.Errorf("the CRD of %s has no fields", adapter.Kind)
		}
		for _, f := range fields {
			const probe = `{"apiVersion": "%s/v1", "kind": %q, "metadata": {"name": "probe"}, "spec": {"cluster": {"name": "db"}, %q: {}}}`
			resource := render.Document("", fmt.Appendf(nil, probe, adapter.Group, adapter.Kind, f.Key.Text))
			isAboutIt := func(gap render.Gap) bool { return gap.Path == fieldpath.Path("spec").Child(f.Key.Text) }
			if slices.ContainsFunc(operator.Expand(resource.Site, nil).Gaps, isAboutIt) {
				t.Errorf("%s does not know the field spec.%s of a %s", adapter, f.Key.Text, adapter.Kind)
			}
		}
	}
}

// awaitMadeObjects returns what each resource owns, by its name, once all have pods or workloads and nothing changes.
func awaitMadeObjects(t *testing.T, cp *controlplane.ControlPlane, resources int) (made map[string][]json.RawMessage) {
	var last string
	controlplane.Eventually(t, "the operators have made all their objects", func() bool {
		time.Sleep(10 * time.Second)
		listed := cp.Kubectl(t, "get", "statefulsets,deployments,pods,pvc,pdb,services", "--output=json")
		made = map[string][]json.RawMessage{}
		hasPods := map[string]bool{}
		for _, item := range fixture.Decode[struct{ Items []json.RawMessage }](t, listed).Items {
			head := fixture.Decode[metav1.PartialObjectMetadata](t, item)
			if owner := metav1.GetControllerOf(&head); owner != nil && slices.Contains(operated.Kinds, owner.Kind) {
				made[owner.Name] = append(made[owner.Name], trimmed(t, head, item))
				if slices.Contains([]string{"Pod", "StatefulSet", "Deployment"}, head.Kind) {
					hasPods[owner.Name] = true
				}
			}
		}
		was := last
		last = string(fixture.Must(json.Marshal(made))(t))
		return len(hasPods) == resources && last == was
	})
	return made
}

// trimmed returns an object without what cannot bear on where pods go, so that the recording stays small.
func trimmed(t *testing.T, head metav1.PartialObjectMetadata, item json.RawMessage) json.RawMessage {
	spec := fixture.Must(manifest.FromJSON(item))(t).Get("spec")
	metadata := metav1.ObjectMeta{Name: head.Name, Namespace: head.Namespace}
	switch head.Kind {
	case "Pod":
		spec, metadata.Labels = trimmedPod(t, fixture.Decode[corev1.Pod](t, item).Spec), head.Labels
	case "StatefulSet", "Deployment":
		pod := fixture.Decode[appsv1.StatefulSet](t, item).Spec.Template.Spec
		labels := spec.At("template.metadata").Only("labels")
		spec = spec.Only("replicas", "selector", "strategy", "updateStrategy", "podManagementPolicy", "volumeClaimTemplates").
			With("template.metadata", labels).With("template.spec", trimmedPod(t, pod))
		for i, claim := range spec.Get("volumeClaimTemplates").Elements() {
			spec = spec.With(fieldpath.Path("volumeClaimTemplates").Index(i), claim.Only("spec").With("metadata.name", claim.At("metadata.name")))
		}
	case "PersistentVolumeClaim":
		spec = spec.Without("volumeName")
	case "Service":
		spec = spec.Only("selector")
	}
	const object = `{"apiVersion": %q, "kind": %q, "metadata": %s, "spec": %s}`
	return fmt.Appendf(nil, object, head.APIVersion, head.Kind, fixture.Must(json.Marshal(metadata))(t), spec.AppendJSON(nil))
}

func trimmedPod(t *testing.T, spec corev1.PodSpec) *manifest.Node {
	for _, containers := range [][]corev1.Container{spec.Containers, spec.InitContainers} {
		for i, c := range containers {
			containers[i] = corev1.Container{Name: c.Name, Resources: c.Resources, RestartPolicy: c.RestartPolicy}
		}
	}
	spec.Volumes = slices.DeleteFunc(spec.Volumes, func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim == nil && v.Ephemeral == nil
	})
	spec.Tolerations = slices.DeleteFunc(spec.Tolerations, func(toleration corev1.Toleration) bool {
		return strings.HasPrefix(toleration.Key, "node.kubernetes.io/") // admission has added it
	})
	return fixture.Must(manifest.FromValue(spec))(t).Only("containers", "initContainers", "volumes", "affinity", "nodeSelector",
		"tolerations", "topologySpreadConstraints", "priorityClassName", "schedulerName", "hostNetwork")
}
