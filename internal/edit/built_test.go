package edit_test

import (
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/edit"
	"github.com/topospread/topospread/internal/render/follow"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/standin"
)

func TestABuiltWorkloadIsEditedUnlessItsFileWasSavedMeanwhile(t *testing.T) {
	for saved, refusal := range map[string]string{web: "", web + "# new\n": "web.yaml changed while it was being edited"} {
		reader, inputs := open(t, "-- kustomization.yaml --\nresources: [web.yaml]\n-- web.yaml --\n"+web)
		reader.Programs().Substitute = standin.Run
		request := follow.Request{Files: source.FileNames(inputs), Progress: func(float64) {}}
		built, _ := reader.Build(t.Context(), source.Plan{Request: request}, inputs)
		ref := source.RefOfBuilt(built[0].Build, built[0].Build.Objects()[0].Object)
		list := []corev1.TopologySpreadConstraint{{MaxSkew: 1, TopologyKey: "zone", WhenUnsatisfiable: corev1.DoNotSchedule}}
		fixture.Must(0, os.WriteFile("web.yaml", []byte(saved), 0o644))(t)

		suggest := &edit.Suggest{Cures: map[source.Ref]edit.Cure{ref: {HasList: true, List: list}}}
		_, err := suggest.Run(t.Context(), reader, built, inPlace)
		fixture.WantError(t, err, refusal)
		if got := fixture.Text(t, "web.yaml"); !strings.HasPrefix(got, saved) || strings.Contains(got, "zone") != (refusal == "") {
			t.Errorf("the file has become:\n%s", got)
		}
	}
}
