package helm

import (
	"context"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/render"
)

// helm template renders a chart as for a first install into an empty cluster. A chart can tell that from an upgrade,
// and some then keep the replicas that run, or take one replica for each node.

// asksForUpgrade matches the fields by which a template tells an upgrade from an install.
var asksForUpgrade = regexp.MustCompile(`\.Release\.Is(Upgrade|Install)\b`)

// madeUpAnswers has what takes the place of the start of a lookup, such as `lookup "v1" "Node"`. The function "or"
// returns its first argument, and takes the namespace and the name that follow.
var madeUpAnswers = []struct {
	lookup *regexp.Regexp
	answer string
}{
	{
		regexp.MustCompile(`\blookup\s+\S+\s+"(Deployment|StatefulSet)"`),
		`or (dict "metadata" (dict "name" "running") "spec" (dict "replicas" 97))`,
	},
	{
		regexp.MustCompile(`\blookup\s+\S+\s+"Node"`),
		`or (dict "items" (list` + strings.Repeat(` (dict "metadata" (dict "labels" (dict)))`, 7) + `))`,
	},
}

// Many charts refuse an upgrade without the Secret of their install, which says nothing of their pods.
var (
	callsFail     = regexp.MustCompile(`(\{\{-?|[(|]|:=)\s*fail\b`)
	callsRequired = regexp.MustCompile(`(\{\{-?|[(|]|:=)\s*required\s`)
)

// withoutRefusals makes a template go on where it would stop. The function "and" returns its first empty argument, or
// else its last. So `fail "why"` comes to print nothing, and `required "why" .value` to print the value.
func withoutRefusals(template []byte) []byte {
	template = callsFail.ReplaceAll(template, []byte(`$1 and ""`))
	return callsRequired.ReplaceAll(template, []byte(`$1 and `))
}

// asUpgrade returns a call for a release that already runs, and whether the chart can tell the two calls apart.
func asUpgrade(install render.Call) (upgrade render.Call, differs bool, err error) {
	upgrade = install
	upgrade.Args, upgrade.Tree = slices.Insert(slices.Clone(install.Args), 1, "--is-upgrade"), maps.Clone(install.Tree)
	if err := unpackDependencies(upgrade.Tree); err != nil {
		return upgrade, false, err
	}
	for name, text := range upgrade.Tree {
		if !strings.Contains(filepath.ToSlash(name), "/templates/") {
			continue
		}
		if filepath.Base(name) == "NOTES.txt" { // it makes no object, but it can refuse
			upgrade.Tree[name] = withoutRefusals(text)
			continue
		}
		differs = differs || asksForUpgrade.Match(text)
		for _, made := range madeUpAnswers {
			if made.lookup.Match(text) {
				text, differs = made.lookup.ReplaceAllLiteral(text, []byte(made.answer)), true
			}
		}
		upgrade.Tree[name] = withoutRefusals(text)
	}
	return upgrade, differs, nil
}

// unknownUpgrade renders a chart again as for an upgrade. That matters if it fails, or moves the lasting pods.
func (r *Release) unknownUpgrade(
	ctx context.Context, s *render.Session, install render.Call, installed []byte,
) []workload.Unknown {
	if r.IsOnlyTemplated || upgradesAlike(ctx, s, install, installed) {
		return nil
	}
	return []workload.Unknown{{
		What:   "what the chart makes in an upgrade, or of the objects that it looks up in the cluster",
		Remedy: r.readFromCluster(),
	}}
}

// upgradesAlike reports whether an upgrade is shown to place the lasting pods as the install does.
func upgradesAlike(ctx context.Context, s *render.Session, install render.Call, installed []byte) bool {
	upgrade, differs, err := asUpgrade(install)
	if err != nil || !differs {
		return err == nil
	}
	upgraded, err := s.Run(ctx, upgrade)
	return err == nil && !s.PlacementDiffers(withoutHooks(installed), withoutHooks(upgraded))
}

// readFromCluster is the remedy for a chart that needs its cluster.
func (r *Release) readFromCluster() string {
	return "pipe in the output of `helm get manifest " + r.releaseName() + "`, or use verify --live"
}

func withoutHooks(output []byte) []render.Resource {
	return slices.DeleteFunc(render.ObjectsOf("", output), func(o render.Resource) bool {
		return o.Text("metadata", "annotations", "helm.sh/hook") != ""
	})
}
