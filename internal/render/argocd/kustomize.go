package argocd

import (
	"slices"
	"strconv"
	"strings"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/kustomize"
)

func (src source) overlay(folder, repository string) *kustomize.Overlay {
	overlay := &kustomize.Overlay{
		Folder: folder, Edits: src.kustomizeEdits(folder), Patcher: src.Part("kustomize"),
		RestrictorRemedy: "if your Argo CD allows that, " + render.AddObject("ConfigMap", "name: argocd-cm",
			"data: {kustomize.buildOptions: --load-restrictor "+noLoadRestrictions+"}"),
	}
	if strings.Contains(src.buildOptions(), noLoadRestrictions) {
		overlay.Repository = repository
	}
	return overlay
}

const noLoadRestrictions = "LoadRestrictionsNone"

// buildOptions returns the flags that Argo CD's settings give kustomize. Only the load restrictor is taken from them:
// charts are rendered in any case, and plugins never run.
func (src source) buildOptions() (options string) {
	key := "kustomize.buildOptions"
	if version := src.Text("kustomize", "version"); version != "" {
		key += "." + version
	}
	// The operator writes argocd-cm from its resource ArgoCD.
	for _, operated := range src.lookup.All("ArgoCD", "kustomizeBuildOptions") {
		options += " " + operated.Text("spec", "kustomizeBuildOptions")
	}
	for _, settings := range src.lookup.All("ConfigMap", key) {
		if settings.Name() == "argocd-cm" {
			options += " " + settings.Text("data", key)
		}
	}
	return options
}

// kustomizeEdits returns the fields that Argo CD's util/kustomize/kustomize.go sets with kustomize edit.
func (src source) kustomizeEdits(folder string) *manifest.Node {
	options := src.Node.Get("kustomize")
	edits := options.Only("namePrefix", "nameSuffix", "namespace", "patches", "components", "replicas")
	if options.Get("ignoreMissingComponents").IsTrue() {
		isMissing := func(component *manifest.Node) bool {
			return kustomize.LacksKustomization(src.session.Files, folder, component.Scalar())
		}
		present := slices.DeleteFunc(slices.Clone(options.Get("components").Elements()), isMissing)
		edits = edits.With("components", manifest.NewList(present...))
	}
	for i, entry := range edits.Get("replicas").Elements() { // a count may be written as a string
		if count, err := strconv.Atoi(entry.Get("count").Scalar()); err == nil {
			edits = edits.With(fieldpath.Path("replicas").Index(i).Child("count"), manifest.NewInt(count))
		}
	}
	if labels := options.Get("commonLabels"); len(labels.Entries()) > 0 {
		edits = edits.Merged(labelEdits(src.expandValues(labels), options))
	}
	if annotations := options.Get("commonAnnotations"); len(annotations.Entries()) > 0 {
		if options.Get("commonAnnotationsEnvsubst").IsTrue() {
			annotations = src.expandValues(annotations)
		}
		edits = edits.With("commonAnnotations", annotations)
	}
	var images []*manifest.Node
	for _, override := range options.Get("images").Elements() {
		images = append(images, imageEntry(src.expand(override.Scalar())))
	}
	if images != nil {
		edits = edits.With("images", manifest.NewList(images...))
	}
	return edits
}

func (src source) expandValues(pairs *manifest.Node) *manifest.Node {
	expanded := &manifest.Node{Kind: manifest.Map}
	for _, f := range pairs.Entries() {
		expanded.Set(manifest.Field{Key: f.Key, Value: manifest.NewString(src.expand(f.Value.Scalar()))})
	}
	return expanded
}

func labelEdits(labels, options *manifest.Node) *manifest.Node {
	if !options.Get("labelWithoutSelector").IsTrue() {
		return manifest.NewMap("commonLabels", labels)
	}
	entry := manifest.NewMap("pairs", labels)
	if inTemplates := options.Get("labelIncludeTemplates"); inTemplates.IsTrue() {
		entry = entry.With("includeTemplates", inTemplates)
	}
	return manifest.NewMap("labels", manifest.NewList(entry))
}

// imageEntry reads an argument of kustomize edit set image: [OLD=]NEW[:TAG][@DIGEST].
func imageEntry(override string) *manifest.Node {
	name, image, isRenamed := strings.Cut(override, "=")
	if !isRenamed {
		image = override
	}
	image, digest, _ := strings.Cut(image, "@")
	tag := ""
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		image, tag = image[:colon], image[colon+1:]
	}
	if !isRenamed {
		name = image
	}
	entry := manifest.NewMap("name", manifest.NewString(name))
	for _, field := range [][2]string{{"newName", image}, {"newTag", tag}, {"digest", digest}} {
		if field[1] != "" && field[1] != "*" { // a star keeps what is there
			entry = entry.With(fieldpath.Path(field[0]), manifest.NewString(field[1]))
		}
	}
	return entry
}
