package cue

import (
	_ "embed"
	"reflect"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"
)

//go:embed kubevela.cue
var kubeVelaSource []byte

// template assembles the body of the trait from the declarations of the schema and of kubevela.cue.
func (d Definition) template() ([]ast.Decl, error) {
	schema := declarations(schemaSyntax(parser.ParseComments).Decls)
	parts := declarations(parseEmbedded("kubevela.cue", kubeVelaSource, parser.ParseComments).Decls)
	body := []ast.Decl{d.parameterBlock(schema), schema.get("#LabelSelector")}
	if d.isDropIn() {
		body = append(body, structIn(schema.get("#Template").Value).get("patch"), schema.get("_isRendered"))
	} else {
		more, err := d.beyondTheOriginal(parts)
		if err != nil {
			return nil, err
		}
		body = slices.Concat(body, schema.all("_isRendered"), more)
	}
	if d.Budget {
		body = append(body, budgetOutput(parts)...)
	}
	if d.Budget || !d.isDropIn() {
		body = append(body,
			parts.all("_kind", "_isCronJob", "_workloadSpec", "_podLabels", "_givenSelector", "_ownSelector")...)
	}
	for _, decl := range body[1:] {
		ast.SetRelPos(decl, token.NewSection)
	}
	return body, nil
}

// beyondTheOriginal returns the patch and the checks of a trait that looks at its workload.
func (d Definition) beyondTheOriginal(parts declarations) ([]ast.Decl, error) {
	preset, err := d.presetByKind()
	if err != nil {
		return nil, err
	}
	if d.Mode == "" {
		dropComments(parts.get("patch"))
	}
	body := append(parts.all("patch", "_given"), field("_preset", preset))
	body = append(body, parts.all("_chosen", "_completed")...)
	if d.Mode == Merge {
		body = append(append(body, parts.all("_present", "_merged")...), field("_result", ast.NewIdent("_merged")))
	} else {
		body = append(body, field("_result", ast.NewIdent("_completed")))
	}
	body = append(body, parts.all("_selectorFor", "checkedLabels", "checkedComplete")...)
	switch {
	case d.isPreset():
	case d.Flavor == Spectro:
		body = append(body, parts.get("checkedRequired"))
	default:
		body = append(body, parts.get("checkedGiven"))
	}
	if d.Strict && !d.reachesCronJobs() {
		body = append(body, parts.get("checkedCronJob"))
	}
	if d.Strict {
		body = slices.Concat(body, parts.all("checkedKind", "checkedFields", "checked"), kubernetesRules())
	}
	return body, nil
}

func (d Definition) hasDefaults() bool { return !reflect.ValueOf(d.Defaults).IsZero() }

func (d Definition) isPreset() bool {
	constraints, err := d.Defaults.Unresolved()
	return d.hasDefaults() && (len(constraints) > 0 || err != nil)
}

func (d Definition) isDropIn() bool { return !d.Strict && !d.reachesCronJobs() }

func (d Definition) reachesCronJobs() bool { return d.isPreset() || d.Mode != "" }

// parameterBlock is a plain struct, because KubeVela turns it into OpenAPI and user docs.
func (d Definition) parameterBlock(schema declarations) *ast.Field {
	entry := schema.get("_traitConstraint").Value
	ast.SetRelPos(entry, token.NoSpace)
	d.describeEntry(structIn(entry))

	// The field is made anew: CUE v0.14 prints one that was parsed with "!" as optional once that mark is taken off.
	constraints := field("constraints", ast.NewList(&ast.Ellipsis{Type: entry}))
	ast.SetComments(constraints, ast.Comments(structIn(schema.get("#Parameter").Value).get("constraints")))
	switch {
	case d.isPreset():
		constraints.Constraint = token.OPTION
		setUsage(constraints, "The constraints, in place of the preset; when absent, "+d.presetInWords())
	case d.Flavor == Spectro:
		constraints.Constraint = token.NOT
	case !d.isDropIn():
		constraints.Constraint = token.OPTION // so that the template can tell whether there are any
	}
	return field("parameter", block(constraints))
}

// describeEntry makes the fields of a constraint show what this trait does with them. A drop-in keeps the original's.
func (d Definition) describeEntry(entry declarations) {
	if d.isDropIn() {
		return
	}
	selector := entry.get("labelSelector")
	selector.Constraint = token.OPTION
	setUsage(selector, "The pods to count; when absent, the workload's own. An empty selector counts none")
	// KubeVela's docs would show the original's *"Honor" as the default, although an absent policy acts as Ignore.
	entry.get("nodeTaintsPolicy").Value = snippet(`"Honor" | "Ignore"`)
	if d.Strict {
		for _, name := range []string{"maxSkew", "minDomains"} {
			entry.get(name).Value = snippet("int & _count") // the bounds of kubernetes.cue
		}
	}
}

// setUsage replaces the comment that KubeVela shows for a field. The text must be one line.
func setUsage(f *ast.Field, text string) {
	ast.Comments(f)[0].List[0].Text = "// " + usagePrefix + text
}

func dropComments(root ast.Node) {
	ast.Walk(root, func(n ast.Node) bool {
		ast.SetComments(n, nil)
		return true
	}, nil)
}

// kubernetesRules returns the schema's rules with each @error("...") turned into "| error(...)".
// The schema itself does without: the disjunction slows every check and loses the position in the user's file.
func kubernetesRules() []ast.Decl {
	decls := schemaFile("kubernetes.cue", parser.ParseComments).Decls[1:]
	for _, decl := range decls {
		f, ok := decl.(*ast.Field)
		if !ok {
			continue
		}
		ast.SetComments(f, nil)
		for _, attribute := range f.Attrs {
			f.Value = ast.NewBinExpr(token.OR, f.Value, snippet(strings.TrimPrefix(attribute.Text, "@")))
		}
		f.Attrs = nil
	}
	return decls
}
