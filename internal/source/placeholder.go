package source

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

// A placeholder is a value such as ${REPLICAS} that is left in an object, at a field that bears on placement.
type placeholder struct {
	path    fieldpath.Path
	text    string
	bearing workload.Bearing
}

type placeholders []placeholder

func (d *Document) mayHavePlaceholders(o Item) bool {
	hasMarks := bytes.Contains(d.Text, []byte("$")) || bytes.Contains(d.Text, []byte("{{")) || len(d.Text) == 0
	return hasMarks && o.Node.Get("status", "phase") == nil &&
		(o.Workload != nil || slices.Contains(knownKinds, o.Kind))
}

// withoutPlaceholders returns an object that Kubernetes could take, and the placeholders that it had.
func withoutPlaceholders(o Item) (*manifest.Node, placeholders) {
	var found placeholders
	filled := found.fill(o.Node, "")
	if o.Workload == nil || phrase.IsPlaceholder(o.Name()) {
		return filled, found
	}
	labelsHaveOne := slices.ContainsFunc(found, func(p placeholder) bool {
		return p.path.Within(o.Workload.PodLabels())
	})
	listSelectsByOne := slices.ContainsFunc(found, func(p placeholder) bool {
		return p.bearing == workload.AsLabel && p.path.Within(o.Workload.Constraints())
	})
	if listSelectsByOne && !labelsHaveOne { // as lint has it: that is no template, but a slip
		return o.Node, nil
	}
	return filled, found
}

// fill records the placeholders in a value. It returns the value with a valid word for each placeholder in a label or
// in a selector of nodes, and without the fields that have any other.
func (all *placeholders) fill(n *manifest.Node, path fieldpath.Path) *manifest.Node {
	if n.Is(manifest.String) && phrase.IsPlaceholder(n.Text) {
		return all.fillText(n, path)
	}
	before, filled := len(*all), *n
	filled.Items, filled.Fields = nil, nil
	for i, item := range n.Items {
		if item = all.fill(item, path.Index(i)); item != nil {
			filled.Items = append(filled.Items, item)
		}
	}
	for _, f := range n.Fields {
		if f.Value = all.fill(f.Value, path.Child(f.Key.Text)); f.Value != nil {
			filled.Fields = append(filled.Fields, f)
		}
	}
	alwaysBears := func(p placeholder) bool { return p.bearing == workload.Always }
	switch found := (*all)[before:]; {
	case len(found) == 0:
		return n
	case slices.ContainsFunc(found, alwaysBears) && workload.BearingOf(path) == workload.Always:
		return nil // what is left of it might not be valid
	}
	return &filled
}

func (all *placeholders) fillText(n *manifest.Node, path fieldpath.Path) *manifest.Node {
	bearing := workload.BearingOf(path)
	if bearing == workload.Never || bearing == workload.AsName {
		return n
	}
	*all = append(*all, placeholder{path, n.Text, bearing})
	isQuantity := bearing == workload.OnGivenNodes && strings.Contains(string(path), "resources.")
	if bearing == workload.Always || isQuantity {
		return nil
	}
	word := *n
	word.Text = standIn(n.Text)
	return &word
}

var notInALabel = regexp.MustCompile(`[^A-Za-z0-9]+`)

// standIn returns a label's value that is a placeholder's alone.
func standIn(placeholder string) string {
	const longest = 40
	word := notInALabel.ReplaceAllString(placeholder, "-")
	word = strings.Trim(word[:min(len(word), longest)], "-")
	return strings.TrimPrefix(fmt.Sprintf("%s.%.3x", word, sha256.Sum256([]byte(placeholder))), ".")
}

// addPlaceholders records those of an object, and returns them as its unknowns.
func (p *Placed) addPlaceholders(o Item, found placeholders, b *render.Build) (unknowns []workload.Unknown) {
	for _, one := range found {
		if p.StandIns == nil {
			p.StandIns = map[string]string{}
		}
		p.StandIns[standIn(one.text)] = one.text
		if o.Workload == nil && one.bearing != workload.Always {
			continue
		}
		note := o.Diagnostic(diag.Note, rule.Placeholder, one.path, false, phrase.NotChecked(one.text))
		p.Notes = append(p.Notes, note)
		u := workload.Unknown{What: "the value of " + one.text, Bearing: one.bearing}
		u.Remedy = b.DefineVariable(one.text)
		if one.bearing == workload.AsLabel && found.selectsOthers(one, o) {
			u.Bearing = workload.Always
		}
		unknowns = append(unknowns, u)
	}
	return unknowns
}

// selectsOthers reports whether a placeholder is in a selector, and not among the labels of the workload's own pods.
// Nothing then tells which pods it selects.
func (all placeholders) selectsOthers(one placeholder, o Item) bool {
	isLabel := one.path.Within(o.Workload.PodLabels()) || strings.Contains(string(one.path), "metadata.labels")
	return !isLabel && !slices.ContainsFunc(all, func(other placeholder) bool {
		return other.text == one.text && other.path.Within(o.Workload.PodLabels())
	})
}
