// Package terraform writes constraints as blocks of Terraform's and OpenTofu's
// hashicorp/kubernetes provider, and reads workloads out of .tf files.
package terraform

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/diag"
)

const constraintBlock = "topology_spread_constraint"

// Blocks returns formatted topology_spread_constraint blocks for a pod's spec
// block. An omitted selector would spread nothing, so it becomes a reference to
// local.pod_labels, which Terraform refuses until that is defined. Beside
// matchLabelKeys it becomes an empty one, as in the trait.
//
// A preset gives a Deployment's list, unless [spread.Builder.ForKind] has fitted it to another kind. It
// gets local.pod_labels beside its key, which would select nothing if the blocks went into another kind.
//
// The remarks warn of such a selector, and note what the blocks need of the provider's version.
func Blocks(b spread.Builder) (hcl []byte, remarks diag.List, err error) {
	constraints, err := b.Unresolved()
	if err != nil {
		return nil, nil, err
	}
	// A Pod gets none of a preset's keys, which leaves those that the caller chose.
	chosen := b.ForKind(workload.Pod.Name).Constraints()
	file := hclwrite.NewEmptyFile()
	for i, c := range constraints {
		if i > 0 {
			file.Body().AppendNewline()
		}
		needsLabels := c.LabelSelector == nil && len(chosen[i].Spec().MatchLabelKeys) == 0
		writeConstraint(file.Body().AppendNewBlock(constraintBlock, nil).Body(), c, needsLabels)
		for _, d := range remarksOn(c, needsLabels) {
			d.Path = fmt.Sprintf("constraints[%d]%s", i, d.Path)
			remarks = append(remarks, d)
		}
	}
	if err := remarks.Err(); err != nil {
		return nil, nil, err
	}
	return hclwrite.Format(file.Bytes()), remarks, nil
}

func remarksOn(c corev1.TopologySpreadConstraint, needsLabels bool) (remarks diag.List) {
	add := func(severity diag.Severity, ruleID, path, message string) {
		remarks = append(remarks, diag.Diagnostic{Rule: ruleID, Severity: severity, Path: path, Message: message})
	}
	if cty.NormalizeString(c.TopologyKey) != c.TopologyKey {
		add(diag.Error, rule.Invalid, ".topologyKey", "Terraform would respell "+phrase.Quote(c.TopologyKey)+
			" in Unicode's composed form; write a node label's key")
	}
	if needsLabels {
		add(diag.Warning, rule.SelectorMissing, ".labelSelector",
			"is omitted, and an empty label_selector spreads nothing; "+
				"define local.pod_labels, or put the pods' labels in its place")
	} else if c.LabelSelector == nil {
		add(diag.Warning, rule.SelectorMissing, ".labelSelector",
			"is omitted, so only match_label_keys chooses the pods to count; fill in the label_selector")
	}
	switch {
	case c.NodeTaintsPolicy != nil && c.NodeAffinityPolicy == nil:
		add(diag.Note, rule.ProviderVersion, ".nodeTaintsPolicy",
			"needs provider 2.27.0, but 2.27.0 to 2.30.0 crash on it without node_affinity_policy; "+
				"use 2.31.0 or later, or set nodeAffinityPolicy: Honor, which changes nothing else")
	case c.MinDomains != nil, len(c.MatchLabelKeys) > 0, c.NodeAffinityPolicy != nil:
		add(diag.Note, rule.ProviderVersion, "",
			"min_domains, match_label_keys and the node policies need provider 2.27.0 or later")
	}
	return remarks
}

func writeConstraint(body *hclwrite.Body, c corev1.TopologySpreadConstraint, needsLabels bool) {
	body.SetAttributeValue("max_skew", cty.NumberIntVal(int64(c.MaxSkew)))
	body.SetAttributeValue("topology_key", cty.StringVal(c.TopologyKey))
	body.SetAttributeValue("when_unsatisfiable", cty.StringVal(string(c.WhenUnsatisfiable)))
	if c.MinDomains != nil {
		body.SetAttributeValue("min_domains", cty.NumberIntVal(int64(*c.MinDomains)))
	}
	if c.NodeAffinityPolicy != nil {
		body.SetAttributeValue("node_affinity_policy", cty.StringVal(string(*c.NodeAffinityPolicy)))
	}
	if c.NodeTaintsPolicy != nil {
		body.SetAttributeValue("node_taints_policy", cty.StringVal(string(*c.NodeTaintsPolicy)))
	}
	setStrings(body, "match_label_keys", c.MatchLabelKeys)
	body.AppendNewline()
	selector := body.AppendNewBlock("label_selector", nil).Body() // written even if it stays empty
	if c.LabelSelector != nil {
		writeSelector(selector, c.LabelSelector)
	} else if needsLabels {
		selector.SetAttributeTraversal("match_labels",
			hcl.Traversal{hcl.TraverseRoot{Name: "local"}, hcl.TraverseAttr{Name: "pod_labels"}})
	}
}

func writeSelector(body *hclwrite.Body, selector *metav1.LabelSelector) {
	var labels []hclwrite.ObjectAttrTokens
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		// Always in quotes: bare, a first key "for" would start a loop.
		labels = append(labels, hclwrite.ObjectAttrTokens{
			Name:  hclwrite.TokensForValue(cty.StringVal(key)),
			Value: hclwrite.TokensForValue(cty.StringVal(selector.MatchLabels[key])),
		})
	}
	if labels != nil {
		body.SetAttributeRaw("match_labels", hclwrite.TokensForObject(labels))
	}
	for _, e := range selector.MatchExpressions {
		block := body.AppendNewBlock("match_expressions", nil).Body()
		block.SetAttributeValue("key", cty.StringVal(e.Key))
		block.SetAttributeValue("operator", cty.StringVal(string(e.Operator)))
		setStrings(block, "values", e.Values)
	}
}

// setStrings writes a list. The provider stores values and match_label_keys as sets, so it may change their order.
func setStrings(body *hclwrite.Body, name string, texts []string) {
	values := make([]cty.Value, len(texts))
	for i, text := range texts {
		values[i] = cty.StringVal(text)
	}
	if len(values) > 0 {
		body.SetAttributeValue(name, cty.ListVal(values))
	}
}
