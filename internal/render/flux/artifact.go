package flux

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/ignore"
	"github.com/topospread/topospread/internal/render"
)

// ArtifactsOf returns the names of the ExternalArtifacts that an object makes.
func ArtifactsOf(o render.Resource) (names []string) {
	if o.Kind != "ArtifactGenerator" {
		return nil
	}
	for _, artifact := range o.Node.Get("spec", "artifacts").Elements() {
		names = append(names, artifact.Get("name").Scalar())
	}
	return names
}

// A copyOperation puts a file or a folder of a source into an artifact, as source-watcher's
// docs/spec/v1beta1/artifactgenerators.md has it:
//
//	from: "@repo/apps/web/**"   to: "@artifact/"              apps/web is the artifact's top
//	from: "@repo/apps/web/"     to: "@artifact/"              apps/web is web
//	from: "@repo/prod.yaml"     to: "@artifact/values.yaml"   prod.yaml is values.yaml
type copyOperation struct {
	alias string
	// from and to are clean, and start with a slash.
	from, to string
	// isPattern says that from has a pattern other than a last **, so that only some files of it are copied.
	isPattern, isMerge bool
	excludes           []string
}

func readCopyOperation(entry *manifest.Node) copyOperation {
	alias, from, _ := strings.Cut(strings.TrimPrefix(entry.Get("from").Scalar(), "@"), "/")
	to := strings.TrimPrefix(entry.Get("to").Scalar(), "@artifact")
	from, isContent := strings.CutSuffix(from, "**")
	op := copyOperation{
		alias: alias, from: path.Join("/", from), to: path.Join("/", to), isPattern: strings.ContainsAny(from, "*?[{"),
		isMerge: entry.Get("strategy").Scalar() == "Merge", excludes: render.Scalars(entry.Get("exclude")),
	}
	if !isContent && !op.isPattern && (strings.HasSuffix(to, "/") || strings.HasSuffix(from, "/")) {
		op.to = path.Join(op.to, path.Base(op.from))
	}
	return op
}

// originOf returns the path in the source that a path of the artifact is copied from, or "" if it is not.
func (op copyOperation) originOf(inArtifact string) string {
	if !isWithin(inArtifact, op.to) || op.isPattern {
		return ""
	}
	return path.Join(op.from, strings.TrimPrefix(inArtifact, op.to))
}

func isWithin(inner, outer string) bool {
	return strings.HasPrefix(inner+"/", strings.TrimSuffix(outer, "/")+"/")
}

// locateInArtifact finds a path of an ExternalArtifact in the source that its ArtifactGenerator copies it from.
// If other operations copy files into that path, no folder on disk stands for it.
func (r *resolver) locateInArtifact(reference *manifest.Node, namespace, written string) (found location, err error) {
	name, wanted := reference.Get("name").Scalar(), path.Join("/", written)
	if mapped := r.session.Sources.Mapping("ExternalArtifact/" + name); mapped != "" {
		found = location{repository: mapped}
		found.path, err = r.session.Files.Inside(mapped, written)
		return found, err
	}
	unseen := func(why string) error {
		return render.Unseen{
			Reason: "the ExternalArtifact " + name + " " + why, Remedy: render.MapSource("ExternalArtifact/" + name),
		}
	}
	generator, err := r.find(reference, namespace)
	if err != nil {
		return found, unseen("is not in the input")
	}
	operations := copyOperationsOf(generator, name)
	i := slices.IndexFunc(operations, func(op copyOperation) bool { return op.originOf(wanted) != "" })
	if i < 0 {
		return found, unseen("is made of several folders")
	}
	main := operations[i]
	if found, err = r.locateCopied(generator, main.alias, main.originOf(wanted)); err != nil {
		return found, err
	}
	copied := filepath.Join(found.repository, filepath.FromSlash(main.from))
	found.ignored = append(found.ignored, ignore.ParseFile(strings.Join(main.excludes, "\n"), copied)...)
	for _, op := range slices.Delete(operations, i, i+1) {
		switch {
		case !isWithin(op.to, wanted) && !isWithin(wanted, op.to):
		case op.alias == main.alias && main.originOf(op.to) == op.from: // it is there already
		case op.isMerge && !op.isPattern && op.to == path.Join(wanted, "values.yaml"):
			values, err := r.locateCopied(generator, op.alias, op.from)
			if err != nil {
				return found, err
			}
			found.mergedValues = append(found.mergedValues, values.path)
		default:
			return found, unseen("is made of several folders")
		}
	}
	return found, nil
}

func copyOperationsOf(generator render.Resource, artifactName string) (operations []copyOperation) {
	for _, artifact := range generator.Node.Get("spec", "artifacts").Elements() {
		for _, entry := range artifact.Get("copy").Elements() {
			if artifact.Get("name").Scalar() == artifactName {
				operations = append(operations, readCopyOperation(entry))
			}
		}
	}
	return operations
}

// locateCopied finds a path in the source of an ArtifactGenerator that has an alias.
func (r *resolver) locateCopied(generator render.Resource, alias, path string) (location, error) {
	for _, source := range generator.Node.Get("spec", "sources").Elements() {
		if source.Get("alias").Scalar() == alias && source.Get("kind").Scalar() != "ExternalArtifact" {
			return r.locate(source, generator.Namespace(), "."+path)
		}
	}
	return location{}, render.Unseen{
		Reason: "the ArtifactGenerator " + generator.Name() + " copies from " + alias + ", which is no repository",
		Remedy: render.RenderItYourself,
	}
}
