package argocd

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/text/phrase"
)

// A generator makes the parameters of an ApplicationSet's template: one row, which is a map, for each Application.
// Each kind follows the file of its name in Argo CD's applicationset/generators.
type generator struct {
	session  *render.Session
	language language
	clusters []cluster
	// filesRead are those that have given parameters.
	filesRead []string
	// mayLack says why there may be more rows than it has made.
	mayLack error
}

// maxApplications bounds what one generator makes. A hundred applications on each of a hundred clusters fit.
const maxApplications = 10_000

var errTooMany = fmt.Errorf("a generator makes more than the limit of %d Applications", maxApplications)

// giveApplications is the remedy for an ApplicationSet that cannot be expanded offline.
const giveApplications = "add to the input the file that `kubectl get applications -A -o yaml` prints"

// generate returns the rows of an entry of generators. outer is the row that the first generator of a matrix has given,
// which the second may use, and nil outside a matrix.
func (g *generator) generate(entry, outer *manifest.Node) (rows []*manifest.Node, err error) {
	if err := context.Cause(g.language.ctx); err != nil {
		return nil, err
	}
	kinds := entry.Without("selector").Entries()
	if len(kinds) == 0 {
		return nil, errors.New("a generator is empty")
	}
	switch kind, spec := kinds[0].Key.Text, kinds[0].Value; kind {
	case "matrix":
		rows, err = g.matrix(spec.Get("generators").Elements(), outer)
	case "merge":
		rows, err = g.merge(spec, outer)
	default:
		rows, err = g.generatePlain(kind, spec, outer)
	}
	if err != nil {
		return nil, err
	}
	if len(rows) > maxApplications {
		return nil, errTooMany
	}
	written, err := g.fillFrom(outer, entry.Get("selector"))
	if err != nil {
		return nil, err
	}
	selector, err := selectorOf(written)
	return slices.DeleteFunc(rows, func(row *manifest.Node) bool {
		return !workload.Meets(flatten(row), workload.Requirements(selector)...)
	}), err
}

func (g *generator) fillFrom(outer, written *manifest.Node) (*manifest.Node, error) {
	if outer == nil {
		return written, nil
	}
	return g.language.fill(written, outer)
}

func selectorOf(written *manifest.Node) (*metav1.LabelSelector, error) {
	selector := &metav1.LabelSelector{}
	if !written.IsUnset() && len(decode.Into(written, selector)) > 0 {
		return selector, errors.New("the selector of a generator is malformed")
	}
	return selector, nil
}

// generatePlain is for a generator that holds no others.
func (g *generator) generatePlain(kind string, written, outer *manifest.Node) (rows []*manifest.Node, _ error) {
	spec, err := g.fillFrom(outer, written.Without("values", "template"))
	if err != nil {
		return nil, err
	}
	switch kind {
	case "list":
		rows, err = listedRows(spec)
	case "git":
		rows, err = g.gitRows(spec)
	case "clusters":
		rows, err = g.clusterRows(spec)
	default:
		err = render.Unseen{
			Reason: "the generator " + kind + " asks a service, which is not known offline",
			Remedy: giveApplications,
		}
	}
	if err != nil {
		return nil, err
	}
	for i, row := range rows {
		if values := written.Get("values"); len(values.Entries()) > 0 {
			filled, err := g.language.fill(values, row.Merged(outer))
			if err != nil {
				return nil, err
			}
			row = row.With("values", filled)
		}
		rows[i] = g.language.row(row)
	}
	if spec.Get("flatList").IsTrue() {
		rows = []*manifest.Node{manifest.NewMap("clusters", manifest.NewList(rows...))}
	}
	return rows, nil
}

func listedRows(spec *manifest.Node) ([]*manifest.Node, error) {
	more := manifest.Parse("", []byte(spec.Get("elementsYaml").Scalar()))[0]
	if more.Err != nil {
		return nil, more.Err
	}
	return slices.Concat(spec.Get("elements").Elements(), more.Root.Elements()), nil
}

// matrix combines each row of the first generator with each of the second. Where the two differ, the first wins.
func (g *generator) matrix(pair []*manifest.Node, outer *manifest.Node) (rows []*manifest.Node, _ error) {
	if len(pair) != 2 {
		return nil, errors.New("a matrix takes exactly two generators")
	}
	firsts, err := g.generate(pair[0], outer)
	if err != nil {
		return nil, err
	}
	for _, first := range firsts {
		seconds, err := g.generate(pair[1], first.Merged(outer))
		if err != nil {
			return nil, err
		}
		if len(rows)+len(seconds) > maxApplications {
			return nil, errTooMany
		}
		for _, second := range seconds {
			if key := conflictBetween(first, second); key != "" && !g.language.isGo {
				return nil, fmt.Errorf("both generators of a matrix set %s, which Argo CD allows only with goTemplate",
					phrase.Quote(key))
			}
			rows = append(rows, second.Merged(first))
		}
	}
	return rows, nil
}

// conflictBetween returns a key for which two rows have different values, or "".
func conflictBetween(first, second *manifest.Node) string {
	for _, f := range first.Entries() {
		if other := second.Get(f.Key.Text); other != nil && !manifest.Equal(other, f.Value) {
			return f.Key.Text
		}
	}
	return ""
}

// merge takes the rows of the first generator. A row of a later one overrides the row that has the same mergeKeys,
// and is dropped if there is none.
func (g *generator) merge(spec, outer *manifest.Node) (rows []*manifest.Node, _ error) {
	entries, mergeKeys := spec.Get("generators").Elements(), render.Scalars(spec.Get("mergeKeys"))
	if len(entries) < 2 || len(mergeKeys) == 0 {
		return nil, errors.New("a merge takes mergeKeys and at least two generators")
	}
	identityOf := func(row *manifest.Node) (identity string) {
		for _, key := range mergeKeys {
			identity += string(manifest.NewList(row.Only(key)).AppendJSON(nil))
		}
		return identity
	}
	for i, entry := range entries {
		generated, err := g.generate(entry, outer)
		if err != nil {
			return nil, err
		}
		byIdentity := map[string]*manifest.Node{}
		for _, row := range generated {
			if byIdentity[identityOf(row)] != nil {
				return nil, errors.New("a generator of a merge gives the same " + phrase.And(mergeKeys) + " twice")
			}
			byIdentity[identityOf(row)] = row
		}
		for j, row := range rows {
			rows[j] = row.Merged(byIdentity[identityOf(row)])
		}
		if i == 0 {
			rows = generated
		}
	}
	return rows, nil
}
