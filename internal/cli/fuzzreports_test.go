package cli_test

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/operated"
)

// fewChecks keeps verify quick on any input. The checks that are left still give stories and cures.
const fewChecks = " --depth 0 --disable rolls-out,survives-rollout,survives-upgrade,survives-zone "

// outputOf runs a command that must accept its call, whatever the input.
func outputOf(t *testing.T, command string) string {
	t.Helper()
	r := run("", strings.Fields(command)...)
	if r.code > 1 || r.code == 1 && r.stdout+r.stderr == "" {
		t.Fatalf("%s: exit code %d: %s", command, r.code, r.stderr)
	}
	return r.stdout
}

// expectPlacedFindings fails the test unless an output is JSON, in which each finding has a message and names the file.
// A workload that is known only from its pods stands in no file, and has only its name.
func expectPlacedFindings(t *testing.T, output, file string) {
	t.Helper()
	var answer struct {
		Findings []struct{ Rule, File, Object, Message string }
	}
	if err := json.Unmarshal([]byte(output), &answer); err != nil {
		t.Fatalf("the output is not JSON: %v\n%s", err, output)
	}
	for _, f := range answer.Findings {
		isPlaced := f.File == file || f.File == "" && (f.Object != "" || f.Rule == "nothing-checked")
		if f.Message == "" || !isPlaced {
			t.Errorf("a finding lacks its message, or does not name %s: %+v", file, f)
		}
	}
}

func FuzzOperatorsResources(f *testing.F) {
	for _, kind := range []string{"Cluster", "Pooler", "Prometheus", "Alertmanager", "ThanosRuler", "Elasticsearch"} {
		f.Add(operated.Generate(kind, 1))
		f.Add(operated.Generate(kind, 2))
	}
	f.Add([]byte(fixture.Text(f, "../run/testdata/operators/on-shard.yaml")))
	f.Add([]byte(fixture.Text(f, "../run/testdata/operators/switchover.yaml")))
	f.Fuzz(func(t *testing.T, content []byte) {
		t.Chdir(filepath.Dir(tempFile(t, "db.yaml", content)))
		expectPlacedFindings(t, outputOf(t, "lint -o json db.yaml"), "db.yaml")
		expectPlacedFindings(t, outputOf(t, "verify -o json"+fewChecks+"db.yaml"), "db.yaml")
	})
}

// FuzzServicesInReports covers the readers of Services, routes and webhooks, and the reports that have markup.
func FuzzServicesInReports(f *testing.F) {
	const routes = `---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: in}, spec: {rules: [{http: {paths: [{backend: {service: {name: policy}}}]}}]}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: in}, spec: {rules: [{backendRefs: [{name: policy, namespace: policy}]}]}}
---
{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.a}, spec: {service: {name: policy, namespace: policy}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: NAME, annotations: {topospread/depends-on: "policy/policy, -NAME"}},
 spec: {selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {nodeSelector: {pool: NAME},
 containers: [{name: NAME, args: ["--server=policy.policy.svc:443"]}]}}}}
`
	webhook := fixture.Text(f, "../../spread/verify/testdata/services/webhook.yaml")
	addScriptFiles(f, `\.yaml$`, "testdata/services.txtar")
	for _, name := range []string{"web", usersTag + ">", "a```" + usersTag + ">|`"} {
		f.Add([]byte(webhook + strings.ReplaceAll(routes, "NAME", name)))
	}
	f.Add([]byte(strings.ReplaceAll(webhook, "name: policy", "name: "+usersTag+">")))
	f.Fuzz(func(t *testing.T, content []byte) {
		t.Chdir(filepath.Dir(tempFile(t, "shop.yaml", content)))
		page := outputOf(t, "verify -o html"+fewChecks+"shop.yaml")
		if strings.Contains(page, usersTag) || strings.Contains(page, "ZgotmplZ") || !utf8.ValidString(page) {
			t.Errorf("the page has a user's text as markup, or a value that its template refused:\n%s", page)
		}
		comment := outputOf(t, "verify -o markdown"+fewChecks+"shop.yaml")
		prose, isClosed := withoutCode(comment)
		if !isClosed || strings.Contains(prose, usersTag) || len(comment) > report.MaxComment {
			t.Errorf("the comment has a user's text as markup, leaves code open, or is too long:\n%s", comment)
		}
	})
}

// usersTag begins an element that no report has of its own.
const usersTag = "<x-y"

var backticks = regexp.MustCompile("`+")

// withoutCode removes the spans and blocks of code from Markdown. Each ends with as many backticks as it began with.
func withoutCode(markdown string) (prose string, isClosed bool) {
	var opening string
	var proseStart int
	for _, at := range backticks.FindAllStringIndex(markdown, -1) {
		switch fence := markdown[at[0]:at[1]]; opening {
		case "":
			opening, prose = fence, prose+markdown[proseStart:at[0]]
		case fence:
			opening, proseStart = "", at[1]
		}
	}
	return prose + markdown[proseStart:], opening == ""
}
