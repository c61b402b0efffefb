package conformance

import (
	"fmt"
	"testing"

	"github.com/topospread/topospread/internal/conformance/program"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/operator"
	"github.com/topospread/topospread/internal/testkit/manual"
)

// usualResources each make one StatefulSet. They take a name, a count and a request.
var usualResources = []string{
	"{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: r%d}, spec: {instances: %d, resources: {requests: {cpu: %dm}}, storage: {size: 1Gi}}}\n",
	"{apiVersion: monitoring.coreos.com/v1, kind: Prometheus, metadata: {name: r%d}, spec: {replicas: %d, resources: {requests: {cpu: %dm}}}}\n",
	"{apiVersion: elasticsearch.k8s.elastic.co/v1, kind: Elasticsearch, metadata: {name: r%d}, spec: {nodeSets: [{name: all, count: %d, resources: {requests: {cpu: %dm}}}]}}\n",
}

// BenchmarkOperatorsResources compares 1,000 resources, of 45 different sizes and kinds, with the 1,000 StatefulSets
// and the budgets and Services that the adapters give for them.
func BenchmarkOperatorsResources(b *testing.B) {
	manual.BuildCommand(b, root)
	var resources, plain []byte
	for i := range 1000 {
		text := fmt.Appendf(nil, usualResources[i%3], i, 1+i/3%3, 100*(1+i/9%5))
		resources = fmt.Appendf(resources, "---\n%s", text)
		for _, made := range operator.Expand(render.Document("", text).Site, nil).Objects {
			object := made.Node.With("metadata", made.Node.Get("metadata").Without("annotations"))
			plain = fmt.Appendf(plain, "---\n%s", object.YAML())
		}
	}
	dir := b.TempDir()
	program.WriteFile(b, dir, "resources.yaml", resources)
	program.WriteFile(b, dir, "plain.yaml", plain)
	for _, command := range []string{"lint", "verify"} {
		on := func(file string) contender {
			return process(b, 1, dir, "topospread", command, "--fail-on", "never", file)
		}
		b.Run(command, func(b *testing.B) { growth(b, on("plain.yaml"), on("resources.yaml")) })
	}
}
