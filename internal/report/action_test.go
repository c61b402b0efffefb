package report_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

var (
	single    = fails(verify.SurvivesNode, diag.Warning, "one-replica")
	noBudget  = fails(verify.SurvivesUpgrade, diag.Warning, "no-budget")
	notSpread = fails(verify.SurvivesZone, diag.Error, "not-spread")
	blocked   = fails(verify.Drains, diag.Error, "budget-blocks-drain")
)

// addLast is add for a test that goes on to change the workload.
func addLast(r *report.Report, name string, outcomes ...verify.Outcome) *report.Workload {
	add(r, "", name, outcomes...)
	return &r.Workloads[len(r.Workloads)-1]
}

func sentencesOf(r *report.Report) (sentences []string) {
	for _, a := range r.Actions() {
		sentences = append(sentences, a.Sentence)
	}
	return sentences
}

func TestActionsAreRankedByWhatIsAtStakeThenBySeverityThenByNumber(t *testing.T) {
	r := &report.Report{Command: report.Verify}
	addLast(r, "exporter", single)
	addLast(r, "batch", fails(verify.SurvivesRollout, diag.Warning, "recreate"))
	addLast(r, "wiki", blocked)
	addLast(r, "blog", notSpread)
	addLast(r, "docs", notSpread)
	addLast(r, "queue", noBudget)
	addLast(r, "worker").DependsOn = []string{"Deployment/default/queue"}
	addLast(r, "db", single)
	addLast(r, "checkout").DependsOn = []string{"Deployment/default/db"}
	storefront := addLast(r, "storefront")
	storefront.Exposure, storefront.DependsOn = verify.ExposurePublic, []string{"Deployment/default/checkout"}

	want := []string{
		"a lost node can take down db, and with it storefront (public) and checkout",
		"a node upgrade can take down queue, and with it worker",
		"a lost zone can take down blog and docs",
		"a node drain, and so an upgrade, can hang on wiki",
		"a rollout can take down batch",
	}
	if diff := cmp.Diff(want, sentencesOf(r)); diff != "" {
		t.Error(diff)
	}
	stdout, _ := printed(t, r, "text", false)
	expectText(t, stdout, "One replica, and nothing exposed rests on it: exporter.")
}

func TestPodsDoNotGoDownWithTheWebhookThatAdmittedThem(t *testing.T) {
	r := &report.Report{Command: report.Verify}
	addLast(r, "policy", noBudget)
	web := addLast(r, "web")
	web.DependsOn, web.AdmittedBy = []string{"Deployment/default/policy"}, []string{"Deployment/default/policy"}
	if got := sentencesOf(r); strings.Contains(got[0], "with it") {
		t.Errorf("got %q", got)
	}
}

func TestOneLineOfATemplateIsOneActionWithItsPlace(t *testing.T) {
	r := &report.Report{Command: report.Verify}
	for i := range 14 {
		addLast(r, fmt.Sprint("app", i), blocked).CureAt = map[string]diag.Diagnostic{
			blocked.Cause: {File: "chart/pdb.yaml", Line: 7, Origin: fmt.Sprint("the release app", i)},
		}
	}
	addLast(r, "wiki", blocked)
	addLast(r, "blog", blocked)
	actions := r.Actions()
	if len(actions) != 2 || len(actions[0].Workloads) != 14 || actions[1].At.File != "" {
		t.Fatalf("want the template's 14, and 2 without a common place, got %q", sentencesOf(r))
	}
	stdout, _ := printed(t, r, "text", false)
	expectText(t, stdout, "Where: chart/pdb.yaml:7, for all 14\n", "Where: wiki.yaml:2, for wiki\n")
	stdout, _ = printed(t, r, "json", false)
	expectText(t, stdout, "\"file\": \"chart/pdb.yaml\",\n      \"line\": 7")
}

func TestASingleReplicaOnItsClaimIsOneActionThatComesAfterThoseWithAChange(t *testing.T) {
	r := &report.Report{Command: report.Verify}
	for _, name := range []string{"photos", "music"} {
		addLast(r, name, fails(verify.SurvivesRollout, diag.Warning, "recreate"), fails(verify.SurvivesNode, diag.Warning, "one-replica-on-claim"),
			fails(verify.Recovers, diag.Warning, "held-by-volume"))
	}
	addLast(r, "web", noBudget)
	want := []string{"a node upgrade can take down web", "a rollout or a lost node can take down photos and music"}
	if diff := cmp.Diff(want, sentencesOf(r)); diff != "" {
		t.Error(diff)
	}
}

func TestTheLastLineCountsEveryActionThatItsCommandReaches(t *testing.T) {
	r := &report.Report{Command: report.Verify, SuggestArgs: []string{"."}}
	web := addLast(r, "web", noBudget)
	web.Exposure, web.Suggestion = verify.ExposurePublic, suggestion("web")
	for i := range 4 {
		addLast(r, fmt.Sprint("worker", i), noBudget).At.File = "template.yaml"
	}
	_, stderr := printed(t, r, "text", false)
	if !strings.HasSuffix(stderr, "One command cures up to 5 workloads: topospread suggest -w --budgets .\n") {
		t.Errorf("stderr is:\n%s", stderr)
	}
}

func TestAWorkloadOfSeveralClustersIsNamedOnce(t *testing.T) {
	r := &report.Report{Command: report.Verify}
	for _, cluster := range []string{"eu", "us"} {
		add(r, cluster, "exporter", single)
		add(r, cluster, "checkout", noBudget)
		add(r, cluster, "web")
		r.Workloads[len(r.Workloads)-1].DependsOn = []string{"Deployment/default/checkout"}
	}
	stdout, _ := printed(t, r, "text", false)
	expectText(t, stdout, "take down checkout, and with it web\n", "rests on it: exporter (2 times).")
}

func TestASentenceNamesOnlyTheEventsThatTakeDownAllItsWorkloads(t *testing.T) {
	r := &report.Report{Command: report.Verify}
	addLast(r, "ldap", fails(verify.SurvivesRollout, diag.Warning, "one-replica"), single)
	addLast(r, "web", holds(verify.SurvivesRollout), single)
	if got := sentencesOf(r)[0]; got != "a lost node can take down ldap and web" {
		t.Errorf("got %q", got)
	}
}

func TestWhatIsAssumedOfAVolumeIsSaidWhereTheVolumeIsBlamed(t *testing.T) {
	r := &report.Report{Command: report.Verify}
	addLast(r, "site", single, fails(verify.Recovers, diag.Warning, "held-by-volume")).Assumed = []string{"its volume is zonal"}
	addLast(r, "exporter", single).Assumed = []string{"no descheduler runs"}
	stdout, _ := printed(t, r, "text", false)
	expectText(t, stdout, "Assumed: its volume is zonal", "!descheduler")
}

func TestEachWorkloadCountsOnceAndUnknownIsNotDown(t *testing.T) {
	r := &report.Report{Command: report.Verify}
	unknown := verify.Outcome{Check: verify.SurvivesZone, Verdict: verify.Unknown, Severity: diag.Warning, Cause: words.Unknown, Reason: words.Unjudged + "the value of ${N}"}
	addLast(r, "sure", holds(verify.SurvivesZone))
	addLast(r, "sampled", verify.Outcome{Check: verify.SurvivesZone, Verdict: verify.Likely})
	addLast(r, "down", noBudget, unknown).Remedies = []string{"define N"}
	addLast(r, "single", single)
	addLast(r, "unknown", holds(verify.SurvivesNode), unknown)
	addLast(r, "job", holds(verify.Schedules))
	stdout, _ := printed(t, r, "text", false)
	expectText(t, strings.Join(strings.Fields(stdout), " "),
		"Of 6 workloads, 2 stay up (1 of them not proved), 1 can go down, 1 runs one replica, 1 is not known and 1 has no check",
		"Not judged: down and unknown, since that depends on the value of ${N}. Define N.")
}

func TestOnlyTheFirstActionsAreSearchedButNoneIsLeftOut(t *testing.T) {
	r := &report.Report{Command: report.Verify}
	for _, cause := range []string{"no-budget", "not-spread", "loose-strategy", "loose-budget", "no-node", "stuck", "not-replaced"} {
		addLast(r, cause, fails(verify.SurvivesNode, diag.Warning, cause))
	}
	if examples := r.Examples(); len(examples) != 5 {
		t.Errorf("the examples are %v, want five", examples)
	}
	stdout, _ := printed(t, r, "text", false)
	if strings.Count(stdout, "\nwarning: ") != 5 || strings.Count(stdout, "\nalso: ") != 2 {
		t.Errorf("want five actions in full and two in short, got:\n%s", stdout)
	}
}

func TestACureShowsOnlyTheFieldsThatChange(t *testing.T) {
	r := &report.Report{Command: report.Verify, SuggestArgs: []string{"."}}
	on := func(key string, skew int32, action corev1.UnsatisfiableConstraintAction) corev1.TopologySpreadConstraint {
		return corev1.TopologySpreadConstraint{TopologyKey: key, MaxSkew: skew, WhenUnsatisfiable: action}
	}
	const hard, soft = corev1.DoNotSchedule, corev1.ScheduleAnyway
	w := addLast(r, "web", notSpread)
	w.Suggestion = &report.Suggestion{
		Written: []corev1.TopologySpreadConstraint{on("node", 1, soft), on("zone", 1, soft), on("zone", 3, hard), on("rack", 1, soft)},
		Suggestion: verify.Suggestion{
			Changed: true, After: []verify.Outcome{holds(verify.SurvivesZone)},
			Builder: spread.From(on("node", 1, soft), on("zone", 1, hard), on("zone", 1, soft)),
		},
	}
	cure := r.CureOf(r.Actions()[0])
	want := []string{
		" topologySpreadConstraints:",
		"-  - topologyKey: rack", "-    maxSkew: 1", "-    whenUnsatisfiable: ScheduleAnyway",
		"   - topologyKey: zone", "-    maxSkew: 3", "+    maxSkew: 1",
	}
	if diff := cmp.Diff(want, cure.Lines); diff != "" {
		t.Error(diff)
	}
	if !slices.Equal(cure.Command, []string{"suggest", "-w", "."}) {
		t.Errorf("the command is %q", cure.Command)
	}
	w.At.File = "main.tf"
	if command := r.CureOf(r.Actions()[0]).Command; command != nil {
		t.Errorf("suggest edits no Terraform, but the command is %q", command)
	}
}

func TestNamesInASentenceStayTextInMarkdown(t *testing.T) {
	r := &report.Report{Command: report.Verify}
	addLast(r, "@octocat", noBudget)
	addLast(r, "www.example.com", noBudget)
	stdout, _ := printed(t, r, "markdown", false)
	expectText(t, stdout, "can take down `@octocat` and `www.example.com`.")
}

func TestAWarningThatCanOnlyBeAcceptedComesAfterEveryChange(t *testing.T) {
	r := &report.Report{Command: report.Verify}
	onClaim := fails(verify.SurvivesNode, diag.Warning, "one-replica-on-claim")
	addLast(r, "photos", onClaim).Exposure = verify.ExposurePublic
	addLast(r, "batch", blocked)
	want := []string{"a node drain, and so an upgrade, can hang on batch", "a lost node can take down photos (public)"}
	if diff := cmp.Diff(want, sentencesOf(r)); diff != "" {
		t.Error(diff)
	}
}

func TestAnActionDoesNotTakeItsStakeFromOneWorkloadAndItsSeverityFromAnother(t *testing.T) {
	r := &report.Report{Command: report.Verify}
	addLast(r, "batch", notSpread)
	addLast(r, "blog", fails(verify.SurvivesZone, diag.Warning, "not-spread")).Exposure = verify.ExposurePublic
	addLast(r, "shop", blocked).Exposure = verify.ExposurePublic
	if got := sentencesOf(r); !strings.Contains(got[0], "shop") {
		t.Errorf("the only error of a public workload must come first, got %q", got)
	}
}

func TestWorkloadsOfOneNameAreCountedInsteadOfRepeated(t *testing.T) {
	r := &report.Report{Command: report.Verify}
	add(r, "eu", "other", holds(verify.SurvivesZone))
	for _, cluster := range []string{"eu", "us"} {
		add(r, cluster, "web", noBudget)
		r.Workloads[len(r.Workloads)-1].Assumed = []string{"its volume is zonal"}
	}
	stdout, _ := printed(t, r, "text", false)
	expectText(t, stdout, "its volume is zonal (web in 2 places).", "Where: web.yaml:2, for both\n")
}

func TestJSONHasNoNeedForAllWorkloadsIfOneOfThemHasNone(t *testing.T) {
	r := &report.Report{Command: report.Verify}
	addLast(r, "staging").Needs = &verify.Needs{Nodes: 2, NodesPerZone: 2}
	const atTheTop = "\n  \"needs\": {"
	stdout, _ := printed(t, r, "json", false)
	expectText(t, stdout, atTheTop)
	addLast(r, "prod").MadeUpCluster = "three zones"
	stdout, _ = printed(t, r, "json", false)
	expectText(t, stdout, "!"+atTheTop)
}
