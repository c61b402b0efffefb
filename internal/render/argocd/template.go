package argocd

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/evaluate"
)

// A language is that of an ApplicationSet's template: Go's, or the older one that only replaces names.
// It follows Argo CD's applicationset/utils/utils.go.
type language struct {
	ctx     context.Context
	isGo    bool
	options []string
}

var knownOption = regexp.MustCompile(`^missingkey=(default|invalid|zero|error)$`)

func languageOf(ctx context.Context, spec *manifest.Node) language {
	l := language{ctx: ctx, isGo: spec.Get("goTemplate").IsTrue()}
	for _, option := range spec.Get("goTemplateOptions").Elements() {
		if knownOption.MatchString(option.Scalar()) { // any other would make the library panic
			l.options = append(l.options, option.Scalar())
		}
	}
	return l
}

// row returns a generator's parameters as the language has them. In the older one they are flat, so that a list's
// "values.size" is the same parameter as another generator's {values: {size}}.
func (l language) row(parameters *manifest.Node) *manifest.Node {
	if l.isGo {
		return parameters
	}
	flat, row := flatten(parameters), &manifest.Node{Kind: manifest.Map}
	for _, name := range slices.Sorted(maps.Keys(flat)) {
		field := manifest.Field{Key: manifest.NewString(name), Value: manifest.NewString(flat[name])}
		row.Fields = append(row.Fields, field)
	}
	return row
}

// application fills in the template and the templatePatch, and merges the two.
func (l language) application(written *manifest.Node, patch string, parameters *manifest.Node) (*manifest.Node, error) {
	app, err := l.fill(written, parameters)
	if err != nil || patch == "" {
		return app, err
	}
	patch, err = l.text(patch, parameters)
	if err != nil {
		return nil, err
	}
	doc := manifest.Parse("", []byte(patch))[0]
	if doc.Err != nil {
		return nil, fmt.Errorf("templatePatch:%w", doc.Err)
	}
	return app.Merged(doc.Root), nil
}

// fill fills in each string of a value by itself, keys too, so that a parameter stays text.
func (l language) fill(n, parameters *manifest.Node) (*manifest.Node, error) {
	if n == nil {
		return &manifest.Node{Kind: manifest.Map}, nil
	}
	size := 0
	return l.fillWithin(&size, n, parameters)
}

// fillWithin counts in size all the text that has been made for one value.
func (l language) fillWithin(size *int, n, parameters *manifest.Node) (filled *manifest.Node, err error) {
	filled = &manifest.Node{Kind: n.Kind, Text: n.Text}
	inner := func(n *manifest.Node) (value *manifest.Node) {
		if err == nil {
			value, err = l.fillWithin(size, n, parameters)
		}
		return value
	}
	for _, f := range n.Fields {
		filled.Fields = append(filled.Fields, manifest.Field{Key: inner(f.Key), Value: inner(f.Value)})
	}
	for _, item := range n.Items {
		filled.Items = append(filled.Items, inner(item))
	}
	if n.Kind == manifest.String && strings.Contains(n.Text, "{{") {
		filled.Text, err = l.text(n.Text, parameters)
	}
	*size += len(filled.Text)
	if *size > manifest.MaxObjectSize {
		return nil, errTooMuchText
	}
	return filled, err
}

var errTooMuchText = fmt.Errorf("its template makes more text than the limit of %d MiB", manifest.MaxObjectSize>>20)

var replaceable = regexp.MustCompile(`\{\{([^{}]*)\}\}`)

func (l language) text(text string, parameters *manifest.Node) (string, error) {
	if err := context.Cause(l.ctx); err != nil {
		return "", err
	}
	if l.isGo {
		filled, err := evaluate.GoTemplate(l.ctx, text, l.options, parameters)
		if err != nil && strings.Contains(err.Error(), "not defined") {
			return "", render.Unseen{
				Reason: "its template calls a function that is not known here (" + err.Error() + ")",
				Remedy: giveApplications,
			}
		}
		return filled, err
	}
	values, size := flatten(parameters), 0
	filled := replaceable.ReplaceAllStringFunc(text, func(written string) string {
		value, isKnown := values[strings.TrimSpace(strings.Trim(written, "{}"))]
		size += len(value)
		if !isKnown || size > manifest.MaxObjectSize {
			return written
		}
		return value
	})
	if size > manifest.MaxObjectSize {
		return "", errTooMuchText
	}
	return filled, nil
}

// flatten names the scalars of some parameters as the older language does, as in cluster.name and path[0].
func flatten(parameters *manifest.Node) map[string]string {
	flat := map[string]string{}
	var add func(name string, n *manifest.Node)
	add = func(name string, n *manifest.Node) {
		for _, f := range n.Entries() {
			add(strings.TrimPrefix(name+"."+f.Key.Text, "."), f.Value)
		}
		for i, item := range n.Elements() {
			add(name+"."+strconv.Itoa(i), item)
		}
		if segments := n.Get("segments"); segments != nil && strings.HasSuffix(name, "path") {
			flat[name] = n.Get("path").Scalar()
			for i, segment := range segments.Items {
				flat[fmt.Sprintf("%s[%d]", name, i)] = segment.Text
			}
		} else if !n.Is(manifest.Map) && !n.Is(manifest.List) {
			flat[name] = n.Scalar()
		}
	}
	add("", parameters)
	return flat
}
