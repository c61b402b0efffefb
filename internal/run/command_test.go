package run_test

import (
	"fmt"
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/edit"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/run"
	"github.com/topospread/topospread/spread/verify"
)

func renderWith(t *testing.T, command string) run.Input {
	t.Helper()
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the commands here are for sh")
	}
	return run.Input{RenderWith: command}
}

// printedByHelm puts the comment that names a template above a manifest.
func printedByHelm(source, manifest string) string {
	return strings.Replace(manifest, "---\n", "---\n# Source: "+source+"\n", 1)
}

func TestTheOutputOfACommandIsJudgedAndPointsToItsTemplates(t *testing.T) {
	inFolder(t, files{
		"out": printedByHelm("shop/charts/app/templates/web.yaml", deployment("web", 1)) +
			printedByHelm("remote/templates/db.yaml", deployment("db", 1)) +
			printedByHelm("twice/templates/a.yaml", deployment("cart", 1)),
		"lib/app/Chart.yaml":         "name: app",
		"lib/app/templates/web.yaml": "{{/* a comment */}}\n\n\n" + deployment("web", 1),
		"a/Chart.yaml":               "name: twice", "a/templates/a.yaml": "a",
		"b/Chart.yaml": "name: twice", "b/templates/a.yaml": "b",
		"other.yaml": deployment("other", 1),
	})
	r := reportOf(t, report.Passed)(run.Verify(t.Context(), newReader(), run.VerifyOptions{Input: renderWith(t, "cat out")}))
	var places []string
	for _, w := range r.Workloads {
		places = append(places, strings.TrimSpace(fmt.Sprint(w.At.File, ":", w.At.Line, " ", w.At.Origin)))
	}
	expect(t, "the places", places, []string{
		"lib/app/templates/web.yaml:13", "<render-with>:23 remote/templates/db.yaml", "<render-with>:35 twice/templates/a.yaml",
	})

	in := renderWith(t, "cat out")
	in.Paths = []string{"other.yaml"}
	r = reportOf(t, report.Passed)(run.Verify(t.Context(), newReader(), run.VerifyOptions{Input: in}))
	expect(t, "the number of workloads, with those of a file", len(r.Workloads), 4)
}

func TestWhatHelmPrintsWithoutANamespaceIsInThatOfItsRelease(t *testing.T) {
	const budget = "---\napiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: web}\n" +
		"spec: {maxUnavailable: 0, selector: {matchLabels: {app: web}}}\n"
	printed := func(chart, manifest, metadata string) string {
		manifest = strings.Replace(manifest, "{name: web}", "{name: web, "+metadata+"}", 1)
		return printedByHelm(chart+"/templates/a.yaml", manifest)
	}
	web := deployment("web", 3)
	otherIn := func(namespace string) string {
		return strings.Replace(deployment("db", 3), "{name: db}", "{name: db, namespace: "+namespace+"}", 1)
	}
	for name, c := range map[string]struct {
		output      string
		wantBlocked []string
	}{
		"the budget lacks it":   {printed("a", budget, "") + printed("a", web, "namespace: shop"), []string{"shop"}},
		"the workload lacks it": {printed("a", budget, "namespace: shop") + printed("a", web, ""), []string{"shop"}},
		"another chart":         {printed("b", budget, "") + printed("a", web, "namespace: shop"), nil},
		"no chart":              {budget + printed("a", web, "namespace: shop"), nil},
		"only another workload has it": {
			printed("a", budget, "") + printed("a", web, "") + printed("a", otherIn("shop"), ""), []string{"shop"},
		},
		"another workload is in kube-system": {
			printed("a", budget, "") + printed("a", web, "") + printed("a", otherIn("kube-system"), ""), []string{"default"},
		},
		"two releases": {
			printed("a", web, "namespace: one, labels: {release: x}") + printed("a", budget, "labels: {release: z}") +
				printed("a", web, "namespace: two, labels: {release: z}"),
			[]string{"two"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, files{"out.yaml": c.output})
			r, err := run.Verify(t.Context(), newReader(), run.VerifyOptions{Input: run.Input{Paths: []string{"out.yaml"}}})
			if err != nil {
				t.Fatal(err)
			}
			var blocked []string
			for _, w := range r.Workloads {
				if drains, _ := w.Outcome(verify.Drains); drains.Verdict == verify.Fails {
					blocked = append(blocked, w.Namespace)
				}
			}
			expect(t, "the namespaces in which the budget blocks a drain", blocked, c.wantBlocked)
		})
	}
}

func TestACommandThatGivesNoManifestsIsAnError(t *testing.T) {
	inFolder(t, files{"out": deployment("web", 1)})
	for command, want := range map[string]string{
		"cat out; echo cannot reach https://me:Zebra@example.com >&2; exit 3": "cannot reach https://",
		"true": "printed nothing",
	} {
		_, err := run.Verify(t.Context(), newReader(), run.VerifyOptions{Input: renderWith(t, command)})
		expectError(t, err, want)
		if strings.Contains(err.Error(), "Zebra") {
			t.Errorf("the error has a password: %v", err)
		}
	}
}

func TestSuggestWritesNothingForTheOutputOfACommand(t *testing.T) {
	template := deployment("web", 3)
	inFolder(t, files{"out": printedByHelm("app/templates/web.yaml", template), "Chart.yaml": "name: app", "templates/web.yaml": template})
	o := run.SuggestOptions{Input: renderWith(t, "cat out"), To: edit.Destination{Write: true, Out: io.Discard}}
	o.Input.Facts = onThreeZones.Facts
	r, err := run.Suggest(t.Context(), newReader(), o)
	if err == nil && r.ExitCode == report.Passed && len(r.Edit.LeftToUser) == 0 {
		t.Errorf("suggest -w passes, and says only: %+v", r.Edit)
	}
	expect(t, "the template", read(t, "templates/web.yaml"), template)
}

func TestTheGateRunsTheCommandInBothRevisions(t *testing.T) {
	o := run.VerifyOptions{Input: renderWith(t, "cat out")}
	r := reportOf(t, report.Failed)(gate(t, files{"out": deployment("web", 3)}, files{"out": blocked("web")}, o))
	expect(t, "the changes", drainChanges(r), []string{"worse Deployment/default/web"})

	_, err := gate(t, files{}, files{"out": deployment("web", 1)}, o)
	expectError(t, err, "in the base, --render-with: the command failed")
}

func TestTheFilesOfOtherToolsComeWithTheCommandThatRendersThem(t *testing.T) {
	inFolder(t, files{
		"web.yaml":                     deployment("web", 3),
		"helmfile.yaml.gotmpl":         "{{ readFile \"a\" }}",
		"helmfile.d/db.yaml":           "bases: [a.yaml]",
		"my clusters/prod.yaml":        "releases:\r\n  - name: web\r\n    chart: stable/web\r\n",
		"notes.yaml":                   "releases:\n  - version: 1.2\n",
		"environments/eu/main.jsonnet": "{}", "environments/eu/spec.json": "{}",
		"lib/main.jsonnet": "{}",
		"app/cdk8s.yaml":   "language: typescript",
		"bundle.cue":       "bundle: {\n\tapiVersion: \"v1alpha1\"\n\tinstances: {}\n}\n",
		"redis/timoni.cue": "package main\n",
	})
	remedies := func(in run.Input) (all []string) {
		in.Paths = []string{"."}
		r := reportOf(t, report.Passed)(run.Verify(t.Context(), newReader(), run.VerifyOptions{Input: in}))
		for _, group := range r.Account.NotJudged {
			for _, item := range group.Items {
				if group.Cause == "program" {
					all = append(all, strings.TrimPrefix(item.Remedy, "give --render-with "))
				}
			}
		}
		return all
	}
	expect(t, "the commands", remedies(run.Input{}), []string{
		`'cd app && cdk8s synth --stdout'`,
		`'timoni bundle build --file bundle.cue'`,
		`'tk show --dangerous-allow-redirect environments/eu'`,
		`'helmfile --file helmfile.d/db.yaml template'`,
		`'helmfile --file helmfile.yaml.gotmpl template'`,
		`'helmfile --file '\''my clusters/prod.yaml'\'' template'`,
		`'timoni build app redis'`,
	})
	expect(t, "the commands once one is given", remedies(renderWith(t, "echo '# nothing'")), nil)
}
