package flux

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/helm"
	"github.com/topospread/topospread/internal/text/phrase"
)

// A merger merges the values of a HelmRelease: each entry of valuesFrom in turn, and then the inline values, which win.
// It follows ChartValuesFromReferences in fluxcd/pkg's chartutil/values.go.
type merger struct {
	*resolver
	release *helmRelease
	// merged is the result so far.
	merged, inline *manifest.Node
}

func (r *resolver) addValues(h *helmRelease) error {
	inline := helm.Values{Resource: r.Part("spec.values")}
	m := &merger{resolver: r, release: h, inline: inline.Node}
	for _, reference := range r.Node.Get("spec", "valuesFrom").Elements() {
		if err := m.addReferred(reference); err != nil {
			return err
		}
	}
	if m.inline != inline.Node {
		inline.Text = m.inline.YAML()
	}
	h.Values = append(h.Values, inline)
	return nil
}

func (m *merger) addReferred(reference *manifest.Node) error {
	key, target := cmp.Or(reference.Get("valuesKey").Scalar(), "values.yaml"), reference.Get("targetPath").Scalar()
	what := "the " + reference.Get("kind").Scalar() + " " + reference.Get("name").Scalar()
	holder, missing := m.find(reference, m.Namespace())
	data, err := holder.Data()
	value, hasKey := data[key]
	switch {
	case err != nil:
		return err
	case missing == nil && !hasKey && reference.Get("optional").IsTrue():
		return nil
	case missing == nil && !hasKey:
		return fmt.Errorf("%s has no key %s", what, phrase.Quote(key))
	case (missing != nil || value.IsEncrypted) && target == "":
		m.release.unknowns = append(m.release.unknowns, workload.Unknown{
			What: "the values in " + what, Remedy: giveValues(reference, key),
		})
		return nil
	case missing != nil, value.IsEncrypted:
		given, isGiven := m.session.Given.Variables[key]
		if value.Text = given; !isGiven {
			value.Text = "${" + key + "}"
			m.release.unknownKeys = append(m.release.unknownKeys, key)
		}
	}
	values := helm.Values{IsSecret: holder.Kind == "Secret"}
	switch {
	case target == "" && manifest.Parse("", []byte(value.Text))[0].Err != nil: // helm would quote it
		return fmt.Errorf("the key %s of %s is not valid YAML", phrase.Quote(key), what)
	case target == "":
		values.Resource, values.Text = writtenValues(m.session.Files, holder, key, value.Text), []byte(value.Text)
	case reference.Get("literal").IsTrue():
		values.Resource = m.set(stepsOf(target), manifest.NewString(value.Text))
	default:
		values.Resource = m.set(stepsOf(target), typed(value.Text))
	}
	m.merged = m.merged.Merged(values.Node)
	m.release.Values = append(m.release.Values, values)
	return nil
}

// giveValues is the remedy for the values under a key of a ConfigMap or a Secret that cannot be read.
func giveValues(reference *manifest.Node, key string) string {
	kind, field := reference.Get("kind").Scalar(), "data"
	if kind == "Secret" {
		field = "stringData"
	}
	return "with those of its values that bear on placement, " +
		render.AddObject(kind, "name: "+reference.Get("name").Scalar(), field+": {"+key+`: "{}"}`)
}

// set returns the values that a targetPath gives. Flux first merges the inline values into the result, which shares
// with them each map and list that it did not have. So a value that is set in one of those wins over theirs.
func (m *merger) set(steps []fieldpath.Step, value *manifest.Node) render.Resource {
	for depth := 1; depth < len(steps); depth++ {
		own, earlier := m.inline.At(fieldpath.Of(steps[:depth])), m.merged.At(fieldpath.Of(steps[:depth]))
		hasItem := steps[depth].IsIndex && steps[depth].Index < len(own.Elements())
		if steps[depth].IsIndex && !hasItem { // a list that grows is no longer shared
			break
		}
		if hasItem || own.Is(manifest.Map) && !earlier.Is(manifest.Map) {
			m.inline = withValue(m.inline, steps, value)
		}
	}
	m.merged = m.merged.Merged(m.inline)
	values := render.Resource{Doc: m.Doc}
	values.Node = withValue(m.merged, steps, value)
	if !slices.ContainsFunc(steps, func(step fieldpath.Step) bool { return step.IsIndex }) {
		values.Node = withValue(nil, steps, value) // only a list is replaced as a whole
	}
	values.Locate = func(fieldpath.Path, bool) (string, manifest.Position) { return m.Place("spec.valuesFrom", true) }
	return values
}

// writtenValues returns the values under a key as a person would edit them: in the file that a configMapGenerator has
// read, or else in the ConfigMap.
func writtenValues(files *render.Files, holder render.Resource, key, text string) render.Resource {
	if holder.Build != nil {
		for _, piece := range holder.Build.Pieces {
			if own, _ := files.Read(piece); len(own) > 0 && string(own) == text {
				return files.First(piece)
			}
		}
	}
	if embedded := holder.Embedded(fieldpath.Path("data").Child(key)); len(embedded) > 0 && holder.Kind != "Secret" {
		return embedded[0]
	}
	return render.Document("", []byte(text))
}

// typed reads a value as helm's --set does. Quotes make it a string.
func typed(text string) *manifest.Node {
	_, notWhole := strconv.ParseInt(text, 10, 64)
	switch {
	case len(text) > 1 && text[0] == text[len(text)-1] && strings.ContainsAny(text[:1], `"'`):
		return manifest.NewString(strings.Trim(text, `"'`))
	case strings.EqualFold(text, "true"), strings.EqualFold(text, "false"):
		return &manifest.Node{Kind: manifest.Bool, Text: strings.ToLower(text)}
	case strings.EqualFold(text, "null"):
		return &manifest.Node{}
	case notWhole == nil && (text == "0" || text[0] != '0'):
		return &manifest.Node{Kind: manifest.Int, Text: text}
	}
	return manifest.NewString(text)
}

var pathStep = regexp.MustCompile(`^(?:((?:\\.|[^.\[\\])+)|\[(\d{1,3})\])\.?`)

// stepsOf reads a path such as a.b[0].c, as helm's --set has it.
func stepsOf(path string) (steps []fieldpath.Step) {
	for step := pathStep.FindStringSubmatch(path); step != nil; step = pathStep.FindStringSubmatch(path) {
		index, _ := strconv.Atoi(step[2]) // it is digits, or the step is a key
		steps = append(steps,
			fieldpath.Step{Key: strings.ReplaceAll(step[1], `\`, ""), Index: index, IsIndex: step[1] == ""})
		path = path[len(step[0]):]
	}
	return steps
}

// withValue makes the maps and lists that are missing on the way.
func withValue(n *manifest.Node, steps []fieldpath.Step, value *manifest.Node) *manifest.Node {
	if len(steps) == 0 {
		return value
	}
	step := steps[0]
	if !step.IsIndex {
		return n.With(fieldpath.Of(steps[:1]), withValue(n.Get(step.Key), steps[1:], value))
	}
	items := slices.Clone(n.Elements())
	for len(items) <= step.Index {
		items = append(items, &manifest.Node{})
	}
	items[step.Index] = withValue(items[step.Index], steps[1:], value)
	return manifest.NewList(items...)
}
