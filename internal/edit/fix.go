package edit

import (
	"bytes"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/edit/origin"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/sim"
)

// A Linter finds what there is to repair.
type Linter interface {
	// Fixable returns the findings on a document that come with a repair.
	Fixable(doc *source.Document) []Repairable
	// Beside returns a linter that also knows of some objects in other documents, such as autoscalers.
	Beside(related []runtime.Object) Linter
	KubeVersion() string
}

// A Repairable is a diagnostic, with the edits to its document that repair it.
type Repairable struct {
	diag.Diagnostic
	Fix []manifest.Edit
	// Ref finds the object, if there is a fix.
	Ref source.Ref
}

// A Fix makes the repairs that lint's findings come with, unless they would make a verdict of verify worse.
type Fix struct {
	// WithNotes also makes the repairs of notes.
	WithNotes bool

	clusters []*clusterFix
	all      []source.Input
	// byInput holds the cluster of each input, by its ID.
	byInput map[string]*clusterFix
}

// A clusterFix is the repairs to the inputs of one cluster.
type clusterFix struct {
	auditor Linter
	cluster sim.Cluster
	// nodesStay says that they are given, and no autoscaler adds any.
	nodesStay bool
	// inputs has those that are built as drafts.
	inputs []source.Input
	// usual is how far a workload's repairs go, unless exceptions has it.
	usual      fixLevel
	exceptions map[source.Ref]fixLevel
	// harms says why a workload gets none.
	harms map[source.Ref]string
}

// A fixLevel says which findings are repaired.
type fixLevel uint8

const (
	none fixLevel = iota
	withoutNotes
	// withNotes leaves out Honor unless the nodes are known to stay. It lets pods gather on those that are ready first.
	withNotes
	// withHonor is only for making up for the harm of a repair.
	withHonor
)

func (c *clusterFix) covers(level fixLevel, d diag.Diagnostic) bool {
	switch addsHonor := d.Rule == rule.OutageBlocks || d.Rule == rule.TaintedDomain; {
	case level == none:
		return false
	case addsHonor && !c.nodesStay:
		return level == withHonor
	}
	return level >= withNotes || d.Severity != diag.Note
}

// Add adds the inputs of a cluster. One that several clusters share is fixed for the first.
func (f *Fix) Add(auditor Linter, cluster sim.Cluster, inputs []source.Input) {
	c := &clusterFix{
		auditor: auditor, cluster: cluster, usual: withoutNotes,
		exceptions: map[source.Ref]fixLevel{}, harms: map[source.Ref]string{},
	}
	if f.WithNotes {
		c.usual = withNotes
	}
	if f.byInput == nil {
		f.byInput = map[string]*clusterFix{}
	}
	for _, in := range inputs {
		f.all = append(f.all, in)
		if f.byInput[in.ID()] == nil && (in.Build == nil || in.Build.Err == nil) {
			c.inputs = append(c.inputs, in.ForTopology("").AsDraft())
			f.byInput[in.ID()] = c
		}
	}
	f.clusters = append(f.clusters, c)
}

// Run edits the inputs. It warns of each repair that cannot be made safely.
func (f *Fix) Run(ctx context.Context, r *source.Reader, to Destination) (Tally, error) {
	var inputs []source.Input
	for _, c := range f.clusters {
		inputs = append(inputs, c.inputs...)
	}
	if err := to.check(withoutBuilt(inputs)); err != nil {
		return Tally{}, err
	}
	if err := r.Keep(inputs); err != nil {
		return Tally{}, err
	}
	uncounted := r.Uncounted() // only the last pass gives the account
	var built []builtFix
	for _, c := range f.clusters {
		if err := c.avoidHarm(uncounted); err != nil {
			return Tally{}, err
		}
		isLoose := func(in source.Input) bool { return in.Build == nil }
		// they have been read
		fixes, _, _ := source.Collect(uncounted, slices.DeleteFunc(slices.Clone(c.inputs), isLoose), c.fixesToBuilt)
		built = append(built, slices.Concat(fixes...)...)
	}
	var wishes []*origin.Wish
	for _, fix := range built {
		if fix.Wish != nil {
			wishes = append(wishes, fix.Wish)
		}
	}
	isDraft := func(in source.Input) bool { return in.Build != nil }
	inputs = append(slices.DeleteFunc(inputs, isDraft),
		slices.DeleteFunc(f.all, func(in source.Input) bool { return !isDraft(in) })...)
	out, err := rewriteWithOrigins(ctx, r, inputs, to, func(doc *source.Document) plan {
		return f.byInput[doc.Input.ID()].plan(doc)
	}, wishes)
	for _, fix := range built {
		if fix.Wish != nil && fix.IsGranted {
			out.Changes = append(out.Changes, fix.rules...)
		} else {
			out.Diagnostics = append(out.Diagnostics, fix.warning)
		}
	}
	return out, err
}

func (c *clusterFix) levelOf(ref source.Ref) fixLevel {
	if level, isException := c.exceptions[ref]; isException {
		return level
	}
	return c.usual
}

func (c *clusterFix) plan(original *source.Document) plan {
	fixed, p := c.repair(original, c.levelOf)
	for _, o := range original.Objects {
		if harm := c.harms[original.RefOf(o)]; harm != "" {
			warning := o.Diagnostic(diag.Warning, rule.Edit, o.Workload.Constraints(), true, harm)
			p.diagnostics = append(p.diagnostics, warning)
		}
	}
	p.splices = splicesBetween(original.Text, fixed.Text)
	return p
}

// maxRounds bounds the repairs of one document. A repair can bring to light what it was hiding.
const maxRounds = 20

// repair returns the document after its repairs, and a plan that lacks the splices.
func (c *clusterFix) repair(doc *source.Document, levelOf func(source.Ref) fixLevel) (_ *source.Document, p plan) {
	for range maxRounds {
		isUnwanted := func(found Repairable) bool { return !c.covers(levelOf(found.Ref), found.Diagnostic) }
		round := independent(slices.DeleteFunc(c.auditor.Fixable(doc), isUnwanted))
		round, p.diagnostics = editable(doc.Document, round)
		splices, _ := doc.Edit(editsOf(round)...)
		if len(splices) == 0 {
			break
		}
		for _, fixed := range round {
			p.changes = append(p.changes, fixed.Rule)
		}
		doc = doc.WithText(manifest.Apply(doc.Text, splices))
	}
	return doc, p
}

// independent keeps the findings whose fixes do not touch what an earlier one does.
func independent(findings []Repairable) (kept []Repairable) {
	for _, f := range findings {
		// Findings come object by object, so only the latest can clash.
		recent := editsOf(kept[max(len(kept)-50, 0):])
		clashes := func(e manifest.Edit) bool {
			return slices.ContainsFunc(recent, func(other manifest.Edit) bool {
				return e.Path.Within(other.Path) || other.Path.Within(e.Path)
			})
		}
		if !slices.ContainsFunc(f.Fix, clashes) {
			kept = append(kept, f)
		}
	}
	return kept
}

// editable sorts out the fixes that cannot be made.
// It halves the list until it has found them, since each try reads the document.
func editable(doc *manifest.Document, findings []Repairable) (kept []Repairable, refused diag.List) {
	edits := editsOf(findings)
	splices, err := doc.Edit(edits...)
	rewrites := slices.ContainsFunc(edits, func(e manifest.Edit) bool { return e.Value != nil })
	if rewrites && losesComments(doc, splices) {
		err = &manifest.Error{Message: "the comments in it would be lost; make the change by hand"}
	}
	switch {
	case err == nil:
		return findings, nil
	case len(findings) == 1:
		d := findings[0].Diagnostic
		d.Message = "cannot fix " + d.Rule + ": " + err.Message
		d.Rule = rule.Edit
		d.Severity = diag.Warning
		return nil, diag.List{d}
	}
	first, firstRefused := editable(doc, findings[:len(findings)/2])
	second, secondRefused := editable(doc, findings[len(findings)/2:])
	return slices.Concat(first, second), slices.Concat(firstRefused, secondRefused)
}

func losesComments(doc *manifest.Document, splices []manifest.Splice) bool {
	if len(splices) == 0 {
		return false
	}
	edited := manifest.Apply(doc.Text, splices)
	return bytes.Count(edited, []byte("#")) < bytes.Count(doc.Text, []byte("#"))
}

func editsOf(findings []Repairable) (edits []manifest.Edit) {
	for _, f := range findings {
		edits = append(edits, f.Fix...)
	}
	return edits
}
