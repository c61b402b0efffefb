// Package traitcase holds the cases of the schema and of trait definitions that run
// both in process and under stock cue.
package traitcase

import (
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/spread"
)

// CrossFieldFaults are lists in CUE that each break a rule that compares fields, by what the schema says of them.
var CrossFieldFaults = map[string]string{
	"is allowed only with whenUnsatisfiable DoNotSchedule": `[{maxSkew: 1, topologyKey: "k", ` +
		`whenUnsatisfiable: "ScheduleAnyway", minDomains: 3}]`,
	"is repeated: only one constraint may have k with DoNotSchedule": `[` +
		`{maxSkew: 1, topologyKey: "k"}, {maxSkew: 2, topologyKey: "k"}]`,
	"must have at least one value": `[{maxSkew: 1, topologyKey: "k", ` +
		`labelSelector: matchExpressions: [{key: "a"}]}]`,
	"a is also in the labelSelector": `[{maxSkew: 1, topologyKey: "k", ` +
		`labelSelector: matchLabels: a: "b", matchLabelKeys: ["a"]}]`,
	"a is also in matchLabelKeys": `[{maxSkew: 1, topologyKey: "k", ` +
		`labelSelector: matchExpressions: [{key: "a", operator: "Exists"}], matchLabelKeys: ["a"]}]`,
	"a is listed twice": `[{maxSkew: 1, topologyKey: "k", matchLabelKeys: ["a", "a"]}]`,
}

// InlineUses are ways to use the schema on a value named given without binding the result to a field first.
var InlineUses = []string{
	"(#Parameter & given).constraints",
	"(#Parameter & given).constraints[0]",
	"[for c in (#Parameter & given).constraints {c}]",
	"(#Render & given).patch",
}

// Preset has constraints with and without a selector and matchLabelKeys.
var Preset = spread.New(
	spread.Across("a"),
	spread.Across("b").WithMatchLabelKeys("version"),
	spread.Across("c").WithMatchLabels(map[string]string{"own": "x"}),
)

const pods = `"template": {"metadata": {"labels": {"app": "api", "version": "1"}}, "spec": {"containers": []}}`

// ComponentOutputs are workloads, in JSON, as a trait finds them in context.output.
var ComponentOutputs = []string{
	`{"apiVersion": "apps/v1", "kind": "Deployment", ` +
		`"spec": {"selector": {"matchLabels": {"app": "api"}}, ` + pods + `}}`,
	`{"apiVersion": "apps/v1", "kind": "StatefulSet", "spec": {` + pods + `, "selector": {"matchExpressions": [
		{"key": "version", "operator": "Exists"}, {"key": "app", "operator": "In", "values": ["api"]}]}}}`,
	`{"apiVersion": "v1", "kind": "ReplicationController", "spec": {"selector": {"app": "api"}, ` + pods + `}}`,
	`{"apiVersion": "batch/v1", "kind": "Job", "spec": {` + pods + `}}`,
	`{"apiVersion": "apps/v1", "kind": "DaemonSet", "spec": {` + pods + `}}`,
	`{"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout", "spec": {` + pods + `}}`,
	`{"apiVersion": "example.com/v1", "kind": "CloneSet", "spec": {` + pods + `}}`,
	`{"apiVersion": "batch/v1beta1", "kind": "CronJob", "spec": {"jobTemplate": {"spec": {` + pods + `}}}}`,
	`{"apiVersion": "batch/v1", "kind": "Job", "spec": {"template": {"spec": {}}}}`,
}

// Presets are Preset and those of package spread.
var Presets = []spread.Builder{Preset, spread.RequireZones(), spread.PreferZones()}

// BudgetJSON returns what spread.Budget makes for a workload, without the empty fields of its Go type.
func BudgetJSON(t fixture.Failer, obj runtime.Object) []byte {
	budget := fixture.Must(manifest.FromValue(fixture.Must(spread.Budget(obj))(t)))(t)
	return budget.Without("status").With("metadata", budget.Get("metadata").Only("name", "namespace")).AppendJSON(nil)
}

// PresetPatch returns the patch that gives a workload what a preset's Apply does, or Apply's error.
func PresetPatch(t fixture.Failer, preset spread.Builder, output string) ([]byte, error) {
	u := &unstructured.Unstructured{}
	fixture.Must(0, json.Unmarshal([]byte(output), u))(t)
	if err := preset.Apply(u); err != nil {
		return nil, err
	}
	w, _, err := workload.Of(u)
	constraints := append([]corev1.TopologySpreadConstraint{}, fixture.Must(w, err)(t).Constraints()...)
	list := fixture.Must(json.Marshal(constraints))(t)
	keys := w.Kind.Constraints().Keys()
	return []byte(`{"` + strings.Join(keys, `":{"`) + `":` + string(list) + strings.Repeat("}", len(keys))), nil
}

// StrictPatch returns what a strict trait renders of a row for the component web: what the original does,
// but with the component's selector where the row has none.
func StrictPatch(t fixture.Failer, row fixture.TraitRow) []byte {
	if !row.Flawless() {
		return nil
	}
	list := fixture.Must(manifest.FromJSON(row.Trait.Constraints))(t)
	own := manifest.NewMap("matchLabels", manifest.NewMap("app.oam.dev/component", manifest.NewString("web")))
	for i, written := range fixture.Must(manifest.FromJSON(row.Parameter))(t).Get("constraints").Items {
		if written.Get("labelSelector") == nil {
			list.Items[i] = list.Items[i].With("labelSelector", own)
		}
	}
	return fixture.Patch(list.AppendJSON(nil))
}
