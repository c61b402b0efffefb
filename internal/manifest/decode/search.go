package decode

import (
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/text/phrase"
)

// A Place is a value that [Search] has found.
type Place struct {
	manifest.Site
	// Path leads from the site's object to Value.
	Path  fieldpath.Path
	Value *manifest.Node
	// IsScheduler says that Value is a KubeSchedulerConfiguration rather than a list of constraints.
	IsScheduler bool
	// InPatch says that the list is merged into another, so its entries may be partial.
	InPatch bool
}

// HasOwnSchema reports whether a list is in an operator's resource, and nothing shows that it is a pod spec's.
func (p Place) HasOwnSchema() bool {
	group := Group(p.Object)
	holder := strings.TrimSuffix(string(p.Path), "."+workload.ConstraintsField)
	isPodSpec := p.Node.At(fieldpath.Path(holder)).Get("containers") != nil ||
		strings.HasSuffix(strings.ToLower(holder), "template.spec") || strings.HasSuffix(holder, "podSpec")
	// Releases hold a chart's values, and charts pass a list on as it is.
	isRelease := strings.HasSuffix(group, "fluxcd.io") || group == "argoproj.io" || strings.HasPrefix(group, "helm.")
	hasAction := func(entry *manifest.Node) bool { return entry.Get("whenUnsatisfiable") != nil }
	return strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io") && !isRelease && !isPodSpec &&
		!slices.ContainsFunc(p.Value.Elements(), hasAction)
}

// Search finds the lists of constraints and the scheduler configurations
// anywhere in an object that is not a whole workload, also inside its strings.
func Search(doc *manifest.Document, site manifest.Site) (places []Place) {
	if DescribesOthers(site.Object) {
		return nil
	}
	kind := workload.Lookup(site.APIVersion, site.Kind)
	inPatch := kind != workload.Custom && !IsWhole(site.Object, kind)
	visit(site.Node, nil, func(steps []fieldpath.Step, n *manifest.Node) bool {
		found := func(path fieldpath.Path, value *manifest.Node) {
			if hasMaps(value) {
				places = append(places, Place{Site: site, Path: path, Value: value, InPatch: inPatch})
			}
		}
		switch {
		case n.Get("kind").Scalar() == "KubeSchedulerConfiguration":
			places = append(places, Place{Site: site, Path: fieldpath.Of(steps), Value: n, IsScheduler: true})
		case len(steps) > 0 && strings.HasSuffix(steps[len(steps)-1].Key, workload.ConstraintsField[1:]):
			found(fieldpath.Of(steps), n)
		case strings.HasSuffix(jsonPatchPath(n), "/"+workload.ConstraintsField):
			found(fieldpath.Of(steps).Child("value"), n.Get("value"))
		case strings.Contains(jsonPatchPath(n), "/"+workload.ConstraintsField+"/") && n.Get("value") != nil:
			places = append(places, patchedEntry(site, fieldpath.Of(steps).Child("value"), n.Get("path").Text)...)
		case n.Kind == manifest.String && mayHoldYAML(n.Text):
			for _, inner := range doc.Embedded(site, fieldpath.Of(steps)) {
				places = append(places, Search(doc, inner)...)
			}
		default:
			return true
		}
		return false
	})
	return places
}

// jsonPatchPath returns the path of an operation of a JSON patch, and "" for any other value.
func jsonPatchPath(n *manifest.Node) string {
	if n.Get("op") == nil {
		return ""
	}
	return n.Get("path").Scalar()
}

// patchedEntry makes a list of the one entry, or one field of an entry, that a JSON patch writes.
func patchedEntry(site manifest.Site, valuePath fieldpath.Path, pointer string) []Place {
	_, rest, _ := strings.Cut(pointer, "/"+workload.ConstraintsField+"/")
	entry := site.Node.At(valuePath)
	prefix := fieldpath.Path("[0]")
	_, field, isField := strings.Cut(rest, "/")
	if strings.Contains(field, "/") {
		return nil
	}
	if isField {
		entry = manifest.NewMap(field, entry)
		prefix = prefix.Child(field)
	}
	list := manifest.NewList(entry)
	locate := func(path fieldpath.Path, atKey bool) (string, manifest.Position) {
		if !path.Within(prefix) {
			path = prefix
		}
		return site.Place(valuePath+path[len(prefix):], atKey)
	}
	inner := manifest.Site{File: site.File, Origin: site.Origin, Object: manifest.Object{Node: list}, Locate: locate}
	return []Place{{Site: inner, Value: list, InPatch: isField}}
}

// DescribesOthers recognises schemas and policies, whose lists are patterns rather than constraints.
func DescribesOthers(o manifest.Object) bool {
	group := Group(o)
	isDefinition := o.Kind == "CustomResourceDefinition" || o.Kind == "CompositeResourceDefinition"
	isPolicy := strings.HasSuffix(o.Kind, "Policy") ||
		strings.HasSuffix(group, "kyverno.io") || strings.HasSuffix(group, "gatekeeper.sh")
	return isDefinition || isPolicy || o.Node.Get("$schema") != nil
}

func hasMaps(list *manifest.Node) bool {
	for _, item := range list.Elements() {
		if item.Kind == manifest.Map {
			return true
		}
	}
	return false
}

func mayHoldYAML(text string) bool {
	return strings.Contains(text, "\n") &&
		(strings.Contains(text, workload.ConstraintsField) || strings.Contains(text, "KubeSchedulerConfiguration"))
}

// visit calls enter on n and, if that returns true, on the values in it.
// It passes over what a cluster records about an object.
func visit(n *manifest.Node, steps []fieldpath.Step, enter func([]fieldpath.Step, *manifest.Node) bool) {
	if steps == nil {
		steps = make([]fieldpath.Step, 0, 12)
	}
	if !enter(steps, n) {
		return
	}
	for _, f := range n.Fields {
		if key := f.Key.Text; !isRecord(n, key) {
			visit(f.Value, append(steps, fieldpath.Step{Key: key}), enter)
		}
	}
	for i, item := range n.Items {
		visit(item, append(steps, fieldpath.Step{Index: i, IsIndex: true}), enter)
	}
}

// isRecord reports whether a key of parent holds what a cluster records.
// Outside an object, status may name a chart's component.
func isRecord(parent *manifest.Node, key string) bool {
	return key == "annotations" || key == "managedFields" || key == "status" && parent.Get("metadata") != nil
}

// IsWhole tells a workload from a patch of one, which lacks what says which pods it has.
func IsWhole(o manifest.Object, kind *workload.Kind) bool {
	if kind.Group == "apps" && o.APIVersion == "apps/v1" {
		return o.Node.At(kind.Selector) != nil
	}
	containers := o.Node.At(kind.PodSpec().Child("containers")).Elements()
	return o.Node.At(kind.PodLabels()) != nil || len(containers) > 0 && containers[0].Get("image") != nil
}

// Strays returns a fault for each list in a built-in workload that is misspelt or at the wrong level.
// The paths start at the object.
func Strays(o manifest.Object, kind *workload.Kind) (faults []Fault) {
	rightPath := kind.Constraints()
	visit(o.Node, nil, func(steps []fieldpath.Step, n *manifest.Node) bool {
		if len(steps) == 0 {
			return true
		}
		key := steps[len(steps)-1].Key
		if len(key) < len(workload.ConstraintsField)-3 || n.Kind != manifest.List && n.Kind != manifest.Map {
			return true
		}
		if _, near := phrase.Nearest(key, []string{workload.ConstraintsField}); !near {
			return true
		}
		path := fieldpath.Of(steps)
		message := "unknown field here, so Kubernetes refuses or drops it; move it to " + string(rightPath)
		fault := Fault{Path: path, AtKey: true, Message: message}
		if isInPodSpec := fieldpath.Of(steps[:len(steps)-1]) == kind.PodSpec(); isInPodSpec {
			fault.Message = "unknown field; did you mean " + workload.ConstraintsField + "?"
			fault.Fix = []manifest.Edit{{Path: path, NewKey: workload.ConstraintsField}}
		} else if o.Node.At(kind.PodSpec()) != nil {
			fault.Fix = []manifest.Edit{{Path: path}, {Path: rightPath, Value: n}}
		}
		if o.Node.At(rightPath) != nil || !phrase.IsSlip(key, workload.ConstraintsField) {
			fault.Fix = nil
		}
		if path != rightPath {
			faults = append(faults, fault)
		}
		return false
	})
	return faults
}
