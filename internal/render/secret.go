package render

import (
	"bytes"
	_ "embed"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/manifest"
)

// vocabulary has the words that reports and their formats are made of. They tell nothing of a user, and to hide one
// would change the name of a check or a key of the JSON.
//
//go:embed vocabulary.txt
var vocabulary []byte

// OnlySecret returns those values of a Secret or of --set that none of some texts has.
// One that is too short to hide is left out.
func OnlySecret(values []string, public ...[]byte) []string {
	const shortest = 4
	public = append(slices.Clip(public), vocabulary)
	return slices.DeleteFunc(slices.Clone(values), func(value string) bool {
		isIn := func(text []byte) bool { return bytes.Contains(text, []byte(value)) }
		return len(value) < shortest || slices.ContainsFunc(public, isIn)
	})
}

// shownKeys are those under which an object has text that a report may quote.
var shownKeys = []string{
	"labels", "matchLabels", "matchExpressions", "nodeSelector", "tolerations", "topologyKey", "schedulerName",
	"claimName",
}

// Exposed returns the names and labels in the output that were made from a secret value, each with the text to show
// in its place. That keeps the rest of a name, which tells one workload from another.
func (b *Build) Exposed() map[string]string {
	var secrets []string
	for _, link := range b.Chain() {
		secrets = append(secrets, link.Secrets...)
	}
	if len(secrets) == 0 {
		return nil
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) }) // one may hold another
	var replacements []string
	for _, secret := range secrets {
		replacements = append(replacements, secret, "(secret)")
	}
	masker := strings.NewReplacer(replacements...)
	exposed := map[string]string{}
	for _, o := range b.Objects() {
		for _, text := range append(shownIn(o.Node, false), o.Name(), o.Namespace()) {
			if masked := masker.Replace(text); masked != text {
				exposed[text] = masked
			}
		}
	}
	return exposed
}

func shownIn(n *manifest.Node, isShown bool) (texts []string) {
	for _, f := range n.Entries() {
		texts = append(texts, shownIn(f.Value, isShown || slices.Contains(shownKeys, f.Key.Text))...)
	}
	for _, item := range n.Elements() {
		texts = append(texts, shownIn(item, isShown)...)
	}
	if isShown && n.Is(manifest.String) {
		return []string{n.Text}
	}
	return texts
}
