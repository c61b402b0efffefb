package check

import (
	"fmt"
	"slices"
	"testing"

	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/text/words"
)

// migration returns a Job whose pod has the labels of web, as charts often give it.
func migration(annotations string) string {
	const format = `---
{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {%s}},
  spec: {template: {metadata: {labels: {app: web}}, spec: {restartPolicy: Never, containers: [{name: main}]}}}}
`
	return fmt.Sprintf(format, annotations)
}

func TestAHookEnds(t *testing.T) {
	t.Parallel()
	const before, beside = "helm.sh/hook: 'pre-install, pre-upgrade'", "helm.sh/hook: 'post-install,pre-upgrade'"
	const deleted = ", helm.sh/hook-delete-policy: 'before-hook-creation,hook-succeeded'"
	quorum := withVolumes("replicas: 3, podManagementPolicy: Parallel", overZones(""))
	onEachNode := deployment("replicas: 3, strategy: {type: Recreate}", fixture.OnePerNode("web"))
	guarded := deployment("replicas: 2", "") + budgetOf("maxUnavailable: 1")
	for name, tc := range map[string]struct {
		manifests string
		check     Name
		verdict   Verdict
		want      words.Trouble
	}{
		"it has ended before the volumes get their zones":    {quorum + migration(before), SurvivesZone, Guaranteed, words.Trouble{}},
		"so has one of Argo CD":                              {quorum + migration("argocd.argoproj.io/hook: PreSync"), SurvivesZone, Guaranteed, words.Trouble{}},
		"one beside the release can leave them uneven":       {quorum + migration(beside), SurvivesZone, Fails, words.NotSpread},
		"but it gives its node back":                         {onEachNode + migration(beside), Schedules, Likely, words.Trouble{}},
		"an ordinary Job may keep its node":                  {onEachNode + migration(""), Schedules, Fails, words.NoNode},
		"its finished pod breaks a budget":                   {guarded + migration(before), Drains, Fails, words.BudgetHoldsJob},
		"which it does not if the hook is deleted when done": {guarded + migration(before+deleted), Drains, Guaranteed, words.Trouble{}},
	} {
		w := judgeFirst(t, smallCase{manifests: tc.manifests, nodes: model.Zones(1, 1, 1), demand: "majority"})
		o := w.Outcome(tc.check)
		if got := o.Trouble(w.Source); got != tc.want || o.Verdict() != tc.verdict {
			t.Errorf("%s: %s %s with the cause %q, want %q: %s", name, tc.check, o.Grade().Phrase(), got.ID, tc.want.ID, o.Reason())
		}
	}
}

func TestAHookNeedsANodeBesideThePodsThatRun(t *testing.T) {
	web := deployment("replicas: 3", fixture.OnePerNode("web"))
	c := smallCase{manifests: migration("helm.sh/hook: pre-upgrade") + web, nodes: model.Zones(3)}
	if o := judgeFirst(t, c).Outcome(Schedules); o.Verdict() != Fails {
		t.Errorf("web repels the hook from every node, and schedules %s", o.Grade().Phrase())
	}
}

func TestNoGuaranteeRestsOnAJobThatRunsForEver(t *testing.T) {
	t.Parallel()
	const nearTheJob = "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
		"[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}"
	for name, tc := range map[string]struct {
		manifests string
		check     Name
	}{
		"its pod is all that a budget has to spare": {deployment("replicas: 2", "") + budgetOf("minAvailable: 2"), Drains},
		"the same, with too many pods to search":    {deployment("replicas: 20", "") + budgetOf("minAvailable: 20"), Drains},
		"its pod meets a required affinity":         {fixture.Workload("Deployment", "api", "replicas: 2", nearTheJob), RollsOut},
	} {
		o := judgeFirst(t, smallCase{manifests: tc.manifests + migration("")}).Outcome(tc.check)
		if o.Grade() != FailsOrdinarily || !slices.Contains(o.Failure.Steps(), "scale=migrate:0") {
			t.Errorf("%s: %s %s: %+v", name, tc.check, o.Grade().Phrase(), o.Failure)
		}
	}
}
