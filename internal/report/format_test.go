package report_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

// styleAndScript matches the parts of a page that are the same for every report.
var styleAndScript = regexp.MustCompile(`(?s)<style>.*</svg>\n<header>|<script>.*</script>|sha256-[^"]*`)

// Each report is printed in every format of its command, so a new format is tested as soon as it is in the table.
func TestEveryFormat(t *testing.T) {
	for name, r := range map[string]*report.Report{
		"lint": lintReport(), "verify": verifyReport(), "gate": gateReport(), "suggest": suggestReport(), "simulate": simulateReport(),
	} {
		t.Run(name, func(t *testing.T) {
			var all txtar.Archive
			for _, format := range report.FormatNames(r.Command) {
				stdout, stderr := printed(t, r, format, false)
				stdout = styleAndScript.ReplaceAllString(stdout, "...")
				all.Files = append(all.Files, txtar.File{Name: format, Data: []byte(stdout)})
				if format == "text" {
					all.Files = append(all.Files, txtar.File{Name: "stderr of text", Data: []byte(stderr)})
				}
			}
			file, got := filepath.Join("testdata", name+".txtar"), txtar.Format(&all)
			if *update {
				if err := os.WriteFile(file, got, 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(string(want), string(got)); diff != "" {
				t.Errorf("%s, which -update rewrites (-want +got):\n%s", file, diff)
			}
		})
	}
}

func TestAFormatThatTheCommandLacksIsAnError(t *testing.T) {
	for _, format := range []string{"params", "nothing"} {
		if err := (report.Printer{}).Print(lintReport(), report.FormatNamed(format)); err == nil {
			t.Errorf("lint was printed as %s", format)
		}
	}
}

// expectText checks that a text has each of some parts, and lacks those that start with "!".
func expectText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		part, isUnwanted := strings.CutPrefix(part, "!")
		if has := strings.Contains(text, part); has && isUnwanted {
			t.Errorf("the text has %q:\n%s", part, text)
		} else if !has && !isUnwanted {
			t.Errorf("the text lacks %q:\n%s", part, text)
		}
	}
}

func TestOneCauseInAWorkloadIsOneAnnotation(t *testing.T) {
	r := &report.Report{Command: report.Verify}
	for _, name := range []string{"cart", "web"} {
		add(r, "", name, fails(verify.SurvivesNode, diag.Warning, "one-replica"), fails(verify.SurvivesZone, diag.Warning, "one-replica"))
	}
	stdout, _ := printed(t, r, "github", false)
	expectText(t, stdout, "survives-node::Deployment/cart", "survives-node::Deployment/web", "!survives-zone")
}

func TestAWorkloadThatBecomesUnknownIsOneAnnotation(t *testing.T) {
	r := &report.Report{Command: report.Verify, Base: "main"}
	w := add(r, "", "web")
	for _, check := range []verify.Check{verify.Drains, verify.Recovers} {
		after := verify.Outcome{Check: check, Verdict: verify.Unknown}
		r.Changes = append(r.Changes, report.Change{ID: w.ID, At: w.At, Before: holds(check), After: after, IsWorse: true})
	}
	stdout, _ := printed(t, r, "github", false)
	expectText(t, stdout, "drains got worse, from guaranteed to unknown", "!recovers")
}

func TestGitHubGetsTheWorstTenAnnotationsOfEachSeverity(t *testing.T) {
	r := &report.Report{Command: report.Verify}
	for i := range 11 {
		add(r, "", fmt.Sprint("blocked", i), fails(verify.Drains, diag.Error, "budget-blocks-drain"))
	}
	always := fails(verify.SurvivesRollout, diag.Error, "recreate")
	always.Grade = "fails-every-time"
	add(r, "", "worst", always)
	add(r, "", "single", fails(verify.SurvivesNode, diag.Warning, "one-replica"))
	stdout, stderr := printed(t, r, "github", false)
	if !strings.HasPrefix(stdout, "::error file=worst.yaml") || strings.Count(stdout, "::error") != 10 {
		t.Errorf("want ten errors, and first the one that fails every time, got:\n%s", stdout)
	}
	expectText(t, stdout, "::warning file=single.yaml", "!blocked9")
	expectText(t, stderr, "does not show these 2", "blocked9.yaml", "blocked10.yaml")

	r.Base, r.Findings = "main", nil
	for _, w := range r.Workloads[:12] {
		r.Changes = append(r.Changes, report.Change{ID: w.ID, At: w.At, Before: holds(verify.Drains), After: w.Checks[0], IsWorse: true})
	}
	if stdout, _ = printed(t, r, "github", false); !strings.HasPrefix(stdout, "::error file=worst.yaml") {
		t.Errorf("want the worst change first, got:\n%s", stdout)
	}
}

func TestNoVerdictHasChangedIsSaidOnlyIfNothingElseHappened(t *testing.T) {
	const allClear = "no verdict has changed"
	for name, c := range map[string]struct {
		change func(*report.Report)
		want   []string
	}{
		"nothing":  {func(*report.Report) {}, []string{allClear, "!web", "!1 workload"}},
		"accepted": {func(r *report.Report) { r.Accepted = []report.Accepted{{Message: "gone"}} }, []string{"!" + allClear, "1 change needs review"}},
		"an error": {func(r *report.Report) { r.Err = errors.New("no base") }, []string{"!" + allClear, "incomplete"}},
		"a fault":  {func(r *report.Report) { r.Findings = lintReport().Findings }, []string{"!" + allClear, "1 fault is new"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := &report.Report{Command: report.Verify, Base: "main", Account: account}
			add(r, "", "web", holds(verify.SurvivesZone))
			c.change(r)
			for _, format := range []string{"text", "markdown"} {
				stdout, _ := printed(t, r, format, false)
				expectText(t, stdout, c.want...)
			}
		})
	}
}

func TestAFindingThatClustersShareComesOnce(t *testing.T) {
	r := &report.Report{Command: report.Verify}
	for _, cluster := range []string{"eu", "us"} {
		loss := verify.ZoneLoss{Zone: "zone-a", LostPods: 1}
		r.Scopes = append(r.Scopes, report.ScopeResult{Scope: report.Scope{Cluster: cluster}, ZoneLosses: []verify.ZoneLoss{loss}})
		add(r, cluster, "web", fails(verify.Drains, diag.Error, "budget-blocks-drain"))
	}
	stdout, _ := printed(t, r, "github", false)
	if strings.Count(stdout, "\n") != 1 || !strings.HasSuffix(stdout, "(in cluster eu and us)\n") {
		t.Errorf("want one annotation that names both clusters, got:\n%s", stdout)
	}
	stdout, _ = printed(t, r, "text", false)
	expectText(t, stdout, "Deployment/web in cluster eu and Deployment/web in cluster us", "can hang on web\n", "!Losing")
	stdout, _ = printed(t, r, "text", true)
	expectText(t, stdout, "nodes of cluster eu:\n  Losing zone-a", "nodes of cluster us:\n  Losing zone-a")
}

func TestNotesAreShownOnRequestButASampleAlways(t *testing.T) {
	r := lintReport()
	r.Findings[0].Rule, r.Findings[0].Severity = verify.NotProved, diag.Note
	stdout, _ := printed(t, r, "github", false)
	expectText(t, stdout, "title=not-proved", "!title=placeholder")
	r.ShowsNotes = true
	stdout, _ = printed(t, r, "github", false)
	expectText(t, stdout, "title=placeholder")
}

func TestAnAcceptedFailureHasNoStoryButKeepsItsSeverityInJSON(t *testing.T) {
	r := &report.Report{Command: report.Verify}
	add(r, "", "web", fails(verify.Drains, diag.Error, "budget-blocks-drain"))
	r.Findings, r.Workloads[0].Reported = nil, nil
	stdout, _ := printed(t, r, "text", false)
	expectText(t, stdout, "accepted", "!FAILS", "!It is deployed")
	stdout, _ = printed(t, r, "json", false)
	expectText(t, stdout, `"severity": "error"`, `"findings": []`, `!"changes"`)
}

func TestManyWorkloadsAreSummedUpButNoErrorIsLeftOut(t *testing.T) {
	r := &report.Report{Command: report.Verify}
	for i := range 10 {
		add(r, "", fmt.Sprint("single", i), fails(verify.SurvivesZone, diag.Warning, "one-replica"))
		add(r, "", fmt.Sprint("blocked", i), fails(verify.Drains, diag.Error, "budget-blocks-drain"), holds(verify.SurvivesZone))
	}
	stdout, _ := printed(t, r, "text", false)
	expectText(t, stdout, "Of 20 workloads, 10 stay up and 10 run one replica.", "blocked9", "single2 and 7 more", "!single3")
	stdout, _ = printed(t, r, "text", true)
	expectText(t, stdout, "single9", "Deployment/blocked9: 1 pod must stay ready")

	var examples []string
	for _, id := range r.Examples() {
		examples = append(examples, id.Name)
	}
	if want := []string{"blocked0"}; !slices.Equal(examples, want) {
		t.Errorf("the examples are %q, want %q", examples, want)
	}
}

func TestTheAccountNamesOnlyWhatMayHidePodsUnlessVerbose(t *testing.T) {
	many := report.Account{NotJudged: slices.Clone(account.NotJudged)}
	many.NotJudged[0].Count, many.NotJudged[0].Items = 4, []report.Omission{{File: "a"}, {File: "b"}, {File: "c", Line: 2, Object: "Job/x"}, {File: "d"}}
	expectText(t, many.Text("read", false), "  c:2: Job/x\n  and 1 more", "!old.yaml")
	expectText(t, many.Text("read", true), "  d\n", "old.yaml")
}

func TestAnEditHasAnAnswerOnStdoutOnlyIfItWasWritten(t *testing.T) {
	for outcome, wantsAnswer := range map[report.EditOutcome]bool{report.Refused: false, report.Diffed: false, report.Written: true} {
		r := suggestReport()
		r.Edit = &report.Edit{Outcome: outcome, Summary: "the summary"}
		stdout, stderr := printed(t, r, "text", false)
		if (stdout != "") != wantsAnswer {
			t.Errorf("for the outcome %d, stdout is %q", outcome, stdout)
		}
		expectText(t, stderr, "the summary\n", "verified 2 workloads", "!Change:")
	}
}

func TestWhatADiffCannotShowGoesToStderr(t *testing.T) {
	r := suggestReport()
	r.Edit = &report.Edit{Outcome: report.Diffed}
	_, stderr := printed(t, r, "text", false)
	expectText(t, stderr, "Held back: a cure for 1 workload", "!Change:")
	r.Workloads[0].Suggestion.IsLeftToUser = true
	_, stderr = printed(t, r, "text", false)
	expectText(t, stderr, "Change: lower maxSkew")
}

func TestANameStaysTextInMarkdown(t *testing.T) {
	r := &report.Report{Command: report.Verify}
	add(r, "", "a`|@b", fails(verify.Drains, diag.Error, "budget-blocks-drain"))
	stdout, _ := printed(t, r, "markdown", false)
	expectText(t, stdout, "| `` Deployment/a`\\|@b `` |", "\n`` Deployment/a`|@b ``\n")
}

func TestExplain(t *testing.T) {
	var out strings.Builder
	stream, rules := report.NewStream(&out), lintReport().Rules
	if err := errors.Join(report.Explain(stream, rules, "invalid"), stream.Flush()); err != nil {
		t.Fatal(err)
	}
	expectText(t, out.String(), "invalid (error): Kubernetes refuses it\n  Repair it.\n")
	expectText(t, fmt.Sprint(report.Explain(stream, rules, "invalud")), "did you mean invalid?")
}

func TestPatchesNameTheirComponents(t *testing.T) {
	patches := []report.Patch{{JSON: []byte(`{"a":1}`)}, {Application: "shop", Component: "web", JSON: []byte(`{"a":2}`)}}
	for asJSON, want := range map[bool]string{
		false: "a: 1\n---\n# component web of shop\na: 2\n",
		true:  "patch 2: component web of shop{\n  \"a\": 1\n}\n{\n  \"a\": 2\n}\n",
	} {
		var out strings.Builder
		stream := report.NewStream(&out)
		if err := errors.Join(report.Patches(stream, patches, asJSON, func(line string) { out.WriteString(line) }), stream.Flush()); err != nil {
			t.Fatal(err)
		}
		if out.String() != want {
			t.Errorf("got %q, want %q", &out, want)
		}
	}
}
