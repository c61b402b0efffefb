package advise

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread/diag"
)

const zone = corev1.LabelTopologyZone

func web(spec, podSpec string) string { return fixture.Workload("Deployment", "web", spec, podSpec) }

// checkerOf makes up the nodes if no zones are given.
func checkerOf(t *testing.T, manifests, version string, zones ...int) *check.Checker {
	t.Helper()
	inv := fixture.Must(inventory.New(fixture.Objects(t, []byte(manifests)), nil))(t)
	opts := check.Options{Depth: check.NoLimit, KubeVersion: version}
	return fixture.Must(check.New(inv, check.Cluster{Nodes: model.Zones(zones...)}, opts))(t)
}

func suggestFirst(t *testing.T, c *check.Checker, opts Options) Suggestion {
	t.Helper()
	return fixture.Must(Suggest(t.Context(), c, opts))(t)[c.Workloads[0]]
}

func TestWhatIsStricter(t *testing.T) {
	list := func(key, action string, maxSkew int, more string) group {
		podSpec := strings.Replace(fixture.Spread("web", key, action, more), "maxSkew: 1", fmt.Sprint("maxSkew: ", maxSkew), 1)
		return checkerOf(t, web("", podSpec), "").Workloads
	}
	const hard, soft = "DoNotSchedule", "ScheduleAnyway"
	for _, tc := range []struct {
		name    string
		was, is group
		want    bool
	}{
		{"no change", list(zone, hard, 1, ""), list(zone, hard, 1, ""), false},
		{"a smaller maxSkew", list(zone, hard, 2, ""), list(zone, hard, 1, ""), true},
		{"a larger maxSkew", list(zone, hard, 1, ""), list(zone, hard, 2, ""), false},
		{"a smaller maxSkew of a soft constraint", list(zone, soft, 2, ""), list(zone, soft, 1, ""), false},
		{"from soft to hard", list(zone, soft, 1, ""), list(zone, hard, 1, ""), true},
		{"more minDomains", list(zone, hard, 1, ""), list(zone, hard, 1, "minDomains: 2"), true},
		{"fewer minDomains", list(zone, hard, 1, "minDomains: 2"), list(zone, hard, 1, ""), false},
		{"another key", list(zone, hard, 1, ""), list(corev1.LabelHostname, hard, 1, ""), true},
		{"the successor of a key", list(corev1.LabelFailureDomainBetaZone, hard, 1, ""), list(zone, hard, 1, ""), false},
	} {
		if got := isStricter(tc.was, tc.is); got != tc.want {
			t.Errorf("%s is stricter: %t, want %t", tc.name, got, tc.want)
		}
	}
}

func TestAPassInASampleCuresNothing(t *testing.T) {
	with := func(basis check.Basis, failure *check.Failure) verdicts {
		return verdicts{{Outcomes: []check.Result{{Check: check.SurvivesZone, Coverage: check.Coverage{Basis: basis}, Failure: failure}}}}
	}
	failure := &check.Failure{}
	failure.Grade, failure.Severity = check.FailsOrdinarily, diag.Error
	before := with(check.Sample, failure)
	for basis, isCure := range map[check.Basis]bool{check.Sample: false, check.SearchWithScores: true, check.Arithmetic: true} {
		after := with(basis, nil)
		if cures := cures(before, after, 0); len(cures) > 0 != isCure {
			t.Errorf("a pass on basis %d cures %v", basis, cures)
		}
		if isGain := after.score(before).compare(before.score(before)) > 0; isGain != isCure {
			t.Errorf("a pass on basis %d raises the score: %t", basis, isGain)
		}
	}
}

func TestANewBudgetHasOnlyTheFieldsOfTheVersion(t *testing.T) {
	for version, hasPolicy := range map[string]bool{"1.25": false, "1.26": false, "1.27": true} {
		s := suggestFirst(t, checkerOf(t, web("replicas: 2", ""), version, 1, 1, 1), Options{AddsBudgets: true})
		if s.Budget == nil || s.Budget.Spec.UnhealthyPodEvictionPolicy != nil != hasPolicy {
			t.Errorf("on %s the budget is %v; want unhealthyPodEvictionPolicy: %t", version, s.Budget, hasPolicy)
		}
	}
}

func TestTheChangesToConstraints(t *testing.T) {
	t.Parallel()
	const settled = "minDomains: 2, nodeTaintsPolicy: Honor, matchLabelKeys: [pod-template-hash]"
	for _, tc := range []struct{ name, manifests, want string }{
		{"none yet", web("replicas: 3", ""), "add a DoNotSchedule constraint on " + zone},
		{"soft", web("replicas: 3", fixture.Spread("web", zone, "ScheduleAnyway", "")), "set DoNotSchedule on " + zone},
		{"a deprecated key", web("replicas: 3", fixture.Spread("web", corev1.LabelFailureDomainBetaZone, "DoNotSchedule", "")), "write " + zone + " for "},
		{"a selector for other pods", web("replicas: 3", fixture.Spread("other", zone, "DoNotSchedule", "")), "select the workload's own pods"},
		{"too many minDomains", web("replicas: 4", fixture.Spread("web", zone, "DoNotSchedule", "minDomains: 4")), "minDomains"},
		{"already right", web("replicas: 3", fixture.Spread("web", zone, "DoNotSchedule", settled)), ""},
		{"no revision key without a surge", web("replicas: 3, strategy: {type: Recreate}", fixture.Spread("web", zone, "DoNotSchedule", "minDomains: 2, nodeTaintsPolicy: Honor")), ""},
		{"one replica", web("", ""), ""},
	} {
		s := suggestFirst(t, checkerOf(t, tc.manifests, "", 2, 2, 2), Options{})
		if got := strings.Join(s.Changes, "; "); s.IsChanged != (tc.want != "") || !strings.Contains(got, tc.want) {
			t.Errorf("%s: the changes are %q, want %q", tc.name, got, tc.want)
		}
		if worse := (verdicts{s.After}).worsened(verdicts{s.Before}); len(worse) > 0 {
			t.Errorf("%s: the changes make %v worse", tc.name, worse)
		}
	}
}

func TestAHardConstraintIsOnlyAnAlternativeWithoutACluster(t *testing.T) {
	t.Parallel()
	s := suggestFirst(t, checkerOf(t, web("replicas: 2", ""), ""), Options{Clusters: AnyCluster})
	if isStricter(group{s.Before.Source}, group{s.After.Source}) {
		t.Errorf("it writes %v, which can leave pods Pending", s.Changes)
	}
	if len(s.Alternatives) == 0 || !s.Alternatives[0].NeedsCluster || s.Alternatives[0].After.Outcome(check.SurvivesZone).Grade() != check.Proved {
		t.Errorf("the guarantee on three zones is not the first of %d alternatives", len(s.Alternatives))
	}
}

func TestTheAdviceForWhatNoConstraintCures(t *testing.T) {
	t.Parallel()
	fine := fixture.BudgetOn("web", "web", "maxUnavailable: 1")
	for _, tc := range []struct {
		name, manifests string
		zones           []int
		cures           check.Name
		want            []ChangeKind
	}{
		{"no budget", web("replicas: 2", ""), nil, check.SurvivesUpgrade, []ChangeKind{AddBudget}},
		{"one replica without a budget", web("", ""), nil, check.SurvivesUpgrade, []ChangeKind{MoreReplicas, AddBudget}},
		{"one replica", web("", "") + fine, []int{2, 2, 2}, check.SurvivesNode, []ChangeKind{MoreReplicas}},
		{"a budget that blocks", web("replicas: 2", "") + fixture.BudgetOn("web", "web", "minAvailable: 2"), nil, check.Drains, []ChangeKind{OneAtATimeBudget}},
		{"replicas below the autoscaler's minimum", web("replicas: 1, strategy: {rollingUpdate: {maxUnavailable: 1}}", "") + fine + fixture.Autoscaler("web", 3, 4), nil, check.SurvivesRollout, []ChangeKind{UnstatedReplicas}},
		{"a loose strategy", web("replicas: 2, strategy: {rollingUpdate: {maxUnavailable: 2}}", "") + fine, nil, check.SurvivesRollout, []ChangeKind{RollingUpdate}},
		{"no node for the surge", web("replicas: 3", fixture.OnePerNode("web")), nil, check.RollsOut, []ChangeKind{RollingUpdate}},
		{"too few nodes", web("replicas: 4", fixture.OnePerNode("web")) + fine, nil, check.Schedules, []ChangeKind{PreferredAntiAffinity}},
		{"one zone", web("replicas: 2", "nodeSelector: {"+zone+": zone-a}") + fine, []int{2, 2, 2}, check.SurvivesZone, []ChangeKind{AnyZone}},
		{"every taint is tolerated", web("replicas: 2", "tolerations: [{operator: Exists}]") + fine, nil, check.Recovers, []ChangeKind{FewerTolerations}},
	} {
		if tc.zones == nil {
			tc.zones = []int{1, 1, 1}
		}
		all := suggestFirst(t, checkerOf(t, tc.manifests, "", tc.zones...), Options{}).Advice
		isWanted := func(a Advice) bool {
			return slices.Contains(a.Cures, tc.cures) && slices.EqualFunc(a.Changes, tc.want, func(c Change, kind ChangeKind) bool { return c.Kind == kind })
		}
		if !slices.ContainsFunc(all, isWanted) {
			t.Errorf("%s: the advice is %q; want %v to cure %s", tc.name, all, tc.want, tc.cures)
		}
		for i, a := range all {
			if slices.ContainsFunc(all[i+1:], a.isPartOf) {
				t.Errorf("%s: %q is said twice in %q", tc.name, a, all)
			}
		}
	}
}

func TestAdviceIsComparedByItsChangesAndNotByItsWords(t *testing.T) {
	two, twenty := Change{Kind: MoreReplicas, Amount: 2, Words: "set replicas: 2"}, Change{Kind: MoreReplicas, Amount: 20, Words: "set replicas: 20"}
	whole := Advice{Changes: []Change{twenty, {Kind: AddBudget}}}
	if (Advice{Changes: []Change{two}}).isPartOf(whole) || !(Advice{Changes: []Change{twenty}}).isPartOf(whole) {
		t.Errorf("only the advice for 20 replicas is a part of %q", whole)
	}
}

func TestCompareFindsHarmWhereItIsAskedTo(t *testing.T) {
	t.Parallel()
	older := checkerOf(t, web("replicas: 2", ""), "")
	newer := checkerOf(t, web("replicas: 2", fixture.Spread("web", zone, "DoNotSchedule", "nodeTaintsPolicy: Honor, matchLabelKeys: [pod-template-hash]")), "")
	if found := fixture.Must(Compare(t.Context(), older, newer, ThisCluster))(t); len(found) > 0 {
		t.Errorf("on three zones, a hard constraint makes %s worse", found[0].Check)
	}
	found := fixture.Must(Compare(t.Context(), older, newer, AnyCluster))(t)
	if len(found) == 0 || found[0].Check != check.Schedules || found[0].Cluster != "one node" || found[0].Changed[0].Name != "web" {
		t.Errorf("the first of %d regressions is not that of schedules on one node", len(found))
	}
}

func TestFullNodesGetNoHarmfulChange(t *testing.T) {
	t.Parallel()
	const large = "containers: [{name: main, resources: {requests: {cpu: 15}}}]"
	hard := large + ", " + fixture.Spread("web", zone, "DoNotSchedule", "")
	c := checkerOf(t, fixture.Workload("Deployment", "api", "replicas: 1", "nodeSelector: {"+zone+": zone-b}, "+large)+web("replicas: 4", hard), "", 2, 1)
	s := fixture.Must(Suggest(t.Context(), c, Options{}))(t)[c.Workloads[1]]
	if before := s.Before.Outcome(check.Schedules); before.Failure == nil || !before.Failure.IsFromSharedRun {
		t.Fatalf("beside api, schedules of web %s", before.Grade().Phrase())
	}
	if worse := (verdicts{s.After}).worsened(verdicts{s.Before}); len(worse) > 0 {
		t.Errorf("the changes %q make %v worse", s.Changes, worse)
	}
}

func TestAReadWriteOnceClaimGetsRecreateAndNoSecondPod(t *testing.T) {
	t.Parallel()
	const onClaim = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"
	claim := fixture.Object("v1", "PersistentVolumeClaim", "data", "spec: {accessModes: [ReadWriteOnce]}")
	all := suggestFirst(t, checkerOf(t, web("", onClaim)+claim, ""), Options{}).Advice
	if len(all) != 1 || all[0].Changes[0].Kind != Recreate || !strings.Contains(all[0].PriceInWords(), "survives-rollout") {
		t.Errorf("the advice is %q, want only Recreate, with its price", all)
	}
	for _, manifests := range []string{claim, ""} {
		noSurge := web("strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}", onClaim) + manifests
		if all := suggestFirst(t, checkerOf(t, noSurge, ""), Options{}).Advice; len(all) > 0 {
			t.Errorf("a pod that lets go of its claim first gets the advice %q", all)
		}
	}
}

func TestABudgetThatWouldBlockDrainsIsHeldBack(t *testing.T) {
	t.Parallel()
	onFullNodes := web("replicas: 6, strategy: {type: Recreate}", "containers: [{name: main, resources: {requests: {cpu: 16}}}]")
	s := suggestFirst(t, checkerOf(t, onFullNodes, "", 1, 1, 1), Options{AddsBudgets: true})
	if s.Budget != nil || s.HeldBack != words.HeldForTradeOff {
		t.Errorf("a budget is written: %t, and %q is held back", s.Budget != nil, s.HeldBack.ID)
	}
}

func TestAMissingBudgetIsAlwaysAdvised(t *testing.T) {
	t.Parallel()
	const ownPort = "containers: [{name: main, ports: [{containerPort: 80, hostPort: 80}]}]"
	for name, tc := range map[string]struct {
		manifests  string
		isHeldBack bool
	}{
		"it costs nothing":                   {web("replicas: 2", ""), false},
		"the placement cannot be judged":     {web("replicas: 2", "runtimeClassName: gvisor"), true},
		"a replacement has no node to go to": {web("replicas: 3, strategy: {type: Recreate}", ownPort), false},
	} {
		c := checkerOf(t, tc.manifests, "", 1, 1, 1)
		if s := suggestFirst(t, c, Options{}); len(adviceFor(s, check.SurvivesUpgrade)) == 0 {
			t.Errorf("where %s, the advice is %q", name, s.Advice)
		}
		if s := suggestFirst(t, c, Options{AddsBudgets: true}); s.Budget == nil != tc.isHeldBack || tc.isHeldBack && s.HeldBack.ID == "" {
			t.Errorf("where %s, a budget is written: %t, and %q is held back", name, s.Budget != nil, s.HeldBack.ID)
		}
	}
}

func TestAWorkloadThatHasABudgetIsNotToldToAddOne(t *testing.T) {
	t.Parallel()
	manifests := web("replicas: 2", "") + fixture.BudgetOn("web", "web", "maxUnavailable: 2")
	advice := adviceFor(suggestFirst(t, checkerOf(t, manifests, "", 2, 2, 2), Options{}), check.SurvivesUpgrade)
	if said := fmt.Sprint(advice); len(advice) == 0 || strings.Contains(said, "add a PodDisruptionBudget") {
		t.Errorf("the advice is %s, want a change to the budget that it has", said)
	}
}

func TestTheRevisionKeyIsFreeOnlyWhereOldAndNewPodsRunSideBySide(t *testing.T) {
	overZones := fixture.Spread("web", zone, "DoNotSchedule", "")
	for manifests, want := range map[string]int{
		web("replicas: 3", overZones): free,
		web("replicas: 3, strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}", overZones): completing,
		web("replicas: 3", overZones+", "+fixture.OnePerNode("web")):                               completing,
	} {
		c := checkerOf(t, manifests, "")
		d := &draft{optimizer: &optimizer{adviser: &adviser{Checker: c}}, workload: c.Workloads[0], entries: []entry{{c.Workloads[0].Constraints()[0], true}}}
		if got := d.addRevisionKey(0)[0].cost; got != want {
			t.Errorf("the cost is %d, want %d, for %s", got, want, manifests)
		}
	}
}
