package vela

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render/evaluate"
)

// A Definition is a ComponentDefinition or a TraitDefinition of the input.
type Definition struct {
	kind definitionKind
	// namespace is empty if it is chosen only when the definition is applied.
	name, namespace string
	// template is empty for a definition that is not written in CUE.
	template string
	// staysLocal is the attribute controlPlaneOnly: the trait's outputs stay with the Application.
	staysLocal bool
	// managesWorkload is the attribute manageWorkload: KubeVela leaves it to the trait to deploy the workload.
	managesWorkload bool
	// readsContext has the fields of context that the template selects, and readsFields all others that it selects.
	readsContext, readsFields map[string]bool
}

// A definitionKind is the kind of a definition's object in the cluster.
type definitionKind string

const (
	componentDefinition definitionKind = "ComponentDefinition"
	traitDefinition     definitionKind = "TraitDefinition"
)

// kindsInCUE maps the type that a definition states in its CUE form to its kind.
var kindsInCUE = map[string]definitionKind{"component": componentDefinition, "trait": traitDefinition}

func newDefinition(kind definitionKind, name, namespace, template string) *Definition {
	d := &Definition{kind: kind, name: name, namespace: namespace, template: template}
	d.readsContext, d.readsFields = evaluate.Reads(template)
	return d
}

// MayHoldDefinition reports, without parsing it, whether YAML or JSON could hold a definition.
func MayHoldDefinition(text []byte) bool {
	return bytes.Contains(text, []byte(apiGroup)) && bytes.Contains(text, []byte("Definition"))
}

// MayHoldApplication reports, without parsing it, whether YAML or JSON could hold an Application.
func MayHoldApplication(text []byte) bool {
	return bytes.Contains(text, []byte(apiGroup)) && bytes.Contains(text, []byte("components"))
}

// DefinitionOf returns the definition that an object is, or nil.
func DefinitionOf(o manifest.Object) *Definition {
	kind := definitionKind(o.Kind)
	if !strings.HasPrefix(o.APIVersion, apiGroup) || kind != traitDefinition && kind != componentDefinition {
		return nil
	}
	template := o.Node.Get("spec", "schematic", "cue", "template").Scalar()
	d := newDefinition(kind, strings.Clone(o.Name()), strings.Clone(o.Namespace()), strings.Clone(template))
	d.staysLocal = o.Node.Get("spec", "controlPlaneOnly").IsTrue()
	d.managesWorkload = o.Node.Get("spec", "manageWorkload").IsTrue()
	return d
}

// DefinitionInCUE returns the definition of a component or a trait in a file for vela def apply, or nil.
func DefinitionInCUE(src []byte) *Definition {
	text, _ := manifest.Text(src)
	if !bytes.Contains(text, []byte("template")) {
		return nil
	}
	file, ok := evaluate.ParseDefinition(text)
	if !ok || kindsInCUE[file.Type] == "" {
		return nil
	}
	d := newDefinition(kindsInCUE[file.Type], file.Name, "", file.Template)
	d.staysLocal = slices.Contains(file.TrueAttributes, "controlPlaneOnly")
	d.managesWorkload = slices.Contains(file.TrueAttributes, "manageWorkload")
	return d
}

// DefinitionsIn returns the definitions in a file in CUE, YAML or JSON.
func DefinitionsIn(name string, src []byte) (found []*Definition) {
	text, _ := manifest.Text(src)
	if MayHoldDefinition(text) {
		for _, doc := range manifest.Parse(name, src) {
			found = append(found, DefinitionsOf(doc)...)
		}
	}
	if len(found) > 0 {
		return found
	}
	if d := DefinitionInCUE(src); d != nil {
		return []*Definition{d}
	}
	return nil
}

// DefinitionsOf returns the definitions in a parsed document.
func DefinitionsOf(doc *manifest.Document) (found []*Definition) {
	for o := range doc.Objects() {
		if d := DefinitionOf(o); d != nil {
			found = append(found, d)
		}
	}
	return found
}

// Definitions are those that an Application may use. The zero value has none.
type Definitions struct {
	// Own are deployed together with the Application. Others are elsewhere in the input,
	// and count only for a name that Own lacks.
	Own, Others []*Definition
	// KubeMinor is the minor version of the cluster that they are evaluated for, or 0 if that is not known.
	KubeMinor int
}

const systemNamespace = "vela-system"

// HasTrait reports whether the Applications of a namespace get the trait from one of the definitions.
func (all Definitions) HasTrait(name, namespace string) bool {
	return len(all.find(traitDefinition, name, namespace)) > 0
}

// find looks where KubeVela does: in the Application's namespace, and then in vela-system.
// It returns several definitions if the input has different ones of that name in one namespace.
func (all Definitions) find(kind definitionKind, name, namespace string) (found []*Definition) {
	for _, list := range [][]*Definition{all.Own, all.Others} {
		for _, place := range []string{orDefaultNamespace(namespace), systemNamespace} {
			for _, d := range list {
				isMeant := d.kind == kind && d.name == name && cmp.Or(d.namespace, systemNamespace) == place
				if isMeant && !slices.ContainsFunc(found, d.isSameAs) {
					found = append(found, d)
				}
			}
			if len(found) > 0 {
				return found
			}
		}
	}
	return nil
}

// isSameAs compares templates but for white space, in which the CUE and the YAML form of one definition differ.
func (d *Definition) isSameAs(other *Definition) bool {
	return d.staysLocal == other.staysLocal && d.managesWorkload == other.managesWorkload &&
		slices.Equal(strings.Fields(d.template), strings.Fields(other.template))
}
