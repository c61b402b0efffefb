package cue

import (
	"fmt"
	"strings"
	"time"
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

// timeLimit is a variable for the sake of tests.
var timeLimit = 10 * time.Second

// withinTimeLimit runs evaluate, and reports whether it ended in time.
func withinTimeLimit[T any](evaluate func() T) (result T, inTime bool) {
	done := make(chan T, 1)
	go func() { done <- evaluate() }()
	select {
	case result = <-done:
		return result, true
	case <-time.After(timeLimit):
		return result, false
	}
}

func tooSlow() string {
	return fmt.Sprintf("evaluation takes longer than the limit of %g s; simplify the file", timeLimit.Seconds())
}

// evaluateFile evaluates a user's CUE, in a context of its own, to the same tree that YAML is read into.
func evaluateFile(src []byte) *manifest.Document {
	text, err := manifest.Text(src)
	if err != nil {
		return &manifest.Document{Err: err}
	}
	doc, inTime := withinTimeLimit(func() (doc *manifest.Document) {
		defer func() {
			if cause := recover(); cause != nil { // no caller could catch it on this goroutine
				message := fmt.Sprint("CUE cannot evaluate the file: ", cause)
				doc = &manifest.Document{Err: &manifest.Error{Position: top.Position, Message: message}}
			}
		}()
		doc = &manifest.Document{}
		doc.Root, doc.Err = (&cueReader{text: text}).read()
		return doc
	})
	if !inTime {
		return &manifest.Document{Err: &manifest.Error{Position: top.Position, Limit: true, Message: tooSlow()}}
	}
	return doc
}

type cueReader struct {
	text   []byte
	values int
}

func (r *cueReader) read() (*manifest.Node, *manifest.Error) {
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
	root, failure := r.node(value, top.Position, 1)
	if failure != nil || root.Kind == manifest.Map && len(root.Fields) == 0 {
		return nil, failure
	}
	return root, nil
}

func (r *cueReader) refuseOtherFiles(syntax *ast.File) *manifest.Error {
	for _, decl := range syntax.Decls {
		if attribute, ok := decl.(*ast.Attribute); ok && strings.HasPrefix(attribute.Text, "@extern(") {
			return &manifest.Error{
				Position: r.position(decl.Pos(), top.Position), Limit: true,
				Message: "@extern reads other files; write the values in this one",
			}
		}
	}
	for spec := range syntax.ImportSpecs() {
		if first, _, _ := strings.Cut(spec.Path.Value, "/"); strings.Contains(first, ".") {
			return &manifest.Error{
				Position: r.position(spec.Pos(), top.Position), Limit: true,
				Message: "only the standard library can be imported, not " + spec.Path.Value +
					"; run cue export, and pass its output",
			}
		}
	}
	return nil
}

// explain words the first of CUE's errors, passing over the heading that it gives a failed disjunction.
func (r *cueReader) explain(prefix string, err error) *manifest.Error {
	message, at := firstMessage(err)
	for _, pos := range at {
		if pos.Filename() == inputName {
			return &manifest.Error{Position: r.position(pos, top.Position), Message: prefix + message}
		}
	}
	return &manifest.Error{Position: top.Position, Message: prefix + message}
}

func firstMessage(err error) (string, []token.Pos) {
	all := cueerrors.Errors(err)
	first := all[0]
	if format, _ := first.Msg(); strings.Contains(format, "empty disjunction") && len(all) > 1 {
		first = all[1]
	}
	return cueerrors.String(first), cueerrors.Positions(first)
}

func (r *cueReader) position(pos token.Pos, fallback manifest.Position) manifest.Position {
	if pos.Filename() != inputName || pos.Offset() > len(r.text) || pos.Column() < 1 {
		return fallback
	}
	before := r.text[max(pos.Offset()-pos.Column()+1, 0):pos.Offset()] // CUE counts bytes
	if len(before) > 1000 {
		return manifest.Position{Line: pos.Line(), Column: pos.Column()} // not worth quadratic time
	}
	return manifest.Position{Line: pos.Line(), Column: utf8.RuneCount(before) + 1}
}

func (r *cueReader) node(v cue.Value, parent manifest.Position, depth int) (*manifest.Node, *manifest.Error) {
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
	switch v.Kind() {
	case cue.StructKind, cue.ListKind:
		return n, r.collection(n, v, depth)
	case cue.StringKind:
		n.Kind = manifest.String
		n.Text, _ = v.String()
		return n, nil
	case cue.IntKind:
		n.Kind = manifest.Int
	case cue.FloatKind:
		n.Kind = manifest.Float
	case cue.BoolKind:
		n.Kind = manifest.Bool
	case cue.NullKind:
		n.Kind = manifest.Null
	default:
		n.Kind = manifest.Unresolved
	}
	n.Text = fmt.Sprint(v)
	return n, nil
}

func (r *cueReader) collection(n *manifest.Node, v cue.Value, depth int) *manifest.Error {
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
