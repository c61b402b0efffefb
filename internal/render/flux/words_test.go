package flux_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/render/follow"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/gitops"
	"github.com/topospread/topospread/internal/testkit/standin"
)

const dependsOnMode = "the HelmRelease web depends on the value of ${MODE}"

// passingOn returns a release of a chart that prints its values, and has the replicas that a template gives.
func passingOn(values, replicas string) string {
	return helmRelease("values: {"+values+"}") + "-- charts/web/values.yaml --\n{isHA: false, sizes: {small: 3, large: 1}}\n" +
		"-- charts/web/templates/_helpers.tpl --\n" + `{{- define "is" }}{{ if eq .value .word }}yes{{ end }}{{ end }}` + "\n" +
		"-- charts/web/templates/web.yaml --\n" + gitops.Deployment("web", replicas) +
		"---\nkind: ConfigMap\nmetadata: {name: all}\ndata: { {{- print \"all: \" }}{{ toJson .Values | quote }} }\n"
}

func TestAValueThatIsPassedOnMattersIfItDecidesAsWell(t *testing.T) {
	const mode = "mode: '${MODE}'"
	oneIf := func(condition string) string { return "{{ if " + condition + " }}1{{ else }}3{{ end }}" }
	var cases []gitops.Case
	for _, c := range []struct{ name, values, replicas string }{
		{"a word", mode, oneIf(`eq .Values.mode "single"`)},
		{"the second word", mode, `{{ if eq .Values.mode "ha" }}3{{ else if ne .Values.mode "dev" }}3{{ else }}1{{ end }}`},
		{"a pipeline and a variable", mode, `{{ $mode := lower .Values.mode }}` + oneIf(`$mode | trim | eq "single"`)},
		{"a helper", mode, oneIf(`include "is" (dict "value" .Values.mode "word" "single")`)},
		{"a list", mode, `{{ with .Values.mode }}` + oneIf(`has . (list "dev" "test")`) + `{{ end }}`},
		{"the keys of a map", mode, `{{ index .Values.sizes .Values.mode | default 3 }}`},
		{"a pattern", mode, oneIf(`regexMatch "^(dev|test)$" .Values.mode`)},
		{"a bound", mode, oneIf(`gt (int .Values.mode) 100`)},
		{"a part of a value", "mode: 'size-${MODE}'", oneIf(`eq .Values.mode "size-small"`)},
		{"another key", mode + ", other: '${MODE}', zone: '${TZ}'", oneIf(`hasPrefix "dev" .Values.other`)},
		{"a switch", "isHA: '${MODE}'", oneIf(`not .Values.isHA`)},
	} {
		cases = append(cases, gitops.Case{Name: c.name, Files: passingOn(c.values, c.replicas), Want: []string{"web=3", dependsOnMode}})
	}
	for name, replicas := range map[string]string{
		"no condition":             "3",
		"only that it is set":      oneIf(`or (not .Values.mode) (eq .Values.mode "")`),
		"a word for another value": oneIf(`eq .Release.Name "single"`),
		"a word that is refused":   `{{ if eq .Values.mode "example.com" }}{{ fail "set a domain" }}{{ end }}3`,
		"a word that moves no pod": "3\n" + `{{ if hasSuffix ".local" .Values.mode }}` + "---\nkind: Certificate\n{{ end }}",
	} {
		cases = append(cases, gitops.Case{Name: name, Files: passingOn(mode, replicas), Want: []string{"web=3"}})
	}
	gitops.Run(t, cases)
}

func TestAWordInAPackedDependencyIsFound(t *testing.T) {
	const helper = `{{ define "count" }}{{ if eq . "single" }}1{{ else }}3{{ end }}{{ end }}`
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	fixture.Must(0, archive.WriteHeader(&tar.Header{Name: "common/templates/_count.tpl", Size: int64(len(helper))}))(t)
	fixture.Must(archive.Write([]byte(helper)))(t)
	fixture.Must(0, errors.Join(archive.Close(), compressor.Close()))(t)

	// The stand-in for helm reads no archives, so the first rendering takes a helper that is read before that one.
	fixture.InFolder(t, passingOn("mode: '${MODE}'", `{{ include "count" .Values.mode }}`)+
		"-- charts/web/charts/a/templates/_a.tpl --\n"+strings.Replace(helper, `eq . "single"`, `len . | sub 6 | not`, 1))
	fixture.Must(0, os.WriteFile("charts/web/charts/common-1.0.0.tgz", packed.Bytes(), 0o600))(t)
	got := strings.Join(gitops.Lines(gitops.Follow(t, standin.Session(t), follow.Request{})), "\n")
	if !strings.Contains(got, dependsOnMode) {
		t.Errorf("the release is taken to be known:\n%s", got)
	}
}

func TestTheOrderOfAChartsObjectsDoesNotMakeAValueMatter(t *testing.T) {
	// This stands for a chart that goes through the keys of a map, and so has another order in each rendering.
	const names = `{{ range ternary (list "a" "b") (list "b" "a") (eq (len .Values.zone) 5) }}`
	template := names + "\n---\n" + gitops.Deployment("{{ . }}", "3") + "{{ end }}"
	gitops.Run(t, []gitops.Case{{
		Files: passingOn("zone: '${TZ}'", "3") + "-- charts/web/templates/more.yaml --\n" + template + "\n",
		Want:  []string{"a=3", "b=3", "web=3"},
	}})
}
