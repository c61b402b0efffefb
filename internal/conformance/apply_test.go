package conformance

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/topospread/topospread/internal/conformance/controlplane"
	"github.com/topospread/topospread/internal/conformance/program"
	"github.com/topospread/topospread/internal/fixture"
	"github.com/topospread/topospread/internal/fixture/manual"
	"github.com/topospread/topospread/spread"
)

func TestKustomizeAndHelmRunApply(t *testing.T) {
	manual.BuildCommand(t, root)
	t.Setenv("HELM_PLUGINS", "plugins")
	cp := controlplane.Start(t)
	for _, tc := range []struct{ example, command string }{
		{"kustomize", "kustomize build --enable-alpha-plugins --enable-exec ."},
		{"helm", "helm template web chart --post-renderer topospread --post-renderer-args=--params=params.yaml"},
		{"helm", "helm-v3 template web chart --post-renderer topospread --post-renderer-args apply --post-renderer-args=--params=params.yaml"},
	} {
		words := strings.Fields(tc.command)
		manifest := program.WriteFile(t, t.TempDir(), "out.yaml", program.Run(t, filepath.Join(root, "examples", tc.example), words[0], words[1:]...))
		stored := fixture.Decode[appsv1.Deployment](t, cp.Kubectl(t, "create", "--dry-run=server", "--validate=strict", "-o", "json", "-f", manifest))
		want := fixture.Must(spread.New(spread.Across(spread.Zone).WithMatchLabelKeys(spread.PodTemplateHash)).WithMatchLabels(webLabels).Build())(t)
		if diff := cmp.Diff(want, stored.Spec.Template.Spec.TopologySpreadConstraints); diff != "" {
			t.Errorf("%s: %s", words[0], diff)
		}
	}
}

// manyDeployments returns a stream of n Deployments in one namespace, each with more after its containers.
func manyDeployments(n int, more string) []byte {
	var out bytes.Buffer
	for i := range n {
		fmt.Fprintf(&out, `---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web-%[1]d
  labels:
    app: web-%[1]d
spec:
  replicas: 3
  selector:
    matchLabels:
      app: web-%[1]d
  template:
    metadata:
      labels:
        app: web-%[1]d
    spec:
      containers:
      - name: main
        image: example.invalid/app:1
        ports:
        - containerPort: 8080
        resources:
          requests:
            cpu: 100m
            memory: 128Mi
%[2]s`, i, bytes.ReplaceAll([]byte(more), []byte("NAME"), fmt.Append(nil, "web-", i)))
	}
	return out.Bytes()
}

func BenchmarkApply(b *testing.B) {
	manual.BuildCommand(b, root)
	dir := b.TempDir()
	program.WriteFile(b, dir, "params.yaml", fixture.Must(os.ReadFile(filepath.Join(root, "examples/helm/params.yaml")))(b))
	apply := func(b *testing.B, n int) contender {
		return process(b, 1, dir, "topospread", "apply", "-p", "params.yaml", program.WriteFile(b, dir, fmt.Sprint(n, ".yaml"), manyDeployments(n, "")))
	}
	b.Run("yq", func(b *testing.B) {
		const expression = `.spec.template.spec.topologySpreadConstraints = [{"maxSkew": 1, "topologyKey": "topology.kubernetes.io/zone",
			"whenUnsatisfiable": "DoNotSchedule", "labelSelector": .spec.selector, "matchLabelKeys": ["pod-template-hash"]}]`
		compare(b, apply(b, 1000), process(b, 1, dir, "yq", expression, "1000.yaml"))
	})
	b.Run("ten times the input", func(b *testing.B) { growth(b, apply(b, 1000), apply(b, 10_000)) })
}
