package source

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

// A bearing says when a value matters to the verdicts.
type bearing uint8

const (
	never bearing = iota
	// asName is that of a label: it matters only where else it stands.
	asName
	onGivenNodes
	always
)

// bearings are those of the values under some keys. The innermost key decides.
var bearings = map[string]bearing{
	"labels": asName, "selector": asName, "labelSelector": asName,
	"resources": onGivenNodes, "nodeSelector": onGivenNodes, "nodeAffinity": onGivenNodes, "tolerations": onGivenNodes,
	"replicas": always, "parallelism": always, "strategy": always, "updateStrategy": always, "hostPort": always,
	"podManagementPolicy": always, "podAffinity": always, "podAntiAffinity": always, workload.ConstraintsField: always,
	"minAvailable": always, "maxUnavailable": always, "minReplicas": always, "maxReplicas": always,
	"minReplicaCount": always, "maxReplicaCount": always,
	"volumeClaimTemplates": never,
}

// A blank is a placeholder that is left in an object.
type blank struct {
	path fieldpath.Path
	text string
	bearing
}

type blanks []blank

func (d *Document) mayHavePlaceholders(o Item) bool {
	hasMarks := bytes.Contains(d.Text, []byte("$")) || bytes.Contains(d.Text, []byte("{{")) || len(d.Text) == 0
	return hasMarks && o.Node.Get("status", "phase") == nil &&
		(o.Workload != nil || slices.Contains(knownKinds, o.Kind))
}

// withoutPlaceholders returns an object that Kubernetes could take, and the placeholders that it had.
func withoutPlaceholders(o Item) (*manifest.Node, blanks) {
	var found blanks
	filled := found.fill(o.Node, "", never)
	if o.Workload == nil || phrase.IsPlaceholder(o.Name()) {
		return filled, found
	}
	labelsHaveOne := slices.ContainsFunc(found, func(b blank) bool { return b.path.Within(o.Workload.PodLabels()) })
	listSelectsByOne := slices.ContainsFunc(found, func(b blank) bool {
		return b.bearing == asName && b.path.Within(o.Workload.Constraints())
	})
	if listSelectsByOne && !labelsHaveOne { // as lint has it: that is no template, but a slip
		return o.Node, nil
	}
	return filled, found
}

// fill records the placeholders that bear on the verdicts. It returns a value in which a valid word stands for each in
// a label or a selector of nodes, and the others are left out. inherited is the bearing of the keys on the path.
func (b *blanks) fill(n *manifest.Node, path fieldpath.Path, inherited bearing) *manifest.Node {
	if n.Is(manifest.String) && inherited != never && phrase.IsPlaceholder(n.Text) {
		*b = append(*b, blank{path, n.Text, inherited})
		if inherited == always || strings.Contains(string(path), "resources.") {
			return nil
		}
		word := *n
		word.Text = standIn(n.Text)
		return &word
	}
	before, filled := len(*b), *n
	filled.Items, filled.Fields = nil, nil
	for i, item := range n.Items {
		if item = b.fill(item, path.Index(i), inherited); item != nil {
			filled.Items = append(filled.Items, item)
		}
	}
	for _, f := range n.Fields {
		own, hasOwn := bearings[f.Key.Text]
		if !hasOwn || inherited == asName {
			own = inherited
		}
		f.Value = b.fill(f.Value, path.Child(f.Key.Text), own)
		if f.Value != nil {
			filled.Fields = append(filled.Fields, f)
		}
	}
	switch found := (*b)[before:]; {
	case len(found) == 0:
		return n
	case inherited == always && slices.ContainsFunc(found, func(one blank) bool { return one.bearing == always }):
		return nil // what is left of it might not be valid
	}
	return &filled
}

var notInALabel = regexp.MustCompile(`[^A-Za-z0-9]+`)

// standIn returns a label's value that is a placeholder's alone.
func standIn(placeholder string) string {
	const longest = 40
	word := notInALabel.ReplaceAllString(placeholder, "-")
	word = strings.Trim(word[:min(len(word), longest)], "-")
	return strings.TrimPrefix(fmt.Sprintf("%s.%.3x", word, sha256.Sum256([]byte(placeholder))), ".")
}

func (p *Placed) addBlanks(obj runtime.Object, o Item, found blanks) {
	for _, b := range found {
		lack := []string{"the value of " + b.text}
		switch {
		case b.bearing == always, b.bearing == asName && o.Workload != nil && found.isLone(b, o):
			inventory.MarkLacking(obj, lack)
		case b.bearing == onGivenNodes && o.Workload != nil:
			p.onGivenNodes = withAll(p.onGivenNodes,
				map[runtime.Object][]string{obj: append(p.onGivenNodes[obj], lack...)})
		}
		p.StandIns = withAll(p.StandIns, map[string]string{standIn(b.text): b.text})
		if o.Workload != nil || b.bearing == always {
			p.Notes = append(p.Notes,
				o.Diagnostic(diag.Note, rule.Placeholder, b.path, false, phrase.NotChecked(b.text)))
		}
	}
}

// isLone reports whether a placeholder selects pods, and is not among the labels of the workload's own.
func (b blanks) isLone(one blank, o Item) bool {
	return strings.Contains(strings.ToLower(string(one.path)), "selector") &&
		!slices.ContainsFunc(b, func(other blank) bool {
			return other.text == one.text && other.path.Within(o.Workload.PodLabels())
		})
}

// OnGivenNodes says that the nodes are not made up, so that more placeholders matter.
func (p Placed) OnGivenNodes() {
	for obj, lacks := range p.onGivenNodes {
		inventory.MarkLacking(obj, lacks)
	}
}
