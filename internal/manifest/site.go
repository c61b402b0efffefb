package manifest

import (
	"strings"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/spread/diag"
)

// A Site is an object, and where it is written.
type Site struct {
	File string
	Object
	// Origin names what the object was rendered from, if that is not simply File.
	Origin string
	// Locate, if set, gives places for an object that is not plain text of the file, and so cannot be edited.
	Locate Locator
	// WrittenPath, if set, turns a path in the object into the one that a diagnostic shows: that in what is written.
	WrittenPath func(fieldpath.Path) fieldpath.Path
	// Unknown lists the values that stand in for expressions of another language.
	Unknown []fieldpath.Path
}

// A Locator returns where the value at a path is written, or its key.
type Locator func(path fieldpath.Path, atKey bool) (file string, at Position)

// IsEditable reports whether the object is plain text of its file.
func (s Site) IsEditable() bool { return s.Locate == nil }

// Place is the site's [Locator].
func (s Site) Place(path fieldpath.Path, atKey bool) (file string, at Position) {
	if s.Locate != nil {
		return s.Locate(path, atKey)
	}
	return s.File, s.Node.Locate(path, atKey)
}

// Diagnostic returns a diagnostic on the value at path, or on its key.
func (s Site) Diagnostic(
	severity diag.Severity, ruleID string, path fieldpath.Path, atKey bool, message string,
) diag.Diagnostic {
	return s.WholeAddress().Diagnostic(severity, ruleID, path, atKey, message)
}

// An Address is what is left of a site once its text is let go of: enough to report on it.
type Address struct {
	Object, Origin string
	locate         Locator
	writtenPath    func(fieldpath.Path) fieldpath.Path
}

// WholeAddress knows every place, and so keeps the whole object.
func (s Site) WholeAddress() Address { return Address{s.String(), s.Origin, s.Place, s.WrittenPath} }

// Address keeps the places on the way to the given paths, which are of plain words, and under them.
func (s Site) Address(paths ...fieldpath.Path) Address {
	address := Address{strings.Clone(s.String()), s.Origin, s.Locate, s.WrittenPath}
	if s.Locate != nil {
		return address
	}
	keys := make([][]string, len(paths))
	for i, path := range paths {
		keys[i] = path.Keys()
	}
	file := s.File // the closure must not hold on to s
	kept := placesOf(Field{Value: s.Node}, keys, false)
	address.locate = func(path fieldpath.Path, atKey bool) (string, Position) { return file, kept.locate(path, atKey) }
	return address
}

// Diagnostic returns a diagnostic on the value at path, or on its key.
func (a Address) Diagnostic(
	severity diag.Severity, ruleID string, path fieldpath.Path, atKey bool, message string,
) diag.Diagnostic {
	file, at := a.locate(path, atKey)
	if a.writtenPath != nil {
		path = a.writtenPath(path)
	}
	return diag.Diagnostic{
		Rule: ruleID, Severity: severity, Message: message,
		File: file, Line: at.Line, Column: at.Column, Object: a.Object, Origin: a.Origin, Path: string(path),
	}
}

// Diagnostic returns the error as one of file.
func (e *Error) Diagnostic(file string) diag.Diagnostic {
	return diag.Diagnostic{
		Rule: e.Rule(), Severity: diag.Error, Message: e.Message,
		File: file, Line: e.Line, Column: e.Column,
	}
}

// Embedded returns the objects in a string of the document that holds YAML, such as a patch or a ConfigMap's file.
// at leads from outer to the string.
func (d *Document) Embedded(outer Site, at fieldpath.Path) (sites []Site) {
	text := outer.Node.At(at)
	shift := func(Position) (string, Position) { return outer.Place(at, false) }
	if text.style == blockScalar && outer.IsEditable() {
		lines, own := LinesOf(d.Text), LinesOf([]byte(text.Text))
		header := text.Line - d.Line + 1
		if strings.Contains(lines.At(header), "|") {
			// Each line of a literal block is a line of the file, less some indentation.
			shift = func(p Position) (string, Position) {
				indent := len(lines.At(header+p.Line)) - len(own.At(p.Line))
				return outer.File, Position{Line: text.Line + p.Line, Column: p.Column + indent}
			}
		}
	}
	for _, doc := range Parse("", []byte(text.Text)) {
		for o := range doc.Objects() {
			locate := func(path fieldpath.Path, atKey bool) (string, Position) {
				return shift(o.Node.Locate(path, atKey))
			}
			sites = append(sites, Site{File: outer.File, Object: o, Origin: outer.Origin, Locate: locate})
		}
	}
	return sites
}
