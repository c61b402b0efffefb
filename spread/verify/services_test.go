package verify_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

func serviceCase(t *testing.T, name string, more ...string) []runtime.Object {
	text := fixture.Must(os.ReadFile("testdata/services/" + name + ".yaml"))(t)
	return fixture.Objects(t, append(text, strings.Join(more, "")...))
}

func TestFindingsOnServices(t *testing.T) {
	for name, want := range map[string]string{
		"webhook":        "recovers spec.template.spec.topologySpreadConstraints",
		"local-external": "local-traffic spec.externalTrafficPolicy",
		"local-internal": "local-traffic spec.internalTrafficPolicy",
		"local-fixed":    "",
		"no-pause":       "", // the program may wait by itself, which no manifest shows
	} {
		var got []string
		for _, f := range fixture.Must(verify.Run(sim.Cluster{}, serviceCase(t, name), verify.Options{}))(t).Findings {
			got = append(got, f.Rule+" "+f.Path)
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s has the findings %q, want %q", name, got, want)
		}
	}
}

func TestAWebhookThatRefusesItsOwnPodsImpairsWhatItMatches(t *testing.T) {
	objects := serviceCase(t, "webhook", fixture.Workload("Deployment", "web", "replicas: 2", ""))
	result := fixture.Must(verify.Run(sim.Cluster{}, objects, verify.Options{}))(t)
	policy, web := result.Workloads[0], result.Workloads[1]
	if o, _ := policy.Outcome(verify.Recovers); o.Verdict != verify.Fails || o.Cause != "webhook-deadlock" || policy.Exposure != verify.ExposureCluster {
		t.Errorf("the webhook's server has the exposure %s, and %+v", policy.Exposure, o)
	}
	if len(policy.Deadlocks) != 1 || policy.Deadlocks[0].NamespaceSelector.MatchExpressions[0].Values[0] != "policy" {
		t.Errorf("the cure is %+v, want one that leaves out the namespace policy", policy.Deadlocks)
	}
	if o, _ := web.Outcome(verify.Recovers); o.Verdict != verify.Guaranteed || !slices.Contains(web.ImpairedBy, verify.Recovers) ||
		!slices.Equal(web.DependsOn, []string{"Deployment/policy/policy"}) {
		t.Errorf("web's recovers is %s, and it depends on %v and is impaired by %v", o.Verdict, web.DependsOn, web.ImpairedBy)
	}

	result = fixture.Must(verify.Run(sim.Cluster{}, objects, verify.Options{Disable: []verify.Check{verify.Recovers}}))(t)
	if o, isJudged := result.Workloads[0].Outcome(verify.Recovers); isJudged {
		t.Errorf("recovers is disabled, and is %s", o.Verdict)
	}
}

func TestSuggestGivesTheCureOfADeadlockAsAdvice(t *testing.T) {
	s := fixture.Must(verify.Suggest(sim.Cluster{}, serviceCase(t, "webhook"), verify.Options{AssumeZones: true}))(t)[0]
	after, _ := verify.Workload{Checks: s.After}.Outcome(verify.Recovers)
	if after.Verdict != verify.Fails || len(s.Advice) != 1 || !strings.Contains(s.Advice[0].Change, "namespaceSelector") {
		t.Errorf("recovers is %s afterwards, and the advice is %v", after.Verdict, s.Advice)
	}
}
