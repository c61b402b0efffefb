package evaluate

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	cueerrors "cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"

	"github.com/topospread/topospread/internal/manifest"
)

// inputName marks the positions that are in the user's file.
const inputName = "input.cue"

// File evaluates a file of data to the same tree that YAML is read into. An empty one gives no root.
func File(src []byte) *manifest.Document {
	text, err := manifest.Text(src)
	if err != nil {
		return &manifest.Document{Err: err}
	}
	a := run(request{Source: string(text)})
	return &manifest.Document{Root: a.Data, Err: a.Err}
}

var startOfFile = manifest.Position{Line: 1, Column: 1}

type fileReader struct {
	text []byte
	// values counts the nodes that have been made, for the limit on expansion.
	values int
}

func (r *fileReader) read() (*manifest.Node, *manifest.Error) {
	syntax, err := parser.ParseFile(inputName, r.text)
	if err != nil {
		return nil, r.explain("not valid CUE: ", err)
	}
	if err := r.refuseOtherFiles(syntax); err != nil {
		return nil, err
	}
	value := cuecontext.New().BuildFile(syntax)
	if err := value.Validate(); err != nil {
		return nil, r.explain("the file does not evaluate: ", err)
	}
	root, failure := r.node(value, startOfFile, 1)
	if failure != nil || root.Kind == manifest.Map && len(root.Fields) == 0 {
		return nil, failure
	}
	return root, nil
}

func (r *fileReader) refuseOtherFiles(syntax *ast.File) *manifest.Error {
	for _, decl := range syntax.Decls {
		if attribute, ok := decl.(*ast.Attribute); ok && strings.HasPrefix(attribute.Text, "@extern(") {
			return &manifest.Error{
				Position: r.position(decl.Pos(), startOfFile), Limit: true,
				Message: "@extern reads other files; write the values in this one",
			}
		}
	}
	for _, spec := range imports(syntax) {
		if first, _, _ := strings.Cut(spec.Path.Value, "/"); strings.Contains(first, ".") {
			return &manifest.Error{
				Position: r.position(spec.Pos(), startOfFile), Limit: true,
				Message: "only the standard library can be imported, not " + spec.Path.Value +
					"; run cue export, and pass its output",
			}
		}
	}
	return nil
}

func (r *fileReader) explain(prefix string, err error) *manifest.Error {
	message, at := FirstMessage(err)
	for _, pos := range at {
		if pos.Filename() == inputName {
			return &manifest.Error{Position: r.position(pos, startOfFile), Message: prefix + message}
		}
	}
	return &manifest.Error{Position: startOfFile, Message: prefix + message}
}

// FirstMessage returns the first of CUE's errors, and its positions.
// It skips the heading "errors in empty disjunction", which names no cause.
func FirstMessage(err error) (string, []token.Pos) {
	all := cueerrors.Errors(err)
	first := all[0]
	if format, _ := first.Msg(); strings.Contains(format, "empty disjunction") && len(all) > 1 {
		first = all[1]
	}
	return cueerrors.String(first), cueerrors.Positions(first)
}

func (r *fileReader) position(pos token.Pos, fallback manifest.Position) manifest.Position {
	if pos.Filename() != inputName || pos.Offset() > len(r.text) || pos.Column() < 1 {
		return fallback
	}
	before := r.text[max(pos.Offset()-pos.Column()+1, 0):pos.Offset()] // CUE counts bytes
	if len(before) > 1000 {
		return manifest.Position{Line: pos.Line(), Column: pos.Column()} // not worth quadratic time
	}
	return manifest.Position{Line: pos.Line(), Column: utf8.RuneCount(before) + 1}
}

func (r *fileReader) node(v cue.Value, parent manifest.Position, depth int) (*manifest.Node, *manifest.Error) {
	n := &manifest.Node{Position: r.position(v.Pos(), parent)}
	if field, ok := v.Source().(*ast.Field); ok {
		n.Position = r.position(field.Value.Pos(), parent)
	}
	r.values++
	if r.values > manifest.MaxExpansion {
		message := fmt.Sprintf("the file expands past the limit of %d values", manifest.MaxExpansion)
		return nil, &manifest.Error{Position: n.Position, Limit: true, Message: message}
	}
	v, _ = v.Default()
	if v.Kind() == cue.StructKind || v.Kind() == cue.ListKind {
		return n, r.collection(n, v, depth)
	}
	n.Kind, n.Text = scalar(v)
	return n, nil
}

// scalar returns a value's kind and text. A value that is not concrete is [manifest.Unresolved], with its expression.
func scalar(v cue.Value) (manifest.Kind, string) {
	switch v.Kind() {
	case cue.StringKind:
		text, _ := v.String()
		return manifest.String, text
	case cue.IntKind:
		return manifest.Int, fmt.Sprint(v)
	case cue.FloatKind:
		return manifest.Float, fmt.Sprint(v)
	case cue.BoolKind:
		return manifest.Bool, fmt.Sprint(v)
	case cue.NullKind:
		return manifest.Null, fmt.Sprint(v)
	}
	return manifest.Unresolved, fmt.Sprint(v)
}

func (r *fileReader) collection(n *manifest.Node, v cue.Value, depth int) *manifest.Error {
	if depth > manifest.MaxDepth {
		return manifest.TooDeep(n.Position)
	}
	if v.Kind() == cue.ListKind {
		n.Kind = manifest.List
		for items, _ := v.List(); items.Next(); {
			item, err := r.node(items.Value(), n.Position, depth+1)
			if err != nil {
				return err
			}
			n.Items = append(n.Items, item)
		}
		return nil
	}
	n.Kind = manifest.Map
	fields, err := v.Fields()
	if err != nil {
		return r.explain("the file does not evaluate: ", err)
	}
	for fields.Next() {
		key := manifest.NewString(fields.Selector().Unquoted())
		key.Position = r.position(fields.Value().Pos(), n.Position)
		value, err := r.node(fields.Value(), key.Position, depth+1)
		if err != nil {
			return err
		}
		n.Fields = append(n.Fields, manifest.Field{Key: key, Value: value})
	}
	return nil
}

// imports returns a file's imports. The oldest CUE that we support has them in a field and the newest in a method,
// so neither can be used.
func imports(syntax *ast.File) (specs []*ast.ImportSpec) {
	for _, decl := range syntax.Decls {
		if imported, isImport := decl.(*ast.ImportDecl); isImport {
			specs = append(specs, imported.Specs...)
		}
	}
	return specs
}
