package cue

import (
	"bytes"
	"os"
	"testing"

	"github.com/topospread/topospread/internal/testkit/fixture"
)

// sparseProperties are what KubeVela gives a trait that has no properties or next to none. For properties that are
// absent or null, it gives {} or adds nothing to the parameter block.
var sparseProperties = []string{"_", "{}", `{"constraints": null}`, `{"constraints": []}`, `{"constraints": [{}]}`, `{"other": 1}`}

func TestTheDropInRendersAnEmptyListWithoutProperties(t *testing.T) {
	definition := fixture.Must(Definition{}.CUE())(t)
	for _, properties := range []string{"_", "{}", `{"constraints": []}`} {
		expect(t, properties, true, fixture.Patch([]byte("[]")))(runTrait(definition, []byte(properties)))
	}
	expect(t, "a null list", false, nil)(runTrait(definition, []byte(`{"constraints": null}`)))
}

func TestEachFlavorEqualsItsOriginalOnSparseProperties(t *testing.T) {
	spectro := fixture.Must(os.ReadFile(fixture.External(t, "reference/spectro-trait.cue")))(t)
	// KubeVela's template differs from Spectro's only in that mark.
	kubeVela := bytes.Replace(spectro, []byte("constraints!:"), []byte("constraints:"), 1)
	for flavor, original := range map[Flavor][]byte{Spectro: spectro, KubeVela: kubeVela} {
		definition := fixture.Must(Definition{Flavor: flavor}.CUE())(t)
		for _, properties := range sparseProperties {
			want, err := runTrait(original, []byte(properties))
			expect(t, string(flavor)+" with "+properties, err == nil, want)(runTrait(definition, []byte(properties)))
		}
	}
}
