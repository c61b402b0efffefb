package run_test

import (
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/run"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/spread/verify"
)

func TestCountsOfNodesDoNotSayThatTheNodesLackALabel(t *testing.T) {
	const zone = "topology.kubernetes.io/zone"
	const gpuAffinity = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
		"{nodeSelectorTerms: [{matchExpressions: [{key: gpu, operator: Exists}]}]}}}"
	for _, c := range []struct {
		name, selects string
		labels        []string
		want          verify.Verdict
	}{
		{"a label that nothing states", "nodeSelector: {pool: big}", nil, verify.Unknown},
		{"a label in node affinity", gpuAffinity, nil, verify.Unknown},
		{"the name of a real zone", "nodeSelector: {" + zone + ": us-east-2a}", nil, verify.Unknown},
		{"a label that is given", "nodeSelector: {pool: big}", []string{"pool=big"}, verify.Guaranteed},
		{"a label that is given another value", "nodeSelector: {pool: big}", []string{"pool=small"}, verify.Fails},
		{"a made-up zone", "nodeSelector: {" + zone + ": zone-a}", nil, verify.Guaranteed},
		{"a made-up zone without nodes", "nodeSelector: {" + zone + ": zone-d}", nil, verify.Fails},
	} {
		t.Run(c.name, func(t *testing.T) {
			inFolder(t, files{"web.yaml": deployment("web", 2) + "      " + c.selects + "\n"})
			o := run.VerifyOptions{Input: paths("web.yaml"), Filter: run.Filter{FailOn: config.FailOnNever}}
			o.Input.Facts = config.Facts{Zones: []int{1, 1, 1}, NodeLabels: c.labels}
			w := reportOf(t, report.Passed)(run.Verify(t.Context(), newReader(), o)).Workloads[0]
			if schedules := w.Checks[0]; schedules.Verdict != c.want {
				t.Errorf("schedules is %s, want %s: %s", schedules.Verdict, c.want, schedules.Reason)
			}
			if hasRemedy := strings.Contains(strings.Join(w.Remedies, ""), "--node-label"); hasRemedy != (c.want == verify.Unknown) {
				t.Errorf("the remedies are %q", w.Remedies)
			}
		})
	}
}
