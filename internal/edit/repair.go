package edit

import (
	"slices"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

// A Repairable is a diagnostic, with the edits to its document that repair it.
type Repairable struct {
	diag.Diagnostic
	Fix []manifest.Edit
	// Ref finds the object, if there is a fix.
	Ref source.Ref
	// OnlyToOffset says that it is repaired only in a workload whose other repairs would do harm without it.
	OnlyToOffset bool
}

// maxRounds bounds the repairs of one document. A repair can bring to light what it was hiding.
const maxRounds = 20

// repair returns the document after the repairs that find gives, and a plan that lacks the splices.
func repair(doc *source.Document, find func(*source.Document) []Repairable) (_ *source.Document, p plan) {
	for range maxRounds {
		var found []Repairable
		found, p.diagnostics = editable(doc.Document, independent(find(doc)))
		splices, _ := doc.Edit(editsOf(found)...)
		if len(splices) == 0 {
			break
		}
		for _, fixed := range found {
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
	if rewrites && len(splices) > 0 && manifest.LosesComment(doc.Text, manifest.Apply(doc.Text, splices)) {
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

func editsOf(findings []Repairable) (edits []manifest.Edit) {
	for _, f := range findings {
		edits = append(edits, f.Fix...)
	}
	return edits
}
