package evaluate

import (
	"cmp"
	"fmt"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/parser"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
)

// A Result is what the template of a definition gives.
//
// A value that a later trait may still settle, such as *1 | int, is [manifest.Unresolved].
// Its Text is its expression, and its one item is its default, if it has one. For a list that is open, see [Rest].
type Result struct {
	Output *manifest.Node
	// Outputs is a map of the further objects, by name.
	Outputs      *manifest.Node
	Patch        *Patch
	PatchOutputs map[string]*Patch

	// If the template gives no result, one of these says why, and the fields above are empty.

	// Conflict is why KubeVela refuses the template with these parameters.
	Conflict string
	// Incomplete names a reference to something that neither the parameters nor the context has.
	Incomplete string
	// Unsupported is anything else that keeps the template from being evaluated here, and may not in KubeVela.
	Unsupported string
}

// A Patch is a value, with the comments that say how to merge its parts.
type Patch struct {
	Value *manifest.Node
	// Directives maps the path of a part of Value to its directive. Most parts have none.
	Directives map[fieldpath.Path]Directive
}

// A Directive is a comment that says how to merge a part of a patch, such as +patchKey=name above a list.
type Directive struct {
	// Key and Strategy are from the comments +patchKey and +patchStrategy.
	Key, Strategy string
}

// Rest returns what each further item of an open list must be: int for [1, ...int], and nil for the closed list [1].
// The rest is stored as the list's one field, and its directives are at the index after the last item.
func Rest(list *manifest.Node) *manifest.Node { return list.Get(restKey) }

// WithRest returns a copy of a list that has the given [Rest], which may be nil.
func WithRest(list, rest *manifest.Node) *manifest.Node {
	out := &manifest.Node{Kind: manifest.List, Position: list.Position, Items: list.Items}
	if rest != nil {
		out.Fields = manifest.NewMap(restKey, rest).Fields
	}
	return out
}

const restKey = "..."

// Template evaluates the template of a definition with its parameter and its context.
// It follows KubeVela's pkg/cue/definition/template.go.
func Template(template string, parameter, context *manifest.Node) Result {
	source := appendCUE([]byte(template+"\nparameter: "), parameter)
	source = appendCUE(append(source, "\ncontext: "...), context)
	a := run(request{Source: string(source), IsTemplate: true})
	if a.Err != nil {
		return Result{Unsupported: a.Err.Message}
	}
	return a.Template
}

// Unify returns a & b as the Output of a result. It is for values of which one is unresolved, such as *1 | int and 3.
func Unify(a, b *manifest.Node) Result {
	template := appendCUE(append(appendCUE([]byte("output: "), a), " & "...), b)
	return Template(string(template), nil, nil)
}

// appendCUE appends a value as CUE source. Strings are written as in JSON, so none can become an expression.
func appendCUE(out []byte, n *manifest.Node) []byte {
	switch {
	case n.Is(manifest.Unresolved):
		return append(out, "("+n.Text+")"...)
	case n.Is(manifest.Map):
		out = append(out, '{')
		for _, f := range n.Fields {
			out = append(manifest.AppendQuoted(out, f.Key.Text), ':')
			out = append(appendCUE(out, f.Value), ',')
		}
		return append(out, '}')
	case n.Is(manifest.List):
		out = append(out, '[')
		for _, item := range n.Items {
			out = append(appendCUE(out, item), ',')
		}
		return append(out, ']')
	}
	return n.AsKubectlSends().AppendJSON(out)
}

func evaluateTemplate(source string) Result {
	syntax, err := parser.ParseFile(inputName, source, parser.ParseComments)
	if err != nil {
		return Result{Unsupported: "it is not valid CUE: " + firstText(err)}
	}
	for _, spec := range imports(syntax) {
		if path := strings.Trim(spec.Path.Value, `"`); !isStandardLibrary(path) {
			return Result{Unsupported: "it imports " + path + ", which only KubeVela has"}
		}
	}
	root := cuecontext.New().BuildFile(syntax)
	field := func(name string) cue.Value { return root.LookupPath(cue.MakePath(cue.Str(name))) }
	if err := root.Validate(); err != nil {
		return refusal(firstText(err))
	}
	var errs []string
	if field("errs").Decode(&errs) == nil && len(errs) > 0 {
		return Result{Conflict: strings.Join(errs, "; ")}
	}
	if field("processing").Exists() {
		return Result{Unsupported: "its processing block calls a server"}
	}

	var c converter
	r := Result{Output: c.value(field("output"), ""), Outputs: c.outputs(field("outputs"))}
	r.Patch = c.patch(field("patch"))
	if outputs, err := field("patchOutputs").Fields(); err == nil {
		r.PatchOutputs = map[string]*Patch{}
		for outputs.Next() {
			r.PatchOutputs[outputs.Selector().Unquoted()] = c.patch(outputs.Value())
		}
	}
	if c.unsupported != "" {
		return Result{Unsupported: c.unsupported}
	}
	if c.incomplete != "" {
		return Result{Incomplete: c.incomplete}
	}
	return r
}

func isStandardLibrary(importPath string) bool {
	first, _, _ := strings.Cut(importPath, "/")
	return first != "vela" && !strings.Contains(first, ".")
}

// refusal returns the result for an error of CUE's. An error that shows the template to be written for another
// version of CUE is no conflict, since KubeVela may have that version, or rewrite the template first.
func refusal(message string) Result {
	for _, sign := range []string{"superseded by", "reference \"", "builtin package", "cannot call non-function"} {
		if strings.Contains(message, sign) {
			return Result{Unsupported: message}
		}
	}
	return Result{Conflict: message}
}

func firstText(err error) string {
	text, _ := FirstMessage(err)
	return text
}

// A converter turns CUE's values into plain ones, and keeps the first reason why it could not.
type converter struct {
	// directives is nil outside a patch.
	directives              map[fieldpath.Path]Directive
	values                  int
	incomplete, unsupported string
}

// outputs takes the fields that there are, as KubeVela does, even if a loop that might add more is incomplete.
func (c *converter) outputs(v cue.Value) *manifest.Node {
	n := &manifest.Node{Kind: manifest.Map}
	fields, err := v.Fields(cue.All())
	for err == nil && fields.Next() {
		if selector := fields.Selector(); selector.Type() == cue.StringLabel {
			n.Set(manifest.Field{Key: manifest.NewString(selector.Unquoted()), Value: c.value(fields.Value(), "")})
		}
	}
	return n
}

func (c *converter) patch(v cue.Value) *Patch {
	if !v.Exists() {
		return nil
	}
	c.directives = map[fieldpath.Path]Directive{}
	defer func() { c.directives = nil }()
	return &Patch{Value: c.value(v, ""), Directives: c.directives}
}

func (c *converter) value(v cue.Value, path fieldpath.Path) *manifest.Node {
	if !v.Exists() {
		return nil
	}
	n := &manifest.Node{}
	c.values++
	switch {
	case c.values > manifest.MaxExpansion:
		c.unsupported = fmt.Sprintf("it expands past the limit of %d values", manifest.MaxExpansion)
	case v.Err() != nil:
		c.incomplete = cmp.Or(c.incomplete, firstText(v.Err()))
	case v.Kind() == cue.StructKind:
		c.fields(n, v, path)
	case v.Kind() == cue.ListKind:
		c.items(n, v, path)
	default:
		n.Kind, n.Text = scalar(v)
		if byDefault, hasOne := v.Default(); hasOne && byDefault.Kind() != cue.BottomKind {
			n.Items = []*manifest.Node{c.value(byDefault, path)}
		}
	}
	c.readDirective(v, path)
	return n
}

func (c *converter) fields(n *manifest.Node, v cue.Value, path fieldpath.Path) {
	n.Kind = manifest.Map
	fields, err := v.Fields()
	if err != nil {
		c.incomplete = cmp.Or(c.incomplete, firstText(err))
		return
	}
	for fields.Next() {
		key := fields.Selector().Unquoted()
		value := c.value(fields.Value(), path.Child(key))
		n.Fields = append(n.Fields, manifest.Field{Key: manifest.NewString(key), Value: value})
	}
	pattern := v.LookupPath(cue.MakePath(cue.AnyString))
	if c.directives != nil && pattern.Exists() && pattern.Kind() != cue.BottomKind {
		c.unsupported = "its patch sets every field of " + string(path) + " by a pattern"
	}
}

func (c *converter) items(n *manifest.Node, v cue.Value, path fieldpath.Path) {
	n.Kind = manifest.List
	for items, _ := v.List(); items.Next(); {
		n.Items = append(n.Items, c.value(items.Value(), path.Index(len(n.Items))))
	}
	if !v.Allows(cue.AnyIndex) {
		return
	}
	// What is left open in the rest is settled by the items that it meets, and there may be none.
	ofRest := converter{directives: c.directives}
	rest := ofRest.value(v.LookupPath(cue.MakePath(cue.AnyIndex)), path.Index(len(n.Items)))
	if ofRest.incomplete+ofRest.unsupported != "" {
		rest = nil
		if c.directives != nil {
			c.unsupported = "its patch works out each item of " + string(path) + " from that item"
		}
	}
	*n = *WithRest(n, cmp.Or(rest, manifest.NewVerbatim("_")))
}

func (c *converter) readDirective(v cue.Value, path fieldpath.Path) {
	if c.directives == nil {
		return
	}
	var directive Directive
	for _, group := range v.Doc() {
		for line := range strings.Lines(group.Text()) {
			name, value, _ := strings.Cut(line, "=")
			value = strings.TrimSpace(value)
			switch {
			case strings.ContainsAny(value, " \t"): // prose
			case strings.TrimSpace(name) == "+patchKey":
				directive.Key = value
			case strings.TrimSpace(name) == "+patchStrategy":
				directive.Strategy = value
			}
		}
	}
	if directive != (Directive{}) {
		c.directives[path] = directive
	}
}
