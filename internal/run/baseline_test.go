package run_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/run"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

func TestWhatABaselineCovers(t *testing.T) {
	const rest = "rule: drains, path: spec.template.spec.topologySpreadConstraints"
	both := []string{"dev Deployment/default/web", "prod Deployment/default/web"}
	for _, c := range []struct {
		name, entry string
		wantNew     []string
	}{
		{"the finding in its scope", "build: prod, file: prod/web.yaml, object: Deployment/web, severity: error", both[:1]},
		{"not in another scope", "build: dev, file: prod/web.yaml, object: Deployment/web, severity: error", both},
		{"any scope and severity, if it names none", "file: prod/web.yaml, object: Deployment/web", both[:1]},
		{"the default namespace, spelt out", "file: prod/web.yaml, object: Deployment/default/web", both[:1]},
		{"no other namespace", "file: prod/web.yaml, object: Deployment/shop/web", both},
		{"no other kind", "file: prod/web.yaml, object: StatefulSet/web", both},
		{"not a warning that has become an error", "file: prod/web.yaml, object: Deployment/web, severity: warning", both},
		{"a name with a hidden part", "file: prod/web.yaml, object: Deployment/(secret)eb", both[:1]},
		{"no other name with a hidden part", "file: prod/web.yaml, object: Deployment/(secret)-api", both},
	} {
		t.Run(c.name, func(t *testing.T) {
			inFolder(t, files{
				"dev/web.yaml": blocked("web"), "prod/web.yaml": blocked("web"),
				"known.yaml": "version: 2\nfindings: [{" + c.entry + ", " + rest + "}]\n",
			})
			r := verifyWith(t, report.Failed, run.Filter{Baseline: "known.yaml"}, ".")
			expect(t, "the new findings", objectsWith("drains", r), c.wantNew)
			expect(t, "whether prod's drain is reported", slices.Contains(r.Workloads[1].Reported, verify.Drains), len(c.wantNew) == 2)
		})
	}
}

func TestABaselineCountsAlikeFindings(t *testing.T) {
	list := "topologySpreadConstraints:\n"
	entry := "- {maxSkew: 0, topologyKey: %s, whenUnsatisfiable: DoNotSchedule}\n"
	inFolder(t, files{"values.yaml": list + fmt.Sprintf(entry, "zone")})
	lintWith(t, report.Passed, run.LintOptions{Filter: run.Filter{WriteBaseline: "known.yaml"}})
	write(t, files{"values.yaml": list + fmt.Sprintf(entry, "zone") + fmt.Sprintf(entry, "rack")})
	r := lintWith(t, report.Failed, run.LintOptions{Filter: run.Filter{Baseline: "known.yaml"}})
	var lines []int
	for _, f := range r.Findings {
		if f.Severity == diag.Error {
			lines = append(lines, f.Line)
		}
	}
	expect(t, "the lines of the new errors", lines, []int{3})
}

func TestTheProjectsBaselineCanBeIgnored(t *testing.T) {
	inFolder(t, files{"web.yaml": blocked("web"), ".topospread.yaml": "version: 1\nbaseline: known.yaml\n"})
	verifyWith(t, report.Passed, run.Filter{WriteBaseline: "known.yaml"}, ".")
	r := verifyWith(t, report.Passed, run.Filter{}, ".")
	if len(r.Remarks) != 1 || !strings.HasSuffix(r.Remarks[0], "left out, being in the baseline known.yaml") {
		t.Errorf("the remarks are %q, want one that names the baseline", r.Remarks)
	}
	verifyWith(t, report.Failed, run.Filter{NoBaseline: true}, ".")
}

func TestWritingABaselineKeepsWhatTheRunCouldNotHaveFound(t *testing.T) {
	inFolder(t, files{"a/web.yaml": deployment("web", 3), "b/db.yaml": deployment("db", 3), "known.yaml": `version: 2
findings:
- {file: a/web.yaml, object: Deployment/cured, rule: drains}
- {file: gone.yaml, object: Deployment/deleted, rule: drains}
- {file: a/web.yaml, object: Deployment/of-lint, rule: selector-empty}
- {file: b/db.yaml, object: Deployment/in-another-folder, rule: drains}
- {file: <stdin>, object: Deployment/piped, rule: drains}
`})
	verifyWith(t, report.Passed, run.Filter{WriteBaseline: "known.yaml"}, "a")
	var kept []string
	for _, match := range regexp.MustCompile(`object: Deployment/(.*)`).FindAllStringSubmatch(read(t, "known.yaml"), -1) {
		kept = append(kept, match[1])
	}
	expect(t, "the objects in the baseline", slices.Compact(kept), []string{"piped", "of-lint", "web", "in-another-folder"})
}

func TestWritingABaselineForOneClusterKeepsTheOthers(t *testing.T) {
	inFolder(t, files{"web.yaml": blocked("web"), ".topospread.yaml": "version: 1\nclusters: [{name: eu, paths: [.]}, {name: us, paths: [.]}]"})
	for _, cluster := range []string{"eu", "us"} {
		o := run.VerifyOptions{Input: run.Input{Paths: []string{"."}, Cluster: cluster}, Filter: run.Filter{WriteBaseline: "known.yaml"}}
		reportOf(t, report.Passed)(run.Verify(t.Context(), newReader(), o))
	}
	verifyWith(t, report.Passed, run.Filter{Baseline: "known.yaml"}, ".")
}

func TestABaselineNeverHidesThatNothingWasChecked(t *testing.T) {
	inFolder(t, files{"settings.yaml": configMap})
	verifyWith(t, report.Failed, run.Filter{WriteBaseline: "known.yaml"}, "settings.yaml")
}

func TestABaselineWithAFaultIsNotOverwritten(t *testing.T) {
	const faulty = "version: 2\nfindings: [{file: web.yaml, rule: drains, severity: loud}]\n"
	inFolder(t, files{"web.yaml": blocked("web"), "known.yaml": faulty})
	_, err := run.Verify(t.Context(), newReader(), run.VerifyOptions{Input: paths("."), Filter: run.Filter{WriteBaseline: "known.yaml"}})
	expectError(t, err, "findings[0].severity")
	expect(t, "the baseline", read(t, "known.yaml"), faulty)
}
