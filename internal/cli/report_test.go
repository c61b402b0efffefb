package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

const budgeted = `---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, namespace: shop}, spec: {replicas: %d, selector: {matchLabels: {app: %[1]s}},
  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: main, image: web}]}}}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %[1]s, namespace: shop}, spec: {maxUnavailable: %[3]s, selector: {matchLabels: {app: %[1]s}}}}
`

func withThreeCauses(workloads int) string {
	var text strings.Builder
	for i := range workloads {
		fmt.Fprintf(&text, budgeted, fmt.Sprint("service-", i), []int{1, 3, 3}[i%3], []string{"1", "0", "100%"}[i%3])
	}
	return text.String()
}

func TestTheReportTellsEachCauseOnceAndCutsNoError(t *testing.T) {
	out := run(withThreeCauses(150), "verify", "--fail-on", "never").ok(t)
	if strings.Count(out, "\n") >= 60 || strings.Count(out, "Cure: ") != 2 || !strings.Contains(out, "service-0, service-3, service-6 and 47 more") {
		t.Errorf("%d lines:\n%s", strings.Count(out, "\n"), out)
	}
	verbose := run(withThreeCauses(150), "verify", "--fail-on", "never", "--verbose").ok(t)
	for i := range 150 {
		name := fmt.Sprint("service-", i)
		if i%3 > 0 && !strings.Contains(out, name+",") && !strings.Contains(out, name+"\n") {
			t.Errorf("the error of %s is cut off", name)
		}
		if !strings.Contains(verbose, name+": ") {
			t.Errorf("--verbose has no row for %s", name)
		}
	}
}

func TestALargeRepositoryFitsOnAScreenWithTheExposedServiceFirst(t *testing.T) {
	var text strings.Builder
	for i := range 150 {
		text.WriteString(fixture.Workload("Deployment", fmt.Sprint("tool-", i), "replicas: 1", ""))
	}
	for i := range 12 { // a constraint on nodes alone lets all the pods into one zone
		name := fmt.Sprint("api-", i)
		text.WriteString(fixture.Workload("Deployment", name, "replicas: 3", fixture.Spread(name, "kubernetes.io/hostname", "DoNotSchedule", "")))
		text.WriteString(fixture.BudgetOn(name, name, "maxUnavailable: 1"))
	}
	text.WriteString(fixture.Workload("Deployment", "storefront", "replicas: 3", "containers: [{name: main, readinessProbe: {}}]"))
	text.WriteString(fixture.Object("v1", "Service", "storefront", "spec: {type: LoadBalancer, selector: {app: storefront}}"))
	t.Chdir(filepath.Dir(tempFile(t, "all.yaml", []byte(text.String()))))

	result := run("", "verify", ".")
	lines := strings.Split(strings.TrimSpace(result.stdout+result.stderr), "\n")
	all := strings.Join(lines, "\n")
	if len(lines) > 45 || lines[2] != "warning: a node upgrade can take down storefront (public)" {
		t.Errorf("want at most 45 lines, and storefront first, got %d:\n%s", len(lines), all)
	}
	if strings.Count(all, "To write it:") != 2 || !strings.Contains(all, "One command cures up to 13 workloads") {
		t.Fatalf("want two changes, and one command for both:\n%s", all)
	}

	command := strings.Fields(strings.ReplaceAll(all[strings.LastIndex(all, "topospread suggest"):], "\\", ""))
	run("", command[1:]...).ok(t)
	if after := run("", "verify", ".").ok(t); !strings.HasPrefix(after, "Of 163 workloads, 13 are likely to stay up and 150 run one replica.") || strings.Contains(after, "Cure:") {
		t.Errorf("after %s:\n%s", command, after)
	}
}

func TestMarkdownFitsInAComment(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	for i := range 300 { // each has a cause of its own
		own := fmt.Sprintf(`spec: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.infrastructure.platform.example.com/a-long-name-for-the-power-domain-of-a-rack-%d, whenUnsatisfiable: DoNotSchedule}], containers`, i)
		text.WriteString(strings.Replace(fmt.Sprintf(budgeted, fmt.Sprint("web", i), 2, "1"), "spec: {containers", own, 1))
	}
	for _, command := range []string{"verify", "suggest"} {
		out := run(text.String()+withThreeCauses(3), command, "--fail-on", "never", "--verbose", "-o", "markdown").ok(t)
		isCut := strings.Contains(out, "did not fit here")
		if len(out) > report.MaxComment || command == "verify" && (!isCut || !strings.Contains(out, "### Error: a budget blocks drains")) {
			t.Errorf("%s gives %d bytes:\n%.2000s", command, len(out), out)
		}
	}
}

func TestSARIFKeepsTheMostSevereResults(t *testing.T) {
	t.Parallel()
	entry := "- {maxSkew: %d, topologyKey: key%d, whenUnsatisfiable: ScheduleAnyway}\n"
	var text strings.Builder
	for i := range report.MaxSARIFResults + 1 {
		fmt.Fprintf(&text, "---\ntopologySpreadConstraints:\n"+entry, min(report.MaxSARIFResults-i, 1), i)
	}
	type result struct{ Level string }
	out := run(text.String(), "lint", "--notes", "--fail-on", "never", "-o", "sarif").ok(t)
	results := fixture.Decode[struct{ Runs []struct{ Results []result } }](t, []byte(out)).Runs[0].Results
	if len(results) != report.MaxSARIFResults || results[0].Level != "error" {
		t.Errorf("got %d results, first %v", len(results), results[0])
	}
}

func TestALargeFileOfOtherDataIsPassedOver(t *testing.T) {
	dir := filepath.Dir(tempFile(t, "web.yaml", []byte(withThreeCauses(1))))
	data := "[" + strings.Repeat(`{"kind": "fruit", "name": "apple"},`, 500_000) + "{}]"
	fixture.Must(0, os.WriteFile(filepath.Join(dir, "data.json"), []byte(data), 0o600))(t)
	run("", "verify", dir).ok(t)
}
