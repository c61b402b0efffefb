package report

import (
	"encoding/json"
	"fmt"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/text/phrase"
)

// A Patch is what the trait renders for a parameter file, or for a component of an Application.
type Patch struct {
	Application, Component string
	JSON                   []byte
}

// Patches writes rendered patches, each with the component that it is for.
// JSON has no comments, so there that goes to say.
func Patches(out Stream, patches []Patch, asJSON bool, say func(line string)) error {
	for i, patch := range patches {
		owner := ""
		if patch.Component != "" {
			owner = "component " + patch.Component + " of " + patch.Application
		}
		if asJSON {
			if owner != "" {
				say(fmt.Sprintf("patch %d: %s", i+1, owner))
			}
			if err := Indented(out, json.RawMessage(patch.JSON)); err != nil {
				return err
			}
			continue
		}
		n, err := manifest.FromJSON(patch.JSON)
		if err != nil {
			return err
		}
		out.Print(YAMLDocument(n, i, owner))
	}
	return nil
}

// YAMLDocument returns the document at an index of a stream, under an optional comment.
func YAMLDocument(n *manifest.Node, index int, comment string) string {
	text := string(n.YAML())
	if comment != "" {
		text = "# " + phrase.Printable(comment) + "\n" + text
	}
	if index > 0 {
		text = "---\n" + text
	}
	return text
}
