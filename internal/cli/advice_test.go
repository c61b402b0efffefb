package cli_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

func verdictsOf(t *testing.T, args []string) verify.Result {
	t.Helper()
	out := run("", append([]string{"verify", "-o", "json", "--fail-on", "never"}, args...)...).ok(t)
	return fixture.Decode[verify.Result](t, []byte(out))
}

// expectNoHarm runs a command that edits the file at path, and reports whether it changed anything.
func expectNoHarm(t *testing.T, command []string, path string, flags ...string) (isChanged bool) {
	t.Helper()
	args := append([]string{path}, flags...)
	original := read(t, path)
	defer func() { fixture.Must(0, os.WriteFile(path, []byte(original), 0o600))(t) }()
	wasValid := !hasRule(lintFindings(t, "", args...), "invalid")
	before := verdictsOf(t, args)
	run("", slices.Concat(command, args)...)
	edited := read(t, path)
	if edited == original {
		return false
	}
	run("", slices.Concat(command, args)...)
	if read(t, path) != edited {
		t.Errorf("a second %v changes:\n%s", command, cmp.Diff(edited, read(t, path)))
	}
	if !wasValid {
		return true
	}
	if hasRule(lintFindings(t, "", args...), "invalid") || strings.Count(edited, "#") < strings.Count(original, "#") {
		t.Errorf("%v spoils:\n%s", command, cmp.Diff(original, edited))
		return true
	}
	if harm := harmBetween(before, verdictsOf(t, args)); harm != "" {
		t.Errorf("%v takes %s:\n%s\n%s", command, harm, original, edited)
	}
	return true
}

// harmBetween names the first verdict that has become worse, if any has.
func harmBetween(before, after verify.Result) string {
	order := []verify.Verdict{verify.Unknown, verify.Fails, verify.Likely, verify.Guaranteed}
	for i, w := range after.Workloads {
		for j, o := range w.Checks {
			earlier := before.Workloads[i].Checks[j]
			isNewError := o.Severity == diag.Error && earlier.Severity != diag.Error && earlier.Verdict != verify.Unknown
			if isNewError || slices.Index(order, o.Verdict) < slices.Index(order, earlier.Verdict) {
				return fmt.Sprint(o.Check, " from ", earlier.Verdict, " to ", o.Verdict)
			}
		}
	}
	return ""
}

func TestAdviceDoesNoHarm(t *testing.T) {
	t.Parallel()
	for _, command := range [][]string{{"lint", "--fix"}, {"lint", "--fix", "--notes"}, {"suggest", "-w", "--assume-zones", "--budgets"}} {
		t.Run(strings.Join(command, " "), func(t *testing.T) {
			t.Parallel()
			changed := 0
			seeds := fixture.Seeds(24, 120)
			for seed := range seeds {
				if expectNoHarm(t, command, tempFile(t, "web.yaml", fixture.Manifest(seed))) {
					changed++
				}
			}
			if changed < seeds/4 {
				t.Errorf("only %d generated workloads were changed", changed)
			}
			for _, folder := range somePitfalls(t) {
				expectNoHarm(t, command, filepath.Join(folder, "workload.yaml"), clusterOf(folder)...)
			}
		})
	}
}

func TestOneRunWritesTheConstraintsThatCureOnlyBesideTheNewBudget(t *testing.T) {
	t.Parallel()
	text := fixture.Workload("StatefulSet", "web", "replicas: 3, volumeClaimTemplates: [{metadata: {name: own}}]",
		fixture.Spread("web", "kubernetes.io/hostname", "DoNotSchedule", "")) +
		"\n---\n{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, " +
		"spec: {scaleTargetRef: {kind: StatefulSet, name: web}, minReplicas: 2, maxReplicas: 4}}\n"
	path := tempFile(t, "web.yaml", []byte(text))
	_, answer, _ := strings.Cut(run("", "verify", path).stdout, "only beside a new PodDisruptionBudget")
	if _, command, _ := strings.Cut(answer, "To write it: "); !strings.HasPrefix(command, "topospread suggest -w --budgets") {
		t.Errorf("verify does not offer the constraints together with the budget:\n%s", run("", "verify", path).stdout)
	}
	run("", "suggest", "-w", "--budgets", path)
	if o, _ := verdictsOf(t, []string{path}).Workloads[0].Outcome(verify.SurvivesZone); o.Verdict == verify.Fails {
		t.Errorf("survives-zone still fails after one run:\n%s", read(t, path))
	}
}

// randomCluster returns the flags for one that need not be among those that advice is held to.
func randomCluster(t *testing.T, random *rand.Rand) []string {
	var nodes strings.Builder
	zones := random.IntN(5)
	for i := range 1 + random.IntN(8) {
		zone := ""
		if zones > 0 {
			zone = fmt.Sprint(", topology.kubernetes.io/zone: z", random.IntN(zones))
		}
		const node = "---\n{apiVersion: v1, kind: Node, metadata: {name: n%d, labels: {kubernetes.io/hostname: n%[1]d%s}}, " +
			"status: {allocatable: {cpu: 32, memory: 128Gi, pods: %d}}}\n"
		fmt.Fprintf(&nodes, node, i, zone, []int{110, 110, 110, 2}[random.IntN(4)])
	}
	return []string{"--nodes", tempFile(t, "nodes.yaml", []byte(nodes.String())), fmt.Sprint("--autoscaled=", random.IntN(5) == 0)}
}

// withoutACluster returns manifests with mistakes, of which none says anything of the nodes.
func withoutACluster(t *testing.T) (texts []string) {
	for seed := range fixture.Seeds(24, 120) {
		texts = append(texts, string(fixture.Manifest(seed)))
	}
	for _, folder := range somePitfalls(t) {
		if text := read(t, filepath.Join(folder, "workload.yaml")); !strings.Contains(text, "NodePool") { // that is a cluster
			texts = append(texts, text)
		}
	}
	return texts
}

func TestWhatIsWrittenWithoutAClusterDoesNoHarmOnOthers(t *testing.T) {
	t.Parallel()
	changed := 0
	for seed, text := range withoutACluster(t) {
		before, path := tempFile(t, "before.yaml", []byte(text)), tempFile(t, "after.yaml", []byte(text))
		run("", "suggest", "-w", path)
		after := read(t, path)
		if after == text || hasRule(lintFindings(t, "", before), "invalid") {
			continue
		}
		changed++
		run("", "suggest", "-w", path)
		if read(t, path) != after {
			t.Errorf("a second run changes:\n%s", cmp.Diff(after, read(t, path)))
		}
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		for range 3 {
			cluster := randomCluster(t, random)
			if harm := harmBetween(verdictsOf(t, append(cluster, before)), verdictsOf(t, append(cluster, path))); harm != "" {
				t.Errorf("%d: %s, %s on\n%s\n%s", seed, harm, cluster[2], read(t, cluster[1]), cmp.Diff(text, after))
			}
		}
	}
	if changed < fixture.Seeds(2, 5) {
		t.Errorf("only %d manifests were changed, so too little was compared", changed)
	}
}

// Whether the repair of a note does harm depends on the cluster.
func TestWithoutAClusterNoNoteIsRepaired(t *testing.T) {
	t.Parallel()
	for _, text := range withoutACluster(t) {
		path := tempFile(t, "web.yaml", []byte(text))
		run("", "lint", "--fix", path)
		repaired := read(t, path)
		run("", "lint", "--fix", "--notes", path)
		if diff := cmp.Diff(repaired, read(t, path)); diff != "" {
			t.Errorf("--notes changes:\n%s", diff)
		}
	}
}

func pitfallFolders(t *testing.T) (folders []string) {
	for _, path := range fixture.Must(filepath.Glob(filepath.Join(fixture.Pitfalls(t), "*", "workload.yaml")))(t) {
		folders = append(folders, filepath.Dir(path))
	}
	return folders
}

// somePitfalls returns all of them before a release.
func somePitfalls(t *testing.T) []string {
	all := pitfallFolders(t)
	return all[:fixture.Seeds(16, len(all))]
}

// clusterOf returns the flags for a pitfall's cluster, as it was observed.
func clusterOf(folder string) []string {
	flags := []string{"--kube-version", "1.34", "--defaults", filepath.Join(folder, "..", "scheduler-config.yaml")}
	for flag, name := range map[string]string{"--nodes": "nodes.yaml", "--defaults": "scheduler-config.yaml"} {
		if _, err := os.Stat(filepath.Join(folder, name)); err == nil {
			flags = append(flags, flag, filepath.Join(folder, name))
		}
	}
	return flags
}

func suggestionsFor(t *testing.T, args ...string) []verify.Suggestion {
	t.Helper()
	out := run("", append([]string{"suggest", "-o", "json"}, args...)...).ok(t)
	return fixture.Decode[struct{ Workloads []verify.Suggestion }](t, []byte(out)).Workloads
}

func TestSuggestCuresThePitfalls(t *testing.T) {
	t.Parallel()
	// What constraints cannot cure has the words of its advice, or of the reason why nothing is suggested.
	uncured := map[string]string{
		"anti-affinity-blocks-rollout": "maxSurge: 0",
		"immediate-volume-binding":     "WaitForFirstConsumer",
		"other-pool-not-counted":       "nodeAffinityPolicy: Ignore",
		"other-scheduler-ignores":      "remove schedulerName",
		"single-domain-no-spread":      "add a DoNotSchedule constraint on kubernetes.io/hostname", // which costs recovers
	}
	folder := fixture.Pitfalls(t)
	for name, check := range harmOfPitfalls {
		args := append(clusterOf(filepath.Join(folder, name)), filepath.Join(folder, name, "workload.yaml"))
		s := suggestionsFor(t, args...)[0]
		o, _ := verify.Workload{Checks: s.After}.Outcome(check)
		remarks := []string{s.Obstacle, s.TradeOff}
		for _, advice := range s.Advice {
			if slices.Contains(advice.Cures, check) {
				remarks = append(remarks, advice.Change)
			}
		}
		said := strings.Join(remarks, "")
		isCured := s.Changed && (o.Verdict == verify.Likely || o.Verdict == verify.Guaranteed)
		if words, isUncured := uncured[name]; isCured == isUncured || !strings.Contains(said, words) {
			t.Errorf("%s: %s is %s after %q, with %q", name, check, o.Verdict, s.Changes, said)
		}
	}
}

func TestPublicChartsGetAGuaranteeOrTheReason(t *testing.T) {
	t.Parallel()
	guaranteed := 0
	for _, s := range suggestionsFor(t, "--assume-zones", fixture.External(t, "charts")) {
		before, applies := verify.Workload{Checks: s.Before}.Outcome(verify.SurvivesZone)
		after, _ := verify.Workload{Checks: s.After}.Outcome(verify.SurvivesZone)
		switch {
		case !applies, before.Verdict == verify.Guaranteed:
		case after.Verdict == verify.Guaranteed:
			guaranteed++
		case s.HeldBack == "unseen-volumes" && len(s.Alternatives) > 0: // the guarantee is shown, and not written
		case s.Obstacle == "" || len(s.Advice) == 0:
			t.Errorf("%s: %+v", s.Name, s)
		}
		if s.Changed {
			run(string(fixture.Must(s.Builder.Parameter())(t)), "vet", "-").ok(t)
		}
	}
	if guaranteed < 10 {
		t.Errorf("only %d workloads gained a guarantee", guaranteed)
	}
}
