package config

import (
	"regexp"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/text/phrase"
)

// givenKeys are those with which the project file, or one of its clusters, tells what only the cluster has.
var givenKeys = []string{"apiVersions", "objects", "variables", "nodeLabels", "disregardPolicies"}

func (r projectReader) given(at fieldpath.Path) render.Given {
	g := render.Given{Objects: each(r.reader, at.Child("objects"), r.object), Variables: map[string]string{}}
	if list := at.Child("apiVersions"); r.at(list, manifest.List) != nil {
		g.APIs = append([]string{}, each(r.reader, list, r.apiVersion)...) // an empty list says that there are none
	}
	for _, f := range r.at(at.Child("variables"), manifest.Map).Entries() {
		g.Variables[f.Key.Text] = r.text(at.Child("variables").Child(f.Key.Text))
	}
	return g
}

var apiVersion = regexp.MustCompile(`^([a-z0-9.-]+/)?v[a-z0-9]+(/\w+)?$`)

func (r projectReader) apiVersion(at fieldpath.Path) string {
	text := r.text(at)
	if !apiVersion.MatchString(text) {
		r.fail(at, false, phrase.Quote(text)+" is no API version; write one such as keda.sh/v1alpha1")
	}
	return text
}

func (r projectReader) object(at fieldpath.Path) render.Resource {
	o := render.Resource{Doc: &manifest.Document{}, IsGiven: true}
	o.File, o.Node = r.site.File, r.at(at, manifest.Map)
	o.Kind, o.APIVersion = r.text(at.Child("kind")), r.text(at.Child("apiVersion"))
	o.Locate = func(path fieldpath.Path, atKey bool) (string, manifest.Position) {
		return r.site.Place(at.Join(path), atKey)
	}
	if o.Node != nil && (o.Kind == "" || o.Name() == "") {
		r.fail(at, false, "an object needs a kind and a metadata.name; add them")
	}
	return o.ReadOnly()
}

// nodeLabels reads the key nodeLabels of the file or of a cluster. It returns each label as KEY=VALUE.
func (r projectReader) nodeLabels(at fieldpath.Path) (labels []string) {
	at = at.Child("nodeLabels")
	for _, f := range r.at(at, manifest.Map).Entries() {
		label := f.Key.Text + "=" + r.text(at.Child(f.Key.Text))
		if err := model.Label(model.Zones(1, 1, 1), label); err != nil {
			r.fail(at.Child(f.Key.Text), false, err.Error())
		}
		labels = append(labels, label)
	}
	return labels
}

// disregardedPolicies reads the key disregardPolicies of the file or of a cluster.
func (r projectReader) disregardedPolicies(at fieldpath.Path) []string {
	return each(r.reader, at.Child("disregardPolicies"), r.text)
}
