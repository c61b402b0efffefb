package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/decode"
	"github.com/topospread/topospread/internal/fieldpath"
	"github.com/topospread/topospread/internal/files"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/phrase"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/policy"
)

func (a *app) pruneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prune --defaults FILE PATH...",
		Short: "Remove lists that a cluster-wide default covers",
		Long: `Compare each list of constraints with the scheduler's defaults, say what its
removal would change, and remove those for which the defaults are the same.
Include the Services: the defaults reach a Job's pods only through one.`,
		Example: `  topospread prune --defaults scheduler.yaml --diff manifests/
  topospread prune --defaults talos-patch.yaml --force -w apps/`,
	}
	var job pruner
	var defaults string
	var to destination
	defaultsFlag(cmd, &defaults)
	to.addFlags(cmd)
	cmd.Flags().BoolVar(&job.force, "force", false, "remove the other lists too")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if defaults == "" {
			return errors.New("no defaults; name the scheduler's configuration with --defaults")
		}
		inputs, err := a.inputs(args, manifestExtensions...)
		if err != nil {
			return err
		}
		if job.defaults, err = a.loadDefaults(defaults); err != nil {
			return err
		}
		if job.services, err = a.findServices(inputs); err != nil {
			return err
		}
		out, err := rewrite(a, inputs, to, job.plan)
		if err := a.conclude(inputs, out.diagnostics, err); err != nil {
			return err
		}
		kept := len(slices.DeleteFunc(slices.Clone(out.remarks), func(removed bool) bool { return removed }))
		a.sayf("%s %s in %s; kept %d", to.verb("remove", "removed"), phrase.Count(len(out.remarks)-kept, "list"), phrase.Count(out.files, "file"), kept)
		return to.verdict(out.files)
	}
	return cmd
}

// findServices reads the inputs a first time. Their faults are reported on the second.
func (a *app) findServices(inputs []files.Input) (services []corev1.Service, err error) {
	if slices.ContainsFunc(inputs, func(in files.Input) bool { return in.Name == files.Stdin }) {
		if _, err := a.keepStdin(); err != nil {
			return nil, err
		}
	}
	for r := range manifest.Stream(a.manifestFiles(inputs), func(_ int, doc *manifest.Document) (found []corev1.Service) {
		for o := range manifest.Objects(doc.Root) {
			var service corev1.Service
			if o.Kind == "Service" && o.APIVersion == "v1" && decode.Into(o.Node, &service, "ports", "annotations") == nil {
				found = append(found, service)
			}
		}
		return found
	}) {
		services = append(services, r.Value...)
	}
	return services, nil
}

type pruner struct {
	defaults map[string][]corev1.TopologySpreadConstraint
	services []corev1.Service
	force    bool
}

// plan's remarks say for each list whether it is removed.
func (j *pruner) plan(in files.Input, doc *manifest.Document) *plan[bool] {
	p := &plan[bool]{}
	var removals []fieldpath.Path
	for o := range manifest.Objects(doc.Root) {
		for _, list := range j.compare(doc, manifest.Site{File: in.Name, Object: o}) {
			editable := list.Locate == nil && strings.HasSuffix(string(list.Path), "Constraints")
			remove := editable && (j.force || list.Coverage == policy.Same)
			if remove {
				removals = append(removals, o.Path.Join(list.Path))
			}
			p.remarks, p.diagnostics = append(p.remarks, remove), append(p.diagnostics, list.diagnostic(remove, editable))
		}
	}
	for _, path := range withEmptiedParents(doc.Root, removals) {
		p.edits = append(p.edits, manifest.Edit{Path: path})
	}
	if len(p.remarks) == 0 {
		return nil
	}
	return p
}

type comparedList struct {
	decode.Place
	policy.Comparison
}

func (j *pruner) compare(doc *manifest.Document, site manifest.Site) (lists []comparedList) {
	kind := decode.WorkloadKind(site.Object)
	for _, place := range decode.Search(doc, site) {
		if place.IsScheduler {
			continue
		}
		list := decode.Constraints(place.Value, decode.Kubernetes)
		comparison := policy.CompareList(list.Constraints, j.defaults)
		if kind != nil && place.Path == kind.Constraints() && decode.IsWhole(site.Object, kind) && len(list.ShapeFaults()) == 0 {
			obj, ok := decode.Outline(site.Object, kind, list)
			if exact, err := policy.Compare(obj, j.defaults, j.services); ok && err == nil {
				comparison = exact
			}
		}
		lists = append(lists, comparedList{place, comparison})
	}
	return lists
}

func (l comparedList) diagnostic(removed, editable bool) diag.Diagnostic {
	message := map[policy.Coverage]string{
		policy.Same: "the default is the same", policy.Weaker: "the default is weaker", policy.Different: "the default is different",
		policy.Unreached: "the default does not reach these pods", policy.Unknown: "cannot be judged without knowing its pods",
	}[l.Coverage]
	if len(l.Changes) > 0 {
		message += "; without the list, " + strings.Join(l.Changes, "; ")
	} else if l.Coverage == policy.Unknown {
		message += "; apart from the selectors, the default is the same"
	}
	severity, action := diag.Note, "kept: "
	switch {
	case !editable:
		action = "kept, being inside a patch or a string: "
	case removed && l.Coverage != policy.Same:
		severity = diag.Warning
		fallthrough
	case removed:
		action = "removed: "
	}
	return l.Diagnostic(severity, string(l.Coverage), l.Path, true, action+message)
}

// withEmptiedParents replaces the removals that would leave a map empty by the removal of that map.
func withEmptiedParents(root *manifest.Node, removals []fieldpath.Path) []fieldpath.Path {
	removed := map[fieldpath.Path]int{} // how many of a map's entries go
	for i := 0; i < len(removals); i++ {
		steps, _ := removals[i].Steps()
		parent := fieldpath.Of(steps[:len(steps)-1])
		if removed[parent]++; len(steps) > 1 && !steps[len(steps)-2].IsIndex && removed[parent] == len(root.At(parent).Fields) {
			removals = append(removals, parent) // removing what is gone already does nothing
		}
	}
	return removals
}
