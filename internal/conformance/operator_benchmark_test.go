package conformance

import (
	"fmt"
	"testing"

	"github.com/topospread/topospread/internal/conformance/program"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/operator"
	"github.com/topospread/topospread/internal/testkit/manual"
	"github.com/topospread/topospread/internal/testkit/operated"
)

// BenchmarkOperatorsResources compares 1,000 resources of all the adapted kinds with the plain StatefulSets,
// Deployments, budgets and Services that the adapters give for them.
func BenchmarkOperatorsResources(b *testing.B) {
	manual.BuildCommand(b, root)
	var resources, plain []byte
	for i := range 1000 {
		text := operated.Generate(operated.Kinds[i%len(operated.Kinds)], i)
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
