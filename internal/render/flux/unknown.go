package flux

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/helm"
	"github.com/topospread/topospread/internal/render/sandbox"
	"github.com/topospread/topospread/internal/text/phrase"
)

// unknownValue matches a variable that has no value, and a value that SOPS has encrypted.
var unknownValue = regexp.MustCompile(`\$\{[A-Za-z_][^{}]*\}|ENC\[AES256_GCM,[^\]]*\]`)

// otherValue is the second way in which an unknown value is tried. Unlike a placeholder, it reads as a number.
// Few other values hold it, so it also shows where the unknown one goes.
const otherValue = "73"

// unknownsIn returns the unknown values of a release that may change where its pods go. first is its output with those
// values as they are written.
//
// What a value is called says nothing: `size: ${SIZE}` may pick the replicas. So the chart is rendered again with
// another value, and the two outputs tell what the chart does with it:
//
//	host: ${HOST}      host: 73       It is passed on, and judged where it lands, as in a plain manifest.
//	pw: JHtQV30=       pw: NzM=       It is changed on the way, to a field that does not bear on placement.
//	replicas: 0        replicas: 73   It is changed on the way to one that does, and so it matters.
//	replicas: 3        replicas: 3    It shows nowhere. A condition may compare it with any word, and so it matters.
//
// A value that seems harmless may be in a condition as well, so it is also tried as each word that it is compared with.
func (h *helmRelease) unknownsIn(ctx context.Context, s *render.Session, first []byte) []workload.Unknown {
	names := unknownValuesOf(h.Release)
	if len(names) == 0 {
		return nil
	}
	try := func(values ...string) effect {
		second, err := withOtherValues(h.Release, values).Watch(ctx, s, otherValue)
		if err != nil {
			return onPlacement
		}
		found := effectBetween(objectsIn(s, first), objectsIn(s, second.Text))
		if found == harmless && h.decidesByWord(ctx, s, first, values, second) {
			return onPlacement
		}
		return found
	}
	// One more rendering serves for all the values that are passed on, which most are.
	passedOn := slices.DeleteFunc(slices.Sorted(maps.Keys(names)), func(value string) bool {
		return !bytes.Contains(first, []byte(value))
	})
	if len(passedOn) > 0 && try(passedOn...) == harmless {
		maps.DeleteFunc(names, func(value, _ string) bool { return slices.Contains(passedOn, value) })
	}
	var unknowns []workload.Unknown
	for _, value := range slices.Sorted(maps.Keys(names)) {
		if try(value) == harmless {
			continue
		}
		u := workload.Unknown{What: "the value of " + value, Remedy: h.defineVariables(value)}
		if strings.HasPrefix(value, "ENC[") {
			u.What = "the encrypted value " + names[value]
			u.Remedy = render.AddToProjectFile("variables", "{"+names[value]+": VALUE}")
		}
		unknowns = append(unknowns, u)
	}
	return unknowns
}

// defineVariables is the remedy for the placeholders in a text.
func (h *helmRelease) defineVariables(text string) string {
	asBuild := &render.Build{Declared: h.Declaration, Output: render.Output{UnknownVariables: h.unknownKeys}}
	return asBuild.DefineVariable(text)
}

// explain returns an Unseen for a chart that may have failed only for want of some values, and else the same error.
func (h *helmRelease) explain(ctx context.Context, s *render.Session, err error) error {
	failure := new(sandbox.Failure)
	if !errors.As(err, &failure) {
		return err
	}
	if len(h.unknowns) > 0 {
		reason := "its chart fails without " + h.unknowns[0].What + " (" + failure.Stderr + ")"
		return render.Unseen{Reason: reason, Remedy: h.unknowns[0].Remedy}
	}
	values := slices.Sorted(maps.Keys(unknownValuesOf(h.Release)))
	variables := slices.DeleteFunc(slices.Clone(values), func(value string) bool { return value[0] != '$' })
	if len(variables) == 0 {
		return err
	}
	other := withOtherValues(h.Release, values)
	// A schema that has refused something other than a placeholder must get to refuse it again.
	other.SkipsSchema = h.SkipsSchema || strings.Contains(failure.Stderr, "${")
	if _, again := other.Render(ctx, s); again != nil {
		return err
	}
	return render.Unseen{
		Reason: "its chart fails without the value of " + phrase.Or(variables) + " (" + failure.Stderr + ")",
		Remedy: h.defineVariables(strings.Join(variables, " ")),
	}
}

// unknownValuesOf maps the text of each unknown value of a release to the key that holds it.
func unknownValuesOf(release *helm.Release) map[string]string {
	keys := map[string]string{}
	eachScalar(release, func(key, text string) {
		for _, value := range unknownValue.FindAllString(text, -1) {
			keys[value] = key
		}
	})
	return keys
}

// eachScalar goes through the values of a release. The items of a list have the list's key.
func eachScalar(release *helm.Release, use func(key, text string)) {
	var visit func(key string, n *manifest.Node)
	visit = func(key string, n *manifest.Node) {
		use(key, n.Scalar())
		for _, f := range n.Entries() {
			visit(f.Key.Text, f.Value)
		}
		for _, item := range n.Elements() {
			visit(key, item)
		}
	}
	for _, values := range release.Values {
		visit("", values.Node.Without("sops"))
	}
}

// withOtherValues returns a release that has [otherValue] in place of some unknown ones.
func withOtherValues(release *helm.Release, unknown []string) *helm.Release {
	var pairs []string
	for _, value := range unknown {
		pairs = append(pairs, value, otherValue)
	}
	other := withReplacements(release, pairs)
	other.SkipsSchema = true // a pattern may refuse what no user has written
	return other
}

// withGivenValues returns a release that has the user's variables in place of the encrypted values of the same names.
func withGivenValues(release *helm.Release, variables map[string]string) *helm.Release {
	var pairs []string
	for value, key := range unknownValuesOf(release) {
		if given, isGiven := variables[key]; isGiven && strings.HasPrefix(value, "ENC[") {
			pairs = append(pairs, value, given)
		}
	}
	if pairs == nil {
		return release
	}
	return withReplacements(release, pairs)
}

// withReplacements takes pairs of an old and a new text.
func withReplacements(release *helm.Release, pairs []string) *helm.Release {
	replacer := strings.NewReplacer(pairs...)
	return withEditedStrings(release, func(n *manifest.Node) { n.Text = replacer.Replace(n.Text) })
}

// withEditedStrings returns a release with copies of the values, in which edit has seen each string other than a key.
func withEditedStrings(release *helm.Release, edit func(*manifest.Node)) *helm.Release {
	other := *release
	other.Values = slices.Clone(release.Values)
	for i, values := range other.Values {
		node := values.Node
		if values.Text != nil {
			node = render.Document("", values.Text).Node
		}
		other.Values[i].Node = values.Node.WithEditedStrings(edit)
		other.Values[i].Text = node.WithEditedStrings(edit).YAML()
	}
	return &other
}

// An effect is what a change of values does to a chart's output.
type effect uint8

const (
	none effect = iota
	harmless
	onPlacement
)

func objectsIn(s *render.Session, output []byte) []render.Resource {
	return s.WithOperatorsObjects(render.ObjectsOf("", output))
}

func effectBetween(before, after []render.Resource) effect {
	if len(before) != len(after) {
		return onPlacement
	}
	after = render.InOrderOf(before, after)
	found := none
	for i, o := range before {
		isJudged := o.BearsOnPlacement()
		for _, path := range manifest.Differences(o.Node, after[i].Node, "") {
			isPassedOn := strings.Contains(o.Node.At(path).Scalar(), "${")
			if isJudged && !isPassedOn && workload.HoldsBearingField(path) {
				return onPlacement
			}
			found = harmless
		}
	}
	return found
}
