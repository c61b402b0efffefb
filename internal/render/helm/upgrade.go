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

// asUpgrade returns a call for a release that already runs, and whether the chart can tell the two calls apart.
func asUpgrade(install render.Call) (upgrade render.Call, differs bool) {
	upgrade = install
	upgrade.Args, upgrade.Tree = slices.Insert(slices.Clone(install.Args), 1, "--is-upgrade"), maps.Clone(install.Tree)
	for name, text := range install.Tree {
		if !strings.Contains(filepath.ToSlash(name), "/templates/") || filepath.Base(name) == "NOTES.txt" {
			continue
		}
		differs = differs || asksForUpgrade.Match(text)
		for _, made := range madeUpAnswers {
			if made.lookup.Match(text) {
				text, differs = made.lookup.ReplaceAllLiteral(text, []byte(made.answer)), true
			}
		}
		upgrade.Tree[name] = text
	}
	return upgrade, differs
}

// unknownUpgrade renders a chart again as for an upgrade. That matters if it changes where the lasting pods go.
func (r *Release) unknownUpgrade(
	ctx context.Context, s *render.Session, install render.Call, installed []byte,
) []workload.Unknown {
	if r.IsOnlyTemplated {
		return nil
	}
	upgrade, differs := asUpgrade(install)
	if !differs {
		return nil
	}
	upgraded, err := s.Run(ctx, upgrade)
	// Many charts refuse an upgrade without the Secret of their install, which says nothing of their pods.
	if err != nil || !s.PlacementDiffers(withoutHooks(installed), withoutHooks(upgraded)) {
		return nil
	}
	return []workload.Unknown{{
		What:   "what the chart makes in an upgrade, or of the objects that it looks up in the cluster",
		Remedy: r.readFromCluster(),
	}}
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
