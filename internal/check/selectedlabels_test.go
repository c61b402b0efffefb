package check

import (
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/testkit/fixture"
)

// requiring returns a required node affinity with a term for each list of expressions.
func requiring(terms ...string) string {
	return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" +
		"{matchExpressions: [" + strings.Join(terms, "]}, {matchExpressions: [") + "]}]}}}"
}

func in(key, values string) string {
	return "{key: " + key + ", operator: In, values: [" + values + "]}"
}

func TestMadeUpNodesHaveTheLabelsThatThePodsSelect(t *testing.T) {
	t.Parallel()
	const arch, capacity = "kubernetes.io/arch", "karpenter.sh/capacity-type"
	preset := overZones("minDomains: 2, "+honorTaints) + ", "
	overCapacity := fixture.Spread("web", capacity, "DoNotSchedule", "") + ", "
	for name, tc := range map[string]struct {
		pod   string
		check Name
		want  Verdict
	}{
		"one zone by the deprecated label": {overZones("nodeAffinityPolicy: Honor") + ", nodeSelector: {failure-domain.beta.kubernetes.io/zone: east}", SurvivesZone, Fails},
		"one zone by a driver's label":     {overZones("") + ", nodeSelector: {topology.ebs.csi.aws.com/zone: east}", SurvivesZone, Fails},
		"two zones by a driver's label":    {preset + requiring(in("topology.gke.io/zone", "east, west")), SurvivesZone, Guaranteed},
		"a term for each zone":             {preset + requiring(in(zoneKey, "east"), in(zoneKey, "west")), Schedules, Guaranteed},
		"terms that differ in more":        {preset + requiring(in(zoneKey, "east")+", "+in("pool", "a"), in(zoneKey, "west")+", "+in("pool", "b")), Schedules, Unknown},
		"more zones than are made up":      {overZones("minDomains: 4") + ", " + requiring(in(zoneKey, "a, b, c, d")), Schedules, Unknown},
		"spread over the selected values":  {overCapacity + requiring(in(capacity, "spot, on-demand")), Schedules, Unknown},
		"spread over one selected value":   {overCapacity + requiring(in(capacity, "spot")), Schedules, Guaranteed},
		"any other than the usual value":   {requiring("{key: " + arch + ", operator: NotIn, values: [amd64]}"), Schedules, Guaranteed},
		"a selector within an affinity":    {"nodeSelector: {" + arch + ": arm64}, " + requiring(in(arch, "amd64, arm64")), Schedules, Guaranteed},
	} {
		if o := judgeFirst(t, smallCase{manifests: deployment("replicas: 4", tc.pod)}).Outcome(tc.check); o.Verdict() != tc.want {
			t.Errorf("%s: %s is %s, want %s: %s", name, tc.check, o.Verdict(), tc.want, o.Reason())
		}
	}
}

func TestAPodThatAsksForAResourceThatNoNodeCanHaveFindsNone(t *testing.T) {
	t.Parallel()
	for resource, want := range map[string]Verdict{"example.com/gpu": Guaranteed, "memor&y": Fails, "a=b": Fails} {
		pod := "initContainers: [{name: setup, resources: {requests: {'" + resource + "': 1}}}]"
		if o := judgeFirst(t, smallCase{manifests: deployment("replicas: 2", pod)}).Outcome(Schedules); o.Verdict() != want {
			t.Errorf("with a request for %s, schedules is %s, want %s: %s", resource, o.Verdict(), want, o.Reason())
		}
	}
}
