package run_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/run"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/spread/verify"
)

func verifyWith(t *testing.T, want report.ExitCode, filter run.Filter, names ...string) *report.Report {
	t.Helper()
	return reportOf(t, want)(run.Verify(t.Context(), newReader(), run.VerifyOptions{Input: paths(names...), Filter: filter}))
}

func TestFailOnDecidesTheExitCode(t *testing.T) {
	const warning = "one replica"
	for _, c := range []struct {
		name, manifest, project string
		flag                    config.FailOn
		want                    report.ExitCode
	}{
		{"an error fails by default", "", "", "", report.Failed},
		{"never lets an error pass", "", "", config.FailOnNever, report.Passed},
		{"a warning passes by default", warning, "", "", report.Passed},
		{"warning fails a warning", warning, "", config.FailOnWarning, report.Failed},
		{"note fails a warning", warning, "", config.FailOnNote, report.Failed},
		{"the project file counts", warning, "failOn: warning", "", report.Failed},
		{"the flag wins over it", warning, "failOn: warning", config.FailOnError, report.Passed},
		{"an entry for the workload wins over the flag", "", "workloads: [{selector: app=web, failOn: never}]", config.FailOnError, report.Passed},
		{"an entry for another workload does not", "", "workloads: [{selector: app=db, failOn: never}]", "", report.Failed},
		{"an entry can match a path", warning, "workloads: [{paths: [web.yaml], failOn: warning}]", "", report.Failed},
		{"an entry can disable a check", "", "workloads: [{namespaces: [default], disable: [drains, survives-upgrade, survives-node, survives-zone]}]", "", report.Passed},
	} {
		t.Run(c.name, func(t *testing.T) {
			manifest := blocked("web")
			if c.manifest == warning {
				manifest = deployment("web", 1)
			}
			inFolder(t, files{"web.yaml": manifest, ".topospread.yaml": "version: 1\n" + c.project})
			verifyWith(t, c.want, run.Filter{FailOn: c.flag}, ".")
		})
	}
}

func TestAWorkloadsOwnAnnotationWinsOverTheProjectFile(t *testing.T) {
	annotated := strings.Replace(deployment("web", 3), "{name: web}", `{name: web, annotations: {topospread/min-available: "1"}}`, 1)
	inFolder(t, files{"all.yaml": annotated + deployment("db", 3), ".topospread.yaml": "version: 1\nworkloads: [{minAvailable: majority}]"})
	demands := map[string]string{}
	for _, w := range verifyWith(t, report.Passed, run.Filter{FailOn: config.FailOnNever}, ".").Workloads {
		demands[w.Name] = w.MinAvailable
	}
	expect(t, "the demands", demands, map[string]string{"web": "1", "db": "majority"})
}

func TestDisableComesFromTheFlagOrElseTheProjectFile(t *testing.T) {
	inFolder(t, files{"web.yaml": blocked("web"), ".topospread.yaml": "version: 1\ndisable: [drains]"})
	r := verifyWith(t, report.Passed, run.Filter{FailOn: config.FailOnNever}, ".")
	if _, isChecked := r.Workloads[0].Outcome(verify.Drains); isChecked {
		t.Error("drains was checked, although the project file disables it")
	}
	r = verifyWith(t, report.Failed, run.Filter{Disable: []string{}}, ".")
	expect(t, "the findings with an empty --disable", objectsWith("drains", r), []string{"Deployment/default/web"})
}

func TestAWorkloadThatCannotBeJudgedIsReportedEvenIfItsRuleIsDisabled(t *testing.T) {
	inFolder(t, files{"all.yaml": deployment("web", 3) + deployment("db", -1)})
	r := verifyWith(t, report.Failed, run.Filter{Disable: []string{"invalid"}}, ".")
	expect(t, "the faults", objectsWith("invalid", r), []string{"Deployment/default/db"})
}

func TestNamesakesKeepTheirOwnFindings(t *testing.T) {
	set := strings.NewReplacer("kind: Deployment", "kind: StatefulSet", "app: web", "app: set").Replace(deployment("web", 3))
	inFolder(t, files{"all.yaml": set + inNamespace("shop", deployment("web", 3)) + blocked("web")})
	r := verifyWith(t, report.Failed, run.Filter{}, ".")
	var blockedOnes []string
	for _, w := range r.Workloads {
		if slices.Contains(w.Reported, verify.Drains) {
			blockedOnes = append(blockedOnes, fmt.Sprint(w.ID.String(), " at line ", w.At.Line))
		}
	}
	expect(t, "the workloads whose drain is reported", blockedOnes, []string{"Deployment/default/web at line 32"})
}

func TestAWorkloadWithOnlyAGenerateNameHasItsFindings(t *testing.T) {
	job := "apiVersion: batch/v1\nkind: Job\nmetadata: {generateName: migrate-}\nspec:\n  template:\n    spec:\n" +
		"      restartPolicy: Never\n      nodeSelector: {disk: none}\n      containers: [{name: main, image: x}]\n"
	inFolder(t, files{"job.yaml": job})
	o := run.VerifyOptions{Input: run.Input{Paths: []string{"."}, Facts: config.Facts{Zones: []int{1}}}}
	o.Input.Facts.NodeLabels = []string{"disk=ssd"}
	r := reportOf(t, report.Failed)(run.Verify(t.Context(), newReader(), o))
	expect(t, "the findings", objectsWith("schedules", r), []string{"Job/default/migrate-"})
	expect(t, "the reported checks", r.Workloads[0].Reported, []verify.Check{verify.Schedules})
}

func TestFoldersWithTheSameWorkloadAreJudgedApart(t *testing.T) {
	inFolder(t, files{
		"dev/web.yaml": deployment("web", 3), "prod/web.yaml": blocked("web"), "shared/db.yaml": deployment("db", 1),
		"budget.txt": budget("web", "maxUnavailable: 0"), // it may be meant for either folder, so it counts for neither
	})
	o := run.VerifyOptions{Input: paths(".", "budget.txt"), ReplayFlags: []string{"--autoscaled=false"}}
	r := reportOf(t, report.Failed)(run.Verify(t.Context(), newReader(), o))
	expect(t, "the scopes", r.Scopes, []report.ScopeResult{{Scope: report.Scope{Build: "dev"}}, {Scope: report.Scope{Build: "prod"}}, {}})
	expect(t, "the blocked drains", objectsWith("drains", r), []string{"prod Deployment/default/web"})
	drains, _ := r.Workloads[1].Outcome(verify.Drains)
	expect(t, "the replay", drains.Replay[:5], []string{"simulate", ".", "budget.txt", "--autoscaled=false", "--scope=prod"})
}

func TestEachClusterOfTheProjectFileIsJudgedOnItsOwnNodes(t *testing.T) {
	inFolder(t, files{
		"web.yaml":         deployment("web", 3) + "      nodeSelector: {topology.kubernetes.io/zone: zone-b}\n",
		".topospread.yaml": "version: 1\nclusters: [{name: one, paths: [.], zones: [2]}, {name: two, paths: [.], zones: [2, 2]}]",
	})
	r := verifyWith(t, report.Failed, run.Filter{}, ".")
	expect(t, "the pods without a node", objectsWith("schedules", r), []string{"one Deployment/default/web"})
	schedules, _ := r.Workloads[0].Outcome(verify.Schedules)
	expect(t, "the replay", schedules.Replay[:3], []string{"simulate", ".", "--cluster=one"})
}

func TestAComponentThatCannotBeRenderedIsUnknown(t *testing.T) {
	inFolder(t, files{"app.yaml": "apiVersion: core.oam.dev/v1beta1\nkind: Application\nmetadata: {name: shop}\n" +
		"spec:\n  components:\n  - {name: web, type: in-house, properties: {}}\n"})
	r := verifyWith(t, report.Failed, run.Filter{FailOn: config.FailOnWarning, Disable: []string{"recovers"}}, ".")
	w := r.Workloads[0]
	expect(t, "the ID and the line", fmt.Sprint(w.ID.String(), " ", w.At.Line), "Component/default/web 6")
	expect(t, "the number of checks", len(w.Checks), len(verify.Checks())-1)
	expect(t, "the number of reported checks", len(w.Reported), len(w.Checks))
	if !verify.Worse(verify.Outcome{Grade: "proved"}, w.Checks[0]) {
		t.Errorf("%+v is not worse than a guarantee", w.Checks[0])
	}
}

// withFailingBuild adds a kustomization that cannot be built, whether kustomize is installed or not.
func withFailingBuild(t *testing.T, folder string) {
	t.Helper()
	t.Setenv("PATH", "")
	write(t, files{folder + "/kustomization.yaml": "resources: [missing.yaml]\n"})
}

func TestABuildThatFailsLeavesTheRestJudged(t *testing.T) {
	inFolder(t, files{"web.yaml": deployment("web", 1)})
	withFailingBuild(t, "overlay")
	o := run.VerifyOptions{Input: run.Input{Paths: []string{"."}, Build: true}}
	r := reportOf(t, report.Incomplete)(run.Verify(t.Context(), newReader(), o))
	expectError(t, r.Err, "cannot build")
	expect(t, "the number of workloads", len(r.Workloads), 1)

	o.Filter.WriteBaseline = "known.yaml"
	_, err := run.Verify(t.Context(), newReader(), o)
	expectError(t, err, "cannot build")
	if _, err := os.Stat("known.yaml"); err == nil {
		t.Error("a baseline was written for a part of the input")
	}
}

func TestCuresAreSearchedOnlyForTheWorkloadsThatAreShown(t *testing.T) {
	inFolder(t, files{"all.yaml": deployment("cart", 3) + deployment("web", 3)})
	for withCures, want := range map[bool][]string{false: nil, true: {"cart"}} {
		o := run.VerifyOptions{Input: paths("."), WithCures: withCures}
		var cured []string
		for _, w := range reportOf(t, report.Passed)(run.Verify(t.Context(), newReader(), o)).Workloads {
			if w.Suggestion != nil && w.Suggestion.Budget != nil {
				cured = append(cured, w.Suggestion.Name)
			}
		}
		expect(t, "the workloads with a cure", cured, want)
	}
}
