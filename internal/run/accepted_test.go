package run_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/run"
)

const projectFile = ".topospread.yaml"

// with returns a copy of the files with some changed. An empty text deletes a file.
func (f files) with(changes files) files {
	changed := maps.Clone(f)
	maps.Copy(changed, changes)
	maps.DeleteFunc(changed, func(_, text string) bool { return text == "" })
	return changed
}

// withMetadata adds fields to the metadata of the first object.
func withMetadata(fields, manifest string) string {
	return strings.Replace(manifest, "\nmetadata: {", "\nmetadata: {"+fields+", ", 1)
}

// expectAccepted checks each entry's reason, file and name, and a part of its message.
func expectAccepted(t *testing.T, r *report.Report, want ...string) {
	t.Helper()
	var got []string
	for i, a := range r.Accepted {
		line := strings.TrimSpace(string(a.Reason)+" "+a.File+" "+a.ID.Name) + ": "
		if i < len(want) {
			if _, part, _ := strings.Cut(want[i], ": "); strings.Contains(a.Message, part) {
				a.Message = part
			}
		}
		got = append(got, line+a.Message)
	}
	expect(t, "what is accepted", got, want)
}

func TestAChangeCannotSwitchOffItsCheckInTheProjectFile(t *testing.T) {
	then := files{"web.yaml": deployment("web", 3) + budget("web", "maxUnavailable: 1"), "db.yaml": deployment("db", 3)}
	for _, line := range []string{
		"disable: [drains]", "exclude: [web.yaml]", "failOn: never", "clusters: [{paths: [web.yaml], zones: [1]}]",
		"workloads: [{paths: [web.yaml], failOn: never}]", "clusters: [{paths: [db.yaml], nodes: web.yaml}]",
	} {
		key, _, _ := strings.Cut(line, ":")
		now := then.with(files{"web.yaml": blocked("web"), projectFile: "version: 1\n" + line})
		for message, then := range map[string]files{
			"a new project file sets ":  then,
			"the project file changes ": then.with(files{projectFile: "version: 1"}),
		} {
			t.Run(message+line, func(t *testing.T) {
				r := reportOf(t, report.Failed)(gate(t, then, now, run.VerifyOptions{}))
				expect(t, "the changes", drainChanges(r), []string{"worse Deployment/default/web"})
				expectAccepted(t, r, "settings .topospread.yaml: "+message+key)
			})
		}
	}
}

func TestTheProjectFileOfTheBaseDecides(t *testing.T) {
	fine := deployment("web", 3) + budget("web", "maxUnavailable: 1")
	const oneNode = "{apiVersion: v1, kind: Node, metadata: {name: one}}"
	const twoNodes = oneNode + "\n---\n{apiVersion: v1, kind: Node, metadata: {name: two}}"
	for _, c := range []struct {
		name         string
		then, change files
		config       string
		wantCode     report.ExitCode
		wantChanges  []string
		wantAccepted []string
	}{
		{
			name:         "it still excludes what the change deletes it for",
			then:         files{"a.yaml": fine, "b.yaml": blocked("db"), projectFile: "version: 1\nexclude: [b.yaml]"},
			change:       files{projectFile: ""},
			wantAccepted: []string{"settings .topospread.yaml: that set exclude is deleted"},
		},
		{
			name:   "a comment is no change",
			then:   files{"a.yaml": fine, projectFile: "version: 1\ndisable: [recovers]"},
			change: files{projectFile: "# why\r\ndisable:\r\n- recovers\r\nversion: 1\r\n"},
		},
		{
			name:         "one with a fault gives way to today's",
			then:         files{"a.yaml": fine, projectFile: "version: 1\ndisabel: [drains]"},
			change:       files{"a.yaml": blocked("web"), projectFile: "version: 1\nfailOn: never"},
			wantChanges:  []string{"worse Deployment/default/web"},
			wantAccepted: []string{"settings .topospread.yaml: changes failOn and disabel"},
		},
		{
			name:         "so does the base's version of the file that --config names",
			then:         files{"a.yaml": fine, "ci.yaml": "version: 1"},
			change:       files{"a.yaml": blocked("web"), "ci.yaml": "version: 1\nfailOn: never"},
			config:       "ci.yaml",
			wantCode:     report.Failed,
			wantChanges:  []string{"worse Deployment/default/web"},
			wantAccepted: []string{"settings ci.yaml: changes failOn"},
		},
		{
			name:        "a new file counts if --config names it",
			then:        files{"a.yaml": fine},
			change:      files{"a.yaml": blocked("web"), "ci.yaml": "version: 1\nfailOn: never"},
			config:      "ci.yaml",
			wantChanges: []string{"worse Deployment/default/web"},
		},
		{
			name: "a folder that moves keeps its cluster and its demands",
			then: files{
				"old/a.yaml": blocked("web"),
				projectFile:  "version: 1\nclusters: [{name: c, paths: [old], zones: [2]}]\nworkloads: [{paths: [old], disable: [drains]}]",
			},
			change: files{
				"old/a.yaml": "", "new/a.yaml": blocked("web"),
				projectFile: "version: 1\nclusters: [{name: c, paths: [new], zones: [2]}]\nworkloads: [{paths: [new], disable: [drains]}]",
			},
			wantAccepted: []string{"settings .topospread.yaml: changes clusters and workloads"},
		},
		{
			name:         "the nodes are the base's",
			then:         files{"a/a.yaml": fine, "a/nodes.yaml": twoNodes, projectFile: "version: 1\nclusters: [{paths: [a], nodes: a/nodes.yaml}]"},
			change:       files{"a/a.yaml": blocked("web"), "a/nodes.yaml": oneNode},
			wantCode:     report.Failed,
			wantChanges:  []string{"worse Deployment/default/web"},
			wantAccepted: []string{"settings a/nodes.yaml: is edited"},
		},
		{
			name:         "an edit to the baseline is listed",
			then:         files{"a.yaml": fine, "known.yaml": "version: 2", projectFile: "version: 1\nbaseline: known.yaml"},
			change:       files{"known.yaml": "version: 2\nfindings: [{file: b.yaml, rule: drains}]"},
			wantAccepted: []string{"settings known.yaml: is edited"},
		},
		{
			name:         "a workload does not escape to where nothing fails",
			then:         files{"a.yaml": fine, projectFile: "version: 1\nworkloads: [{selector: tier=batch, failOn: never}]"},
			change:       files{"a.yaml": withMetadata("labels: {tier: batch}", blocked("web"))},
			wantCode:     report.Failed,
			wantChanges:  []string{"worse Deployment/default/web"},
			wantAccepted: []string{"check-accepted a.yaml web: failOn: never"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			o := run.VerifyOptions{Input: run.Input{ProjectFile: c.config}}
			r := reportOf(t, c.wantCode)(gate(t, c.then, c.then.with(c.change), o))
			expect(t, "the changes", drainChanges(r), c.wantChanges)
			expectAccepted(t, r, c.wantAccepted...)
		})
	}
}

func TestWhatNoVerdictTellsOfIsListedAndFailsNothing(t *testing.T) {
	const release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: shop}\nspec: {values: {replicas: 3}}\n"
	web := deployment("web", 3) + budget("web", "maxUnavailable: 1")
	unknown := strings.Replace(deployment("cart", 3), "replicas: 3", "replicas: ${N}", 1)
	then := files{
		"web.yaml": web, "cart.yaml": unknown, "release.yaml": release, "db.yaml.j2": "replicas: {{ n }}",
		projectFile: "version: 1\nworkloads: [{selector: tier=batch, disable: [drains]}]",
	}
	annotated := func(annotation, manifest string) string {
		return withMetadata("annotations: {"+annotation+"}", manifest)
	}
	for _, c := range []struct {
		name   string
		change files
		want   []string
	}{
		{"nothing", nil, nil},
		{"a new image", files{"web.yaml": strings.Replace(web, "web:1", "web:2", 1), "cart.yaml": strings.Replace(unknown, "cart:1", "cart:2", 1)}, nil},
		{"a comment and a move", files{"release.yaml": "", "moved.yaml": "# why\n" + release}, nil},
		{"an annotation", files{"web.yaml": annotated("topospread/ignore: 'drains,survives-upgrade,recovers'", blocked("web"))}, []string{"check-accepted web.yaml web: by its annotation"}},
		{"an annotation on a new workload", files{"db.yaml": annotated("topospread/ignore: drains", blocked("db"))}, []string{"check-accepted db.yaml db: is not held to drains"}},
		{"a label", files{"web.yaml": withMetadata("labels: {tier: batch}", web)}, []string{"check-accepted web.yaml web: an entry of the project file"}},
		{"a new workload that the project file knows", files{"db.yaml": withMetadata("labels: {tier: batch}", blocked("db"))}, nil},
		{"another demand", files{"web.yaml": annotated("topospread/min-available: '1'", web)}, []string{"check-accepted web.yaml web: topospread/min-available: 1"}},
		{"no replicas", files{"web.yaml": deployment("web", 0) + budget("web", "maxUnavailable: 0")}, []string{"scaled-to-zero web.yaml web: from 3 replicas"}},
		{"a Helm test", files{"web.yaml": annotated("helm.sh/hook: test", blocked("web"))}, []string{"no-longer-judged web.yaml web: as a Helm test"}},
		{"a folder that is not read", files{"web.yaml": "", "node_modules/web.yaml": blocked("web")}, []string{"no-longer-judged web.yaml web: no longer among the input"}},
		{"another kind", files{"web.yaml": strings.NewReplacer("Deployment", "DaemonSet", "  replicas: 3\n", "").Replace(deployment("web", 3))}, []string{"no-longer-judged web.yaml web: is no longer judged on"}},
		{"an unknown workload", files{"cart.yaml": unknown + budget("cart", "maxUnavailable: 0")}, []string{"edit-not-judged cart.yaml cart: ${N}"}},
		{"another variable", files{"cart.yaml": strings.Replace(unknown, "${N}", "${M}", 1)}, []string{"edit-not-judged cart.yaml cart: ${M}"}},
		{"a release", files{"release.yaml": strings.Replace(release, "3", "0", 1)}, []string{"edit-not-judged release.yaml: HelmRelease/shop is edited"}},
		{"a new release", files{"new.yaml": strings.Replace(release, "shop", "blog", 1)}, []string{"edit-not-judged new.yaml: HelmRelease/blog is new"}},
		{"a deleted release", files{"release.yaml": ""}, []string{"edit-not-judged release.yaml: HelmRelease/shop is deleted"}},
		{"a budget for a release", files{"pdb.yaml": budget("shop", "maxUnavailable: 0")}, []string{"edit-not-judged pdb.yaml shop: is new, and the pods"}},
		{"a template", files{"db.yaml.j2": "replicas: {{ m }}"}, []string{"edit-not-judged db.yaml.j2: is edited"}},
		{
			"a deleted workload beside a new template",
			files{"web.yaml": "", "new.j2": "{{ x }}"},
			[]string{"no-longer-judged web.yaml web: it is deleted", "edit-not-judged new.j2: is new"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := reportOf(t, report.Passed)(gate(t, then, then.with(c.change), run.VerifyOptions{}))
			expectAccepted(t, r, c.want...)
		})
	}
}

func TestAWorkloadThatStartsFromZeroIsNew(t *testing.T) {
	then, now := files{"a.yaml": deployment("web", 0)}, files{"a.yaml": blocked("web")}
	r := reportOf(t, report.Failed)(gate(t, then, now, run.VerifyOptions{}))
	expect(t, "the changes", drainChanges(r), []string{"new Deployment/default/web"})
}

func TestZeroReplicasStopAWorkloadUnderAnAutoscalerButNotUnderKEDA(t *testing.T) {
	for autoscaler, want := range map[string][]string{
		"{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {minReplicas: 3, maxReplicas: 3, TARGET}}": {"scaled-to-zero a.yaml web: zero"},
		"{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: web}, spec: {minReplicaCount: 3, maxReplicaCount: 3, TARGET}}":  nil,
	} {
		then := files{
			"a.yaml": deployment("web", 3),
			"b.yaml": strings.Replace(autoscaler, "TARGET", "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}", 1),
		}
		r, err := gate(t, then, then.with(files{"a.yaml": deployment("web", 0)}), run.VerifyOptions{})
		if err != nil {
			t.Fatal(err)
		}
		expectAccepted(t, r, want...)
		// Under KEDA it is still judged, and each apply now takes all its pods away for a while.
		expect(t, "whether the gate fails", r.ExitCode == report.Failed, want == nil)
	}
}

// These kustomizations fail before any program is started.
func TestABuildThatFailsOnBothSidesCostsNothing(t *testing.T) {
	const broken = "resources: [missing.yaml]\n"
	then := files{"web.yaml": deployment("web", 3), "old/kustomization.yaml": broken}
	build := run.VerifyOptions{Input: run.Input{Build: true}}

	r := reportOf(t, report.Passed)(gate(t, then, then, build))
	if len(r.OldFailures) != 1 || !strings.Contains(r.OldFailures[0], "cannot build the kustomization old") {
		t.Errorf("the build is not named: %q", r.OldFailures)
	}
	expectAccepted(t, r)

	r = reportOf(t, report.Passed)(gate(t, then, then.with(files{"old/kustomization.yaml": broken + "namePrefix: a-"}), build))
	expectAccepted(t, r, "edit-not-judged old/kustomization.yaml: the kustomization old is edited")

	r = reportOf(t, report.Incomplete)(gate(t, then, then.with(files{"new/kustomization.yaml": broken}), build))
	if text := r.Err.Error(); !strings.Contains(text, "kustomization new") || strings.Contains(text, "kustomization old") {
		t.Errorf("want only the new failure as the error, got %s", text)
	}
}

func TestAGateThatCanBuildNothingDoesNotPass(t *testing.T) {
	both := files{"kustomization.yaml": "resources: [missing.yaml]"}
	r := reportOf(t, report.Failed)(gate(t, both, both, run.VerifyOptions{Input: run.Input{Build: true}}))
	expect(t, "the finding", r.Findings[0].Rule, "nothing-checked")
}

func TestAProgramThatIsMissingFailsTheGateAlthoughTheBaseLacksItToo(t *testing.T) {
	t.Setenv("PATH", "")
	both := files{"web.yaml": deployment("web", 3), "db/kustomization.yaml": "resources: [db.yaml]", "db/db.yaml": deployment("db", 3)}
	r := reportOf(t, report.Incomplete)(gate(t, both, both, run.VerifyOptions{Input: run.Input{Build: true}}))
	expectError(t, r.Err, "is not on PATH")
}
