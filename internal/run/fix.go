package run

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/edit"
	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/model/pool"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

// fix makes the repairs, with one linter for each part, and enters in the report how that has ended.
func (w *workspace) fix(
	ctx context.Context, r *report.Report, linters []*linter, o LintOptions,
) (changedFiles int) {
	to := o.Fix
	tally, err := w.runFixes(ctx, linters, o)
	w.recordEdit(r, to, tally, err)
	r.Edit.Summary = tally.Summary(edit.Fixed.In(to), "finding")
	if r.Edit.Outcome == report.Refused {
		r.Edit.Summary = "nothing was fixed"
	}
	return tally.Files
}

func (w *workspace) runFixes(ctx context.Context, linters []*linter, o LintOptions) (edit.Tally, error) {
	var fixes []*edit.Fix
	for i, l := range linters {
		inputs := w.parts[i].Inputs
		if err := w.reader.Keep(inputs); err != nil {
			return edit.Tally{}, err
		}
		// The edit reads the same inputs, and reports their errors.
		related, _, _ := source.Collect(w.reader.Uncounted(), inputs, (*source.Document).Related)
		f := newFixer(l, slices.Concat(related...))
		f.repairsNotes = o.Filter.ShowsNotes
		fixes = append(fixes, &edit.Fix{Inputs: inputs, Find: f.certainRepairs, Harm: f.harm})
	}
	reader := w.reader
	if o.Fix.Write {
		reader = reader.Uncounted() // the check that follows gives the account
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	return edit.RunFixes(ctx, reader, fixes, o.Fix)
}

// A fixer decides which repairs are made in one cluster. It searches for nothing: that is for suggest.
type fixer struct {
	*linter
	// related are the cluster's objects other than workloads and nodes.
	related []runtime.Object
	// nodesStay says that the nodes are given, and that no autoscaler adds any.
	nodesStay    bool
	repairsNotes bool
}

func newFixer(l *linter, related []runtime.Object) fixer {
	nodes := make([]*corev1.Node, len(l.options.Nodes))
	for i := range nodes {
		nodes[i] = &l.options.Nodes[i]
	}
	pools := pool.New(model.NewNodes(nodes), inventory.OfRelated(related).NodePools, l.options.Autoscaled)
	return fixer{linter: l.beside(related), related: related, nodesStay: len(nodes) > 0 && pools == nil}
}

// certainRepairs returns the repairs of errors and warnings. A note is advice, which can be judged here only on nodes
// that stay. On any others it is for suggest to weigh.
//
// The same goes for nodeTaintsPolicy: Honor, which lets pods gather on the nodes that are ready first. But it may
// offset a repair that turns a hard constraint on, after which a lost zone would block new pods.
func (f fixer) certainRepairs(doc *source.Document) (certain []edit.Repairable) {
	for _, found := range f.fixable(doc) {
		addsHonor := found.Rule == rule.OutageBlocks || found.Rule == rule.TaintedDomain
		isAdvice := addsHonor || found.Severity == diag.Note
		isAskedFor := found.Severity != diag.Note || f.repairsNotes
		switch {
		case addsHonor && isAskedFor && f.nodesStay:
			certain = append(certain, f.withMinDomains(doc, found))
		case !isAdvice, isAskedFor && f.nodesStay:
			certain = append(certain, found)
		case addsHonor:
			found.OnlyToOffset = true
			certain = append(certain, found)
		}
	}
	return certain
}

// withMinDomains adds minDomains: 2 to a repair that sets nodeTaintsPolicy: Honor. Without it, an upgrade that drains
// the nodes of all domains but one would put every pod there. With only two domains it would undo the repair.
func (f fixer) withMinDomains(doc *source.Document, honor edit.Repairable) edit.Repairable {
	steps, _ := honor.Fix[0].Path.Steps() // lint has made the path
	constraint := fieldpath.Of(steps[:len(steps)-1])
	key := doc.Root.At(constraint.Child("topologyKey")).Scalar()
	domains := map[string]bool{}
	for _, node := range f.options.Nodes {
		if value, isLabelled := node.Labels[key]; isLabelled {
			domains[value] = true
		}
	}
	version, _ := validation.ParseVersion(f.options.KubeVersion) // the linter has checked it
	if len(domains) > 2 && version >= validation.HasMinDomains {
		minDomains := manifest.Edit{Path: constraint.Child("minDomains"), Value: manifest.NewInt(2)}
		honor.Fix = append(slices.Clip(honor.Fix), minDomains)
	}
	return honor
}

// harm returns the workloads whose repairs make a verdict worse, on the given nodes or on made-up ones.
func (f fixer) harm(written, repaired []source.Object) (map[source.Ref]string, error) {
	cluster := sim.Cluster{Nodes: f.options.Nodes, Defaults: f.options.Defaults, Autoscaled: f.options.Autoscaled}
	options := verify.Options{KubeVersion: f.options.KubeVersion, AssumeZones: true}
	harms := map[source.Ref]string{}
	for _, indexes := range withUniqueIDs(written) {
		var before, after []runtime.Object
		refs := map[string]source.Ref{}
		for _, i := range indexes {
			before, after = append(before, written[i].Typed), append(after, repaired[i].Typed)
			refs[written[i].ID().String()] = written[i].Ref
		}
		regressions, err := verify.CompareConstraints(cluster,
			append(before, f.related...), append(after, f.related...), options)
		if err != nil {
			return nil, err
		}
		for _, r := range slices.Backward(regressions) { // the first one is told
			for _, changed := range r.Changed {
				harms[refs[changed]] = whyNotFixed(r)
			}
		}
	}
	delete(harms, source.Ref{})
	return harms, nil
}

func whyNotFixed(r verify.Regression) string {
	why := fmt.Sprintf("not fixed, because the check %s of %s would go from %q to %q",
		r.After.Check, r.Workload, r.Before.Verdict, r.After.Verdict)
	if r.After.Verdict == verify.Unknown {
		why += ": " + r.After.Reason
	}
	return why + "; topospread suggest finds what to write"
}

// withUniqueIDs separates workloads of the same name, as there are with a folder for each environment.
func withUniqueIDs(workloads []source.Object) (groups [][]int) {
	seen := map[workload.ID]int{}
	for i, o := range workloads {
		id := o.ID()
		id.Cluster = ""
		if seen[id] == len(groups) {
			groups = append(groups, nil)
		}
		groups[seen[id]] = append(groups[seen[id]], i)
		seen[id]++
	}
	return groups
}
