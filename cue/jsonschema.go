package cue

import (
	"encoding/json"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/parser"

	"k8s.io/utils/ptr"
)

// JSONSchema returns a draft-07 JSON Schema for parameter files, for editors.
// It has every rule on a single field; the rules that compare fields need [Vet].
func JSONSchema() []byte {
	root := compileSchema(withoutRules(schemaSyntax(parser.ParseComments)))
	labelKey := describe(root.LookupPath(cue.MakePath(cue.Hid("_labelKey", "_"))), nil)
	s := describe(root.LookupPath(cue.ParsePath("#Parameter")), labelKey)
	s.Schema = "http://json-schema.org/draft-07/schema#"
	s.Title = "Parameters of the " + traitName + " trait"
	return append(must(json.MarshalIndent(s, "", "  ")), '\n')
}

// withoutRules removes the rules that compare fields, which a value with nothing but its defaults would break.
func withoutRules(syntax *ast.File) *ast.File {
	ast.Walk(syntax, nil, func(n ast.Node) {
		if literal, ok := n.(*ast.StructLit); ok {
			literal.Elts = slices.DeleteFunc(literal.Elts, func(decl ast.Decl) bool {
				_, isLet := decl.(*ast.LetClause) // only the rules refer to one, and CUE refuses one that is unused
				return isLet || named("_rules")(decl)
			})
		}
	})
	return syntax
}

// jsonSchema has the keywords that the schema needs. CUE's own generator is not
// used because it closes each side of a conjunction separately, which refuses valid files.
type jsonSchema struct {
	Schema               string                 `json:"$schema,omitempty"`
	Title                string                 `json:"title,omitempty"`
	Description          string                 `json:"description,omitempty"`
	Type                 string                 `json:"type,omitempty"`
	Enum                 []string               `json:"enum,omitempty"`
	Default              string                 `json:"default,omitempty"`
	Minimum              *int64                 `json:"minimum,omitempty"`
	Maximum              *int64                 `json:"maximum,omitempty"`
	Pattern              string                 `json:"pattern,omitempty"`
	Not                  *jsonSchema            `json:"not,omitempty"`
	Items                *jsonSchema            `json:"items,omitempty"`
	Required             []string               `json:"required,omitempty"`
	Properties           map[string]*jsonSchema `json:"properties,omitempty"`
	PropertyNames        *jsonSchema            `json:"propertyNames,omitempty"`
	AdditionalProperties json.RawMessage        `json:"additionalProperties,omitempty"`
}

// describe translates v. mapKey describes the keys of a map, which CUE's API does not expose.
func describe(v cue.Value, mapKey *jsonSchema) *jsonSchema {
	s := &jsonSchema{Description: usage(v)}
	switch v.IncompleteKind() {
	case cue.StructKind:
		s.Type = "object"
		s.addFields(v, mapKey)
	case cue.ListKind:
		s.Type = "array"
		s.Items = describe(v.LookupPath(cue.MakePath(cue.AnyIndex)), mapKey)
	case cue.IntKind:
		s.Type = "integer"
		s.addBounds(v.Eval())
	default:
		s.Type = "string"
		s.addBounds(v.Eval())
	}
	return s
}

func (s *jsonSchema) addFields(v cue.Value, mapKey *jsonSchema) {
	s.Properties = map[string]*jsonSchema{}
	s.AdditionalProperties = json.RawMessage("false")
	for fields := must(v.Fields(cue.Optional(true))); fields.Next(); {
		name := fields.Selector().Unquoted()
		field := describe(fields.Value(), mapKey)
		s.Properties[name] = field
		switch value, hasDefault := fields.Value().Default(); {
		case fields.Selector().ConstraintType() == cue.OptionalConstraint:
			// It stays absent when it is left out, whatever its default.
		case fields.Selector().ConstraintType() == cue.RequiredConstraint, !value.IsConcrete():
			s.Required = append(s.Required, name)
		case hasDefault:
			field.Default, _ = value.String()
		}
	}
	if len(s.Properties) == 0 {
		s.PropertyNames = mapKey
		anyValue := v.LookupPath(cue.MakePath(cue.Str("any-key").Optional()))
		s.AdditionalProperties = must(json.Marshal(describe(anyValue, nil)))
	}
}

func (s *jsonSchema) addBounds(v cue.Value) {
	switch op, args := v.Expr(); op {
	case cue.AndOp:
		for _, arg := range args {
			s.addBounds(arg)
		}
	case cue.OrOp:
		for _, arg := range args {
			s.Enum = append(s.Enum, must(arg.String()))
		}
	case cue.GreaterThanEqualOp:
		s.Minimum = ptr.To(must(args[0].Int64()))
	case cue.LessThanEqualOp:
		s.Maximum = ptr.To(must(args[0].Int64()))
	case cue.RegexMatchOp:
		s.Pattern = must(args[0].String())
	case cue.NotRegexMatchOp:
		s.Not = &jsonSchema{Pattern: must(args[0].String())}
	case cue.NotEqualOp:
		s.Not = &jsonSchema{Enum: []string{must(args[0].String())}}
	}
}

const usagePrefix = "+usage="

func usage(v cue.Value) string {
	for _, comment := range v.Doc() {
		if text, ok := strings.CutPrefix(comment.Text(), usagePrefix); ok {
			return strings.TrimSpace(text)
		}
	}
	return ""
}
