package terraform

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/topospread/topospread/internal/manifest"
)

// jsonResources returns the resources of a file in Terraform's JSON syntax as the blocks that they stand for.
// HCL's own reader of that syntax needs the provider's schema to tell a block from an attribute.
func jsonResources(name string, text []byte) ([]*hclsyntax.Block, *manifest.Error) {
	doc := manifest.Parse(name, text)[0]
	var blocks []*hclsyntax.Block
	for _, resourceType := range entriesOf(doc.Root.Get("resource")) {
		for _, resource := range entriesOf(resourceType.Value) {
			for _, body := range oneOrMany(resource.Value) {
				block := jsonBlock("resource", resource.Key, body)
				block.Labels = []string{resourceType.Key.Text, resource.Key.Text}
				blocks = append(blocks, block)
			}
		}
	}
	return blocks, doc.Err
}

// oneOrMany lists the objects of a value, since the syntax allows a list of them wherever it allows one.
func oneOrMany(n *manifest.Node) []*manifest.Node {
	if n.Is(manifest.Map) {
		return []*manifest.Node{n}
	}
	return n.Elements()
}

func entriesOf(n *manifest.Node) (entries []manifest.Field) {
	for _, object := range oneOrMany(n) {
		entries = append(entries, object.Fields...)
	}
	return entries
}

func jsonBlock(blockType string, key, body *manifest.Node) *hclsyntax.Block {
	block := &hclsyntax.Block{
		Type:      blockType,
		TypeRange: rangeOf(key),
		Body:      &hclsyntax.Body{Attributes: hclsyntax.Attributes{}},
	}
	for _, f := range body.Fields {
		switch name := f.Key.Text; {
		case name == "//": // a comment
		case name == "dynamic":
			for _, generated := range entriesOf(f.Value) {
				block.Body.Blocks = append(block.Body.Blocks, &hclsyntax.Block{
					Type: name, Labels: []string{generated.Key.Text}, TypeRange: rangeOf(generated.Key),
				})
			}
		case isJSONBlock(name, f.Value):
			for _, child := range oneOrMany(f.Value) {
				block.Body.Blocks = append(block.Body.Blocks, jsonBlock(name, f.Key, child))
			}
		default:
			block.Body.Attributes[name] = &hclsyntax.Attribute{
				Name: name, NameRange: rangeOf(f.Key), Expr: jsonExpression(f.Value),
			}
		}
	}
	return block
}

func isJSONBlock(name string, value *manifest.Node) bool {
	bodies := oneOrMany(value)
	if len(bodies) == 0 {
		return false
	}
	if name == "selector" { // that of a Service or a replication controller is a map of labels
		return bodies[0].Get("match_labels") != nil || bodies[0].Get("match_expressions") != nil
	}
	return listBlocks[name] != "" || slices.Contains(singleBlocks, name)
}

// An interpolation is a JSON string with ${...} in it.
type interpolation struct{ *hclsyntax.LiteralValueExpr }

func jsonExpression(n *manifest.Node) hclsyntax.Expression {
	scalar := &hclsyntax.LiteralValueExpr{Val: cty.NullVal(cty.DynamicPseudoType), SrcRange: rangeOf(n)}
	switch n.Kind {
	case manifest.Map:
		object := &hclsyntax.ObjectConsExpr{SrcRange: rangeOf(n)}
		for _, f := range n.Fields {
			key := &hclsyntax.LiteralValueExpr{Val: cty.StringVal(f.Key.Text), SrcRange: rangeOf(f.Key)}
			item := hclsyntax.ObjectConsItem{KeyExpr: key, ValueExpr: jsonExpression(f.Value)}
			object.Items = append(object.Items, item)
		}
		return object
	case manifest.List:
		tuple := &hclsyntax.TupleConsExpr{SrcRange: rangeOf(n)}
		for _, item := range n.Items {
			tuple.Exprs = append(tuple.Exprs, jsonExpression(item))
		}
		return tuple
	case manifest.Bool:
		scalar.Val = cty.BoolVal(n.IsTrue())
	case manifest.Int, manifest.Float:
		if number, err := cty.ParseNumberVal(n.Text); err == nil {
			scalar.Val = number
		}
	case manifest.String:
		scalar.Val = cty.StringVal(n.Text)
		if strings.Contains(n.Text, "${") || strings.Contains(n.Text, "%{") {
			return interpolation{scalar}
		}
	}
	return scalar
}

func rangeOf(n *manifest.Node) hcl.Range {
	at := hcl.Pos{Line: n.Line, Column: n.Column}
	return hcl.Range{Start: at, End: at}
}
