package edit

import (
	"bytes"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/topospread/topospread/internal/audit"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/rule"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/spread/diag"
)

// A Fix makes the repairs that lint's findings come with.
type Fix struct {
	Wanted func(diag.Diagnostic) bool

	inputs []source.Input
	// auditors holds the one for each input, by its name.
	auditors map[string]*audit.Auditor
}

// Add adds the inputs of a cluster. One that several clusters share is fixed for the first. Built output has no file to fix.
func (f *Fix) Add(auditor *audit.Auditor, inputs []source.Input) {
	if f.auditors == nil {
		f.auditors = map[string]*audit.Auditor{}
	}
	for _, in := range inputs {
		if f.auditors[in.Name] == nil && (in.IsFile() || in.IsPipe) {
			f.inputs, f.auditors[in.Name] = append(f.inputs, in), auditor
		}
	}
}

// Run edits the inputs. It warns of each repair that cannot be made safely.
func (f *Fix) Run(r *source.Reader, to Destination) (Outcome, error) {
	return rewrite(r, f.inputs, to, f.plan)
}

// mostRounds bounds the repairs of one document. A repair can bring to light what it was hiding.
const mostRounds = 20

func (f *Fix) plan(original *source.Document) (p plan) {
	doc := original
	for range mostRounds {
		fixable := f.auditors[doc.Input.Name].Fixable(doc)
		round := independent(slices.DeleteFunc(fixable, func(found audit.Finding) bool { return !f.Wanted(found.Diagnostic) }))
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
	for _, edit := range udiff.Lines(string(original.Text), string(doc.Text)) {
		p.splices = append(p.splices, manifest.Splice{Start: edit.Start, End: edit.End, Text: edit.New})
	}
	return p
}

// independent keeps the findings whose fixes do not touch what an earlier one does.
func independent(findings []audit.Finding) (kept []audit.Finding) {
	for _, f := range findings {
		// Findings come object by object, so only the latest can clash.
		recent := editsOf(kept[max(len(kept)-50, 0):])
		clashes := func(e manifest.Edit) bool {
			return slices.ContainsFunc(recent, func(other manifest.Edit) bool { return e.Path.Within(other.Path) || other.Path.Within(e.Path) })
		}
		if !slices.ContainsFunc(f.Fix, clashes) {
			kept = append(kept, f)
		}
	}
	return kept
}

// editable sorts out the fixes that cannot be made. It halves the list until it has found them, since each try reads the document.
func editable(doc *manifest.Document, findings []audit.Finding) (kept []audit.Finding, refused diag.List) {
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
		d.Rule, d.Severity, d.Message = rule.Edit, diag.Warning, "cannot fix "+d.Rule+": "+err.Message
		return nil, diag.List{d}
	}
	first, firstRefused := editable(doc, findings[:len(findings)/2])
	second, secondRefused := editable(doc, findings[len(findings)/2:])
	return slices.Concat(first, second), slices.Concat(firstRefused, secondRefused)
}

func losesComments(doc *manifest.Document, splices []manifest.Splice) bool {
	return len(splices) > 0 && bytes.Count(manifest.Apply(doc.Text, splices), []byte("#")) < bytes.Count(doc.Text, []byte("#"))
}

func editsOf(findings []audit.Finding) (edits []manifest.Edit) {
	for _, f := range findings {
		edits = append(edits, f.Fix...)
	}
	return edits
}
