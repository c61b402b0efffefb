package verify_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

// tiedPair returns a Deployment with an autoscaler and a StatefulSet, which are searched together.
// Their names are DEPLOYMENT and SET, and their labels do not depend on those.
func tiedPair(random *rand.Rand) []string {
	oneOf := func(options ...string) string { return options[random.IntN(len(options))] }
	spread := func(app string) string {
		return fixture.Spread(app, oneOf(corev1.LabelHostname, corev1.LabelTopologyZone), oneOf("DoNotSchedule", "ScheduleAnyway"), "")
	}
	const nearStore = `affinity: {podAffinity: {preferredDuringSchedulingIgnoredDuringExecution:
  [{weight: 1, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: store}}}}]}}`
	documents := []string{
		fixture.Workload("Deployment", "proxy", "", nearStore+oneOf("", ", "+spread("proxy"))),
		fixture.Autoscaler("proxy", 1, 2),
		fixture.Workload("StatefulSet", "store", oneOf("replicas: 2", "replicas: 3"), spread("store")),
		fixture.BudgetOn(oneOf("proxy", "store", "nothing"), "budget", "maxUnavailable: 1"),
	}
	for i := range documents {
		documents[i] = strings.NewReplacer("name: proxy", "name: DEPLOYMENT", "name: store", "name: SET").Replace(documents[i])
	}
	return documents
}

func TestRenamingAndReorderingWorkloadsChangesNoVerdict(t *testing.T) {
	t.Parallel()
	cluster := sim.Cluster{Nodes: sim.Zones(1, 1, 1)}
	judge := func(documents []string, deployment, set string) map[string]string {
		text := strings.NewReplacer("DEPLOYMENT", deployment, "SET", set).Replace(strings.Join(documents, ""))
		objects := fixture.Objects(t, []byte(text))
		verdicts := map[string]string{}
		for _, w := range fixture.Must(verify.Run(cluster, objects, verify.Options{}))(t).Workloads {
			for _, o := range w.Checks {
				verdicts[w.Kind+" "+string(o.Check)] = fmt.Sprint(o.Grade, " ", o.Severity)
			}
		}
		return verdicts
	}
	for seed := range fixture.Seeds(6, 200) {
		random := rand.New(rand.NewPCG(uint64(seed), 30))
		documents := tiedPair(random)
		want := judge(documents, "a", "b")
		if diff := cmp.Diff(want, judge(documents, "cache", "cache")); diff != "" {
			t.Errorf("seed %d: with one name for both:\n%s", seed, diff)
		}
		random.Shuffle(len(documents), func(i, j int) { documents[i], documents[j] = documents[j], documents[i] })
		if diff := cmp.Diff(want, judge(documents, "z", "a")); diff != "" {
			t.Errorf("seed %d: with other names, in another order:\n%s", seed, diff)
		}
	}
}

func TestAStoryTellsNamesakesApartAndReplays(t *testing.T) {
	text := strings.NewReplacer("DEPLOYMENT", "cache", "SET", "cache").Replace(strings.Join(tiedPair(rand.New(rand.NewPCG(0, 30))), ""))
	cluster, objects := sim.Cluster{Nodes: sim.Zones(1, 1, 1)}, fixture.Objects(t, []byte(text))
	const scaling = "scale=Deployment/default/cache:2"
	result := fixture.Must(verify.Run(cluster, objects, verify.Options{}))(t)
	if o, _ := result.Workloads[0].Outcome(verify.SurvivesNode); !slices.Contains(o.Steps, scaling) {
		t.Errorf("the steps are %q, want %s among them", o.Steps, scaling)
	}
	before := fixture.Must(sim.Run(cluster, objects, []sim.Step{fixture.Must(sim.ParseStep("scale=Deployment/default/cache:4"))(t)}, sim.Options{}))(t)
	for i, w := range before.Steps[1].Workloads {
		if isScaled := w.Replicas != before.Steps[0].Workloads[i].Replicas; isScaled != (i == 0) {
			t.Errorf("after a step for the Deployment, workload %d has %d replicas", i, w.Replicas)
		}
	}
}

func TestOnlyLimitsTheSuggestions(t *testing.T) {
	objects := fixture.Objects(t, []byte(fixture.Workload("Deployment", "web", "", "")+fixture.Workload("Deployment", "api", "", "")))
	found := fixture.Must(verify.Suggest(sim.Cluster{}, objects, verify.Options{Only: []string{"Deployment/default/api"}}))(t)
	if len(found) != 1 || found[0].Name != "api" {
		t.Errorf("got %d suggestions, want only that for api", len(found))
	}
}
