package run_test

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/run"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/spread/verify"
)

// gate compares two sets of files. The base is a folder, so that the tests need no git.
func gate(t *testing.T, then, now files, o run.VerifyOptions) (*report.Report, error) {
	t.Helper()
	inFolder(t, then)
	base, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	inFolder(t, now)
	o.Input.Paths = []string{"."}
	return run.Gate(t.Context(), newReader(), run.GateOptions{VerifyOptions: o, Base: base})
}

// drainChanges describes the changes to the check drains.
func drainChanges(r *report.Report) (changes []string) {
	for _, c := range r.Changes {
		direction := "better"
		if c.IsNew() {
			direction = "new"
		} else if c.IsWorse {
			direction = "worse"
		}
		if c.After.Check == verify.Drains {
			changes = append(changes, direction+" "+strings.TrimSpace(c.ID.Build+" "+c.ID.String()))
		}
	}
	return changes
}

func TestTheGatePairsEachWorkloadWithWhatItWas(t *testing.T) {
	fine, bad := deployment("web", 3)+budget("web", "maxUnavailable: 1"), blocked("web")
	runsWeb := func(manifest string) string {
		return regexp.MustCompile(`com/\w+:1`).ReplaceAllString(manifest, "com/web:2")
	}
	for _, c := range []struct {
		name      string
		then, now files
		want      []string
		wantCode  report.ExitCode
	}{
		{"unchanged", files{"a.yaml": bad}, files{"a.yaml": bad}, nil, report.Passed},
		{"worse", files{"a.yaml": fine}, files{"a.yaml": bad}, []string{"worse Deployment/default/web"}, report.Failed},
		{"better", files{"a.yaml": bad}, files{"a.yaml": fine}, []string{"better Deployment/default/web"}, report.Passed},
		{"new", files{"a.yaml": fine}, files{"a.yaml": fine + blocked("db")}, []string{"new Deployment/default/db"}, report.Failed},
		{"deleted", files{"a.yaml": fine + blocked("db")}, files{"a.yaml": fine}, nil, report.Passed},
		{"the default namespace is spelt out", files{"a.yaml": bad}, files{"a.yaml": inNamespace("default", bad)}, nil, report.Passed},
		{"in another folder", files{"a/a.yaml": bad}, files{"b/a.yaml": bad}, nil, report.Passed},
		{"in another namespace", files{"a.yaml": bad}, files{"a.yaml": inNamespace("shop", strings.Replace(bad, "com/web", "com/www", 1))}, nil, report.Passed},
		{"renamed, with the same image", files{"a.yaml": bad}, files{"a.yaml": runsWeb(blocked("shop"))}, nil, report.Passed},
		{"renamed and moved", files{"a/a.yaml": bad}, files{"b/a.yaml": runsWeb(blocked("shop"))}, nil, report.Passed},
		{
			"two could be the renamed one",
			files{"a.yaml": bad},
			files{"a.yaml": runsWeb(blocked("cart") + blocked("shop"))},
			[]string{"new Deployment/default/cart", "new Deployment/default/shop"},
			report.Failed,
		},
		{
			"it could have been either of two",
			files{"a.yaml": runsWeb(blocked("cart") + blocked("shop"))},
			files{"a.yaml": bad},
			[]string{"new Deployment/default/web"},
			report.Failed,
		},
		{
			"alternatives do not stand in for each other",
			files{"dev/a.yaml": bad, "prod/a.yaml": fine},
			files{"dev/a.yaml": fine, "prod/a.yaml": bad},
			[]string{"better dev Deployment/default/web", "worse prod Deployment/default/web"},
			report.Failed,
		},
		{
			"a second alternative is the new one",
			files{"prod/a.yaml": bad},
			files{"dev/a.yaml": bad, "prod/a.yaml": bad},
			[]string{"new dev Deployment/default/web"},
			report.Failed,
		},
		{
			"missing while its file cannot be read",
			files{"a.yaml": fine, "b.yaml": deployment("db", 3)},
			files{"a.yaml": "{{ template }}\n" + fine, "b.yaml": deployment("db", 3)},
			[]string{"worse Deployment/default/web"},
			report.Failed,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := reportOf(t, c.wantCode)(gate(t, c.then, c.now, run.VerifyOptions{}))
			expect(t, "the changes", drainChanges(r), c.want)
		})
	}
}

func TestTheGateComparesGradesAndNotSeverities(t *testing.T) {
	// No budget fails every time, and is a warning. One that is too loose fails less easily, and is an error.
	none, loose := files{"a.yaml": deployment("web", 3)}, files{"a.yaml": deployment("web", 3) + budget("web", "maxUnavailable: 3")}
	r := reportOf(t, report.Passed)(gate(t, none, loose, run.VerifyOptions{}))
	for _, c := range r.Changes {
		if c.IsWorse {
			t.Errorf("%s got worse, from %s to %s", c.After.Check, c.Before.Grade, c.After.Grade)
		}
	}
}

func TestAnUnknownVerdictThatTurnsOutToFailIsNeitherWorseNorBetter(t *testing.T) {
	unknown, failing := files{"a.yaml": blocked("web")}, files{"a.yaml": blocked("web")}
	unknown["a.yaml"] = strings.Replace(unknown["a.yaml"], "replicas: 3", "replicas: ${N}", 1)
	expect(t, "the changes", drainChanges(reportOf(t, report.Passed)(gate(t, unknown, failing, run.VerifyOptions{}))), nil)
	expect(t, "the changes of the reverse", drainChanges(reportOf(t, report.Failed)(gate(t, failing, unknown, run.VerifyOptions{}))),
		[]string{"worse Deployment/default/web"})
}

func TestTheGatePassesRecreateOnlyWhereItEndsAStallOnAClaim(t *testing.T) {
	onClaim := func(accessMode, strategy string) files {
		db := strings.Replace(deployment("db", 1), "replicas: 1", "replicas: 1\n  strategy: {type: "+strategy+"}", 1)
		return files{"a.yaml": db + `      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [` + accessMode + `], resources: {requests: {storage: 1Gi}}}
`}
	}
	for _, c := range []struct {
		accessMode, then, now string
		wantWorse             []verify.Check
		wantCode              report.ExitCode
	}{
		{"ReadWriteOnce", "RollingUpdate", "Recreate", nil, report.Passed},
		{"ReadWriteOncePod", "RollingUpdate", "Recreate", nil, report.Passed},
		{"ReadWriteOnce", "Recreate", "RollingUpdate", []verify.Check{verify.RollsOut}, report.Failed},
		{"ReadWriteMany", "RollingUpdate", "Recreate", []verify.Check{verify.SurvivesRollout}, report.Failed},
	} {
		t.Run(c.accessMode+" to "+c.now, func(t *testing.T) {
			then, now := onClaim(c.accessMode, c.then), onClaim(c.accessMode, c.now)
			var worse []verify.Check
			for _, change := range reportOf(t, c.wantCode)(gate(t, then, now, run.VerifyOptions{})).Changes {
				if change.IsWorse {
					worse = append(worse, change.After.Check)
				}
			}
			expect(t, "the checks that got worse", worse, c.wantWorse)
		})
	}
}

func TestRecreateOnAClaimThatTheInputLacksIsLeftToTheReviewer(t *testing.T) {
	onClaim := func(strategy string) files {
		db := strings.Replace(deployment("db", 1), "  selector:", "  strategy: {type: "+strategy+"}\n  selector:", 1)
		return files{"a.yaml": db + "      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]\n"}
	}
	r := reportOf(t, report.Passed)(gate(t, onClaim("RollingUpdate"), onClaim("Recreate"), run.VerifyOptions{}))
	if len(r.Accepted) != 1 || !strings.Contains(r.Accepted[0].Message, "only if its claim is ReadWriteOnce") {
		t.Errorf("the reviewer is shown %+v, want the change of the strategy", r.Accepted)
	}
	reportOf(t, report.Failed)(gate(t, onClaim("Recreate"), onClaim("RollingUpdate"), run.VerifyOptions{}))
}

func TestAnEditToAnOperatorsResourceIsToldInItsOwnWords(t *testing.T) {
	const cluster = "apiVersion: postgresql.cnpg.io/v1\nkind: Cluster\nmetadata: {name: db}\nspec:\n  storage: {size: 1Gi}\n  instances: "
	r := reportOf(t, report.Failed)(gate(t, files{"a.yaml": cluster + "3"}, files{"a.yaml": cluster + "1"}, run.VerifyOptions{}))
	expect(t, "the first edit", r.Changes[0].Differences[0],
		report.Difference{Object: "Cluster/db", Path: "spec.instances", Before: "3", After: "1", File: "a.yaml", Line: 6})
}

func TestFailOnNeverLetsAWorseVerdictPass(t *testing.T) {
	then, now := files{"a.yaml": deployment("web", 3)}, files{"a.yaml": blocked("web")}
	r := reportOf(t, report.Passed)(gate(t, then, now, run.VerifyOptions{Filter: run.Filter{FailOn: config.FailOnNever}}))
	expect(t, "the reported checks", r.Workloads[0].Reported[:1], []verify.Check{verify.Drains})

	then[projectFile] = "version: 1\nworkloads: [{paths: [a.yaml], failOn: never}]\n"
	now[projectFile] = then[projectFile]
	reportOf(t, report.Passed)(gate(t, then, now, run.VerifyOptions{}))
	// A flag wins over the file.
	reportOf(t, report.Failed)(gate(t, then, now, run.VerifyOptions{Filter: run.Filter{FailOn: config.FailOnError}}))
}

func TestTheBaseIsHeldToTheSameDemands(t *testing.T) {
	both := files{
		"a.yaml":           deployment("web", 3) + budget("web", "maxUnavailable: 1"),
		".topospread.yaml": "version: 1\nworkloads: [{paths: [a.yaml], minAvailable: 3}]\n",
	}
	r := reportOf(t, report.Passed)(gate(t, both, both, run.VerifyOptions{}))
	expect(t, "the number of changes", len(r.Changes), 0)
}

func TestTheGateReportsOnlyTheFaultsThatAreNew(t *testing.T) {
	invalid := func(name string) string { return deployment(name, -1) }
	then := files{"a.yaml": deployment("web", 3) + invalid("old")}
	now := files{"a.yaml": deployment("web", 3) + invalid("old") + invalid("new")}
	r := reportOf(t, report.Failed)(gate(t, then, now, run.VerifyOptions{}))
	expect(t, "the faults", objectsWith("invalid", r), []string{"Deployment/default/new"})

	// Two files may have the same fault.
	then, now = files{"a.yaml": deployment("web", 3), "b.yaml": brokenManifest}, files{"c.yaml": brokenManifest}
	maps.Copy(now, then)
	r = reportOf(t, report.Failed)(gate(t, then, now, run.VerifyOptions{}))
	expect(t, "the file with the new fault", []string{r.Findings[0].File, fmt.Sprint(len(r.Findings))}, []string{"c.yaml", "1"})

	empty := files{"settings.yaml": configMap}
	reportOf(t, report.Failed)(gate(t, empty, empty, run.VerifyOptions{})) // nothing was checked
}

func TestAChangeNamesOnlyTheFieldsThatBearOnPlacement(t *testing.T) {
	secrets := strings.NewReplacer(
		"{labels:", "{annotations: {token: Zebra}, labels:",
		`image: "example.com/web:1"}]`, "image: example.com/web:2}, {name: side, image: x, env: [{name: TOKEN, value: Zebra}]}]",
	)
	then := files{"web.yaml": deployment("web", 3), "budget.yaml": budget("web", "maxUnavailable: 1")}
	now := files{"web.yaml": secrets.Replace(deployment("web", 1))}
	r := reportOf(t, report.Failed)(gate(t, then, now, run.VerifyOptions{}))
	var got []string
	for _, d := range r.Changes[0].Differences {
		got = append(got, fmt.Sprintf("%s:%d %s %s", d.File, d.Line, d.Object, d.Path))
		if strings.Contains(d.After, "Zebra") {
			t.Errorf("%s shows a secret: %s", d.Path, d.After)
		}
	}
	expect(t, "the differences", got, []string{
		"web.yaml:6 Deployment/web spec.replicas",
		"web.yaml:11 Deployment/web spec.template.spec.containers",
		"budget.yaml:0 PodDisruptionBudget/web ",
	})
}

func TestTheGateRefusesWhatItCannotCompare(t *testing.T) {
	inFolder(t, files{"a.yaml": deployment("web", 1)})
	for want, o := range map[string]run.VerifyOptions{
		"compares files":     {Input: paths("-")},
		"exclude each other": {Input: paths("."), Filter: run.Filter{WriteBaseline: "known.yaml"}},
		"--base: ":           {Input: paths(".")},
	} {
		_, err := run.Gate(t.Context(), newReader(), run.GateOptions{VerifyOptions: o, Base: "nowhere"})
		expectError(t, err, want)
	}
}
