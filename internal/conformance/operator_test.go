package conformance

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	v1 "github.com/topospread/topospread/examples/operator/v1"
	"github.com/topospread/topospread/internal/conformance/controlplane"
	"github.com/topospread/topospread/internal/conformance/program"
	"github.com/topospread/topospread/internal/fixture"
)

func TestASpecInACustomResource(t *testing.T) {
	example := filepath.Join(root, "examples/operator")
	generated := t.TempDir()
	program.Run(t, example, "controller-gen", "object", "crd", "paths=./v1", "output:dir="+generated)
	for _, name := range []string{"example.com_caches.yaml", "v1/zz_generated.deepcopy.go"} {
		kept := fixture.Must(os.ReadFile(filepath.Join(example, name)))(t)
		fresh := fixture.Must(os.ReadFile(filepath.Join(generated, filepath.Base(name))))(t)
		if diff := cmp.Diff(string(kept), string(fresh)); diff != "" {
			t.Errorf("%s is out of date: %s", name, diff)
		}
	}

	cp := controlplane.Start(t)
	cp.Kubectl(t, "create", "-f", filepath.Join(generated, "example.com_caches.yaml"))
	const caches = "/apis/example.com/v1/namespaces/default/caches"
	controlplane.Eventually(t, "the API server serves caches", func() bool {
		_, err := cp.Do(t, http.MethodGet, caches, nil)
		return err == nil
	})
	create := func(spec string) ([]byte, error) {
		cache := `{"apiVersion":"example.com/v1","kind":"Cache","metadata":{"name":"c"},"spec":{"replicas":1,"spread":` + spec + `}}`
		return cp.Do(t, http.MethodPost, caches+dryRun+"&fieldValidation=Strict", []byte(cache))
	}
	stored := func(spec string) string {
		cache := fixture.Decode[v1.Cache](t, fixture.Must(create(spec))(t))
		return string(fixture.Must(json.Marshal(cache.Spec.Spread))(t))
	}

	got := stored(`{"constraints":[{"maxSkew":1,"topologyKey":"a"},
		{"maxSkew":1,"topologyKey":"b","labelSelector":{"matchExpressions":[{"key":"k","values":["v"]}]}}]}`)
	const want = `{"constraints":[{"maxSkew":1,"topologyKey":"a","whenUnsatisfiable":"DoNotSchedule"},` +
		`{"maxSkew":1,"topologyKey":"b","whenUnsatisfiable":"DoNotSchedule",` +
		`"labelSelector":{"matchExpressions":[{"key":"k","operator":"In","values":["v"]}]}}]}`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}

	for fields, says := range map[string]string{
		`"maxSkew":1,"whenUnsatisfiable":"Never"`:                                        `Unsupported value: "Never"`,
		`"maxSkew":1,"nodeAffinityPolicy":"honor"`:                                       `Unsupported value: "honor"`,
		`"maxSkew":1,"nodeTaintsPolicy":""`:                                              `Unsupported value: ""`,
		`"maxSkew":1,"labelSelector":{"matchExpressions":[{"key":"k","operator":"Gt"}]}`: `Unsupported value: "Gt"`,
		`"maxSkew":0`:                "greater than or equal to 1",
		`"minDomains":1`:             "maxSkew: Required value",
		`"maxSkew":1,"maxDomains":1`: "unknown field",
	} {
		if _, err := create(`{"constraints":[{"topologyKey":"a",` + fields + `}]}`); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v, want %s", fields, err, says)
		}
	}

	for _, row := range fixture.TraitRows(t) {
		if row.Flawless() {
			fixture.Must(create(string(row.Parameter)))(t)
		}
	}
}
