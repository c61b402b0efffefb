package audit

import (
	"bytes"
	"slices"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/rule"
	"github.com/topospread/topospread/spread/diag"
)

// mostRounds bounds the repairs of one document. A repair can bring to light what it was hiding.
const mostRounds = 20

// Repair returns the document's text with the wanted findings fixed, those
// findings, and a warning for each that has a fix which cannot be made safely.
func (a *Auditor) Repair(file string, doc *manifest.Document, wanted func(diag.Diagnostic) bool) (text []byte, fixed, refused diag.List) {
	repairer := *a
	repairer.repairing = true
	for range mostRounds {
		findings := slices.DeleteFunc(repairer.Document(file, doc).Findings, func(f Finding) bool { return f.Fix == nil || !wanted(f.Diagnostic) })
		round := independent(findings)
		splices, err := doc.Edit(editsOf(round)...)
		if refused = nil; err != nil || losesComments(doc, splices) {
			round, refused = editable(doc, round)
			splices, _ = doc.Edit(editsOf(round)...)
		}
		if len(splices) == 0 {
			break
		}
		for _, f := range round {
			fixed = append(fixed, f.Diagnostic)
		}
		doc = &manifest.Document{Text: manifest.Apply(doc.Text, splices), Line: doc.Line}
		doc.Parse(file)
	}
	return doc.Text, fixed, refused
}

// independent keeps the findings whose fixes do not touch what an earlier one does.
func independent(findings []Finding) (kept []Finding) {
	for _, f := range findings {
		// Findings come object by object, so only the latest can clash.
		recent := editsOf(kept[max(len(kept)-50, 0):])
		if !slices.ContainsFunc(f.Fix, func(e manifest.Edit) bool {
			return slices.ContainsFunc(recent, func(other manifest.Edit) bool { return e.Path.Within(other.Path) || other.Path.Within(e.Path) })
		}) {
			kept = append(kept, f)
		}
	}
	return kept
}

func editable(doc *manifest.Document, findings []Finding) (kept []Finding, refused diag.List) {
	for _, f := range findings {
		splices, err := doc.Edit(f.Fix...)
		if rewrites := slices.ContainsFunc(f.Fix, func(e manifest.Edit) bool { return e.Value != nil }); rewrites && losesComments(doc, splices) {
			err = &manifest.Error{Message: "the comments in it would be lost; make the change by hand"}
		}
		if err != nil {
			f.Rule, f.Severity, f.Message = rule.Edit, diag.Warning, "cannot fix "+f.Rule+": "+err.Message
			refused = append(refused, f.Diagnostic)
		} else {
			kept = append(kept, f)
		}
	}
	return kept, refused
}

func losesComments(doc *manifest.Document, splices []manifest.Splice) bool {
	return bytes.Count(manifest.Apply(doc.Text, splices), []byte("#")) < bytes.Count(doc.Text, []byte("#"))
}

func editsOf(findings []Finding) (edits []manifest.Edit) {
	for _, f := range findings {
		edits = append(edits, f.Fix...)
	}
	return edits
}
