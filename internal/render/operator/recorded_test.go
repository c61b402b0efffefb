package operator_test

import (
	"testing"

	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/operator"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/operated"
)

// The resources in observed.jsonl were chosen to show one behaviour each. Those in generated.jsonl are random, and
// TestOperatorsMakeWhatTheAdaptersSay in the conformance module records them.
func TestAdaptersGiveWhatTheRealOperatorsMade(t *testing.T) {
	byKind := map[string]int{}
	for _, file := range []string{"observed.jsonl", "generated.jsonl"} {
		for _, r := range fixture.Rows[operated.Recording](t, "internal/render/operator/testdata/"+file) {
			byKind[render.Document("", r.Resource).Kind]++
			t.Run(r.Operator+"/"+r.Name, func(t *testing.T) { r.Compare(t) })
		}
	}
	for _, adapter := range operator.Embedded() {
		if byKind[adapter.Kind] < 16 {
			t.Errorf("the adapter for %s is held to only %d recordings", adapter.Kind, byKind[adapter.Kind])
		}
	}
}
