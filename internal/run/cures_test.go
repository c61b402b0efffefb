package run_test

import (
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/run"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/internal/testkit/standin"
)

func TestNoCommandIsOfferedForWhatSuggestCannotWriteIntoAChart(t *testing.T) {
	const readsValue = "      {{- with .Values.topologySpreadConstraints }}\n" +
		"      topologySpreadConstraints: {{ toYaml . | nindent 8 }}\n      {{- end }}\n"
	for name, more := range map[string]string{"with a value": readsValue, "without a value": ""} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, files{
				"web/Chart.yaml": "name: web", "web/values.yaml": "tier: web\n",
				"web/templates/web.yaml": strings.TrimPrefix(deployment("web", 3), "---\n") + more,
			})
			reader := newReader()
			defer reader.Close()
			reader.Programs().Substitute = standin.Run
			o := run.VerifyOptions{Input: paths("."), Filter: run.Filter{FailOn: config.FailOnNever}, WithCures: true}
			o.Input.Build, o.Input.Facts.Zones = true, []int{3, 1, 1}
			r := reportOf(t, report.Passed)(run.Verify(t.Context(), reader, o))
			cures := map[string]report.Cure{}
			for _, a := range r.Actions() {
				cures[a.ID] = r.CureOf(a)
			}
			if budget := cures["no-budget"]; budget.Command != nil || !strings.Contains(budget.Condition, "by hand") {
				t.Errorf("suggest adds no PodDisruptionBudget to a chart, but the cure is %+v", budget)
			}
			list, isByHand := cures["not-spread"], more == ""
			if (list.Command == nil) != isByHand || strings.Contains(list.Condition, "by hand") != isByHand {
				t.Errorf("the cure of the constraints is %+v", list)
			}
		})
	}
}
