package argocd

import (
	"context"
	"fmt"
	"slices"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/sandbox"
)

// An applicationSet renders the Applications that one generator of an ApplicationSet makes.
type applicationSet struct {
	render.Resource
	generatorIndex int
	clusters       []cluster
}

// HasGenerators reports whether an ApplicationSet has both generators and a template. One that does not is a patch.
func HasGenerators(set render.Resource) bool {
	return len(set.Node.Get("spec", "generators").Elements()) > 0 && set.Node.Get("spec", "template") != nil
}

// ApplicationSet returns a renderer for each generator of an ApplicationSet.
// isWaiting says that one lists clusters, whose Secrets a later build may have.
func ApplicationSet(
	set render.Resource, _ *render.Session, lookup render.Lookup,
) (targets []render.Target, isWaiting bool) {
	generators := set.Node.Get("spec", "generators")
	for i := range generators.Elements() {
		targets = append(targets, render.Target{Renderer: applicationSet{set, i, clustersIn(lookup)}})
	}
	return targets, listsClusters(generators)
}

func listsClusters(generators *manifest.Node) bool {
	return slices.ContainsFunc(generators.Elements(), func(entry *manifest.Node) bool {
		return entry.Get("clusters") != nil ||
			listsClusters(entry.Get("matrix", "generators")) || listsClusters(entry.Get("merge", "generators"))
	})
}

func (a applicationSet) String() string {
	name := "the ApplicationSet " + a.Name()
	if len(a.Node.Get("spec", "generators").Items) > 1 {
		return fmt.Sprintf("generator %d of %s", a.generatorIndex+1, name)
	}
	return name
}

// Render follows GenerateApplications in applicationset/controllers/template/template.go.
func (a applicationSet) Render(ctx context.Context, s *render.Session) (out render.Output, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, sandbox.TimeLimit,
		fmt.Errorf("its templates take longer than the limit of %s", sandbox.TimeLimit))
	defer cancel()
	spec := a.Node.Get("spec")
	g := &generator{session: s, language: languageOf(ctx, spec), clusters: a.clusters}
	entry := spec.Get("generators").Items[a.generatorIndex]
	rows, err := g.generate(entry, nil)
	out.Pieces = g.filesRead
	if err != nil {
		return out, err
	}
	template := spec.Get("template")
	for _, f := range entry.Entries() {
		template = template.Merged(withoutBlanks(f.Value.Get("template")))
	}
	for _, row := range rows {
		app, err := g.language.application(template, spec.Get("templatePatch").Scalar(), row)
		if err != nil {
			return out, err
		}
		app = app.With("apiVersion", manifest.NewString(a.APIVersion)).With("kind", manifest.NewString("Application"))
		out.Text = append(app.AppendJSON(append(out.Text, "---\n"...)), '\n')
		if len(out.Text) > sandbox.MaxOutput {
			return out, fmt.Errorf("its Applications are larger than the limit of %d MiB", sandbox.MaxOutput>>20)
		}
	}
	out.IsPartial = g.mayLack != nil
	return out, g.mayLack
}

// withoutBlanks leaves out the empty fields of a generator's template, which Argo CD fills in from the outer one.
func withoutBlanks(n *manifest.Node) *manifest.Node {
	for _, f := range n.Entries() {
		if f.Value.IsUnset() || f.Value.Is(manifest.String) && f.Value.Text == "" {
			n = n.Without(f.Key.Text)
		} else {
			n = n.With(fieldpath.Path("").Child(f.Key.Text), withoutBlanks(f.Value))
		}
	}
	return n
}

func (a applicationSet) Locate(render.Resource) manifest.Locator {
	return a.Part("spec.template").Locate
}

func (a applicationSet) Slots(_ render.Resource, path fieldpath.Path) []render.Slot {
	return a.Part("spec.template").Slots(path)
}
