package manifest

import (
	"bytes"

	"github.com/topospread/topospread/internal/fieldpath"
	"github.com/topospread/topospread/spread/diag"
)

// A Site is an object in a file.
type Site struct {
	File string
	Object
	// Locate, if set, gives positions for an object that is not plain text of the file, and so cannot be edited.
	Locate func(path fieldpath.Path, atKey bool) Position
	// Unknown lists the values that stand in for expressions of that language.
	Unknown []fieldpath.Path
}

// Position returns where in the file the value at path is, or its key.
func (s Site) Position(path fieldpath.Path, atKey bool) Position {
	if s.Locate != nil {
		return s.Locate(path, atKey)
	}
	return s.Node.Locate(path, atKey)
}

// Diagnostic returns a diagnostic on the value at path, or on its key.
func (s Site) Diagnostic(severity diag.Severity, ruleID string, path fieldpath.Path, atKey bool, message string) diag.Diagnostic {
	at := s.Position(path, atKey)
	return diag.Diagnostic{
		Rule: ruleID, Severity: severity, File: s.File, Line: at.Line, Column: at.Column, Object: s.String(), Path: string(path), Message: message,
	}
}

// Diagnostic returns the error as one of file.
func (e *Error) Diagnostic(file string) diag.Diagnostic {
	return diag.Diagnostic{Rule: e.Rule(), Severity: diag.Error, File: file, Line: e.Line, Column: e.Column, Message: e.Message}
}

// Embedded returns the objects in a string of the document that holds YAML, such as a patch or a ConfigMap's file.
func (d *Document) Embedded(outer Site, text *Node) (sites []Site) {
	shift := func(Position) Position { return text.Position }
	if header := Line(d.Text, text.Line-d.Line+1); text.style == blockScalar && outer.Locate == nil && bytes.ContainsRune(header, '|') {
		// Each line of a literal block is a line of the file, less some indentation.
		shift = func(p Position) Position {
			indent := len(Line(d.Text, text.Line-d.Line+1+p.Line)) - len(Line([]byte(text.Text), p.Line))
			return Position{Line: text.Line + p.Line, Column: p.Column + indent}
		}
	}
	for _, doc := range Parse("", []byte(text.Text)) {
		for o := range Objects(doc.Root) {
			sites = append(sites, Site{File: outer.File, Object: o, Locate: func(path fieldpath.Path, atKey bool) Position {
				return shift(o.Node.Locate(path, atKey))
			}})
		}
	}
	return sites
}
