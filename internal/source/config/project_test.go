package config_test

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/spread/diag"
)

func load(t *testing.T, text string) (config.Project, error) {
	fixture.InFolder(t, "-- .git/HEAD --\n-- prod/a.yaml --\n-- ../outside/a.yaml --\n-- .topospread.yaml --\n"+text)
	t.Chdir("prod")
	checkout := files.NewCheckout()
	checkout.AddAround(".")
	return config.Load(checkout, config.Find(nil), config.Vocabulary{
		Rules: []string{"drains"}, Checks: []string{"drains"}, ValidateMinAvailable: func(string) error { return nil },
	})
}

func TestAFaultInTheProjectFileNamesItsPlaceAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"failOn: error":                                                              "version",
		"version: 1\nexlude: [a]":                                                    "exclude",
		"version: 1\nfailOn: eror":                                                   ".topospread.yaml:2:9",
		"version: 1\ndisable: [drain]":                                               "drains",
		"version: 1\nclusters: [{paths: [gone]}]":                                    "write a path that starts at this file's folder",
		"version: 1\nclusters: [{paths: [../outside]}]":                              "give --allow",
		"version: 1\nsources: {https://example.com: ../outside}":                     "give --allow",
		"version: 1\nclusters: [{name: a}]":                                          "nothing is deployed to this cluster",
		"version: 1\nclusters: [{paths: [prod], nodes: prod/a.yaml, zones: [1]}]":    "either nodes or zones",
		"version: 1\nclusters: [{name: a, paths: [prod]}, {name: a, paths: [prod]}]": "an earlier cluster has this name",
		"version: 1\nclusters: [{builds: [{kustomization: prod, set: [a=b]}]}]":      "only a chart takes values",
		"version: 1\napiVersions: [keda.sh]":                                         "is no API version",
		"version: 1\nobjects: [{kind: Secret}]":                                      "needs a kind and a metadata.name",
		"version: 1\nclusters: [{name: a, variables: {A: [1]}}]":                     ".topospread.yaml:2:34",
		"version: 1\nworkloads: [{selector: '=='}]":                                  "is not a label selector",
	} {
		t.Run(text, func(t *testing.T) {
			_, err := load(t, text)
			fixture.WantError(t, err, want)
		})
	}
}

func TestLaterDemandsWinForTheWorkloadsThatTheyMatch(t *testing.T) {
	project := fixture.Must(load(t, `version: 1
workloads:
- {minAvailable: "1", failOn: warning}
- {namespaces: [shop], minAvailable: "2"}
- {selector: tier=batch, failOn: never}
- {paths: [prod], disable: [drains]}
`))(t)
	got := config.DemandOn(project.Workloads, "shop", labels.Set{"tier": "web"}, []string{"a.yaml"})
	if got.MinAvailable != "2" || got.FailOn != config.FailOnWarning || len(got.Disable) != 1 {
		t.Errorf("a workload of the shop in prod gets %+v", got)
	}
	got = config.DemandOn(project.Workloads, "jobs", labels.Set{"tier": "batch"}, []string{"../b.yaml"})
	if got.MinAvailable != "1" || got.FailOn.Includes(diag.Error) || len(got.Disable) != 0 {
		t.Errorf("a batch workload elsewhere gets %+v", got)
	}
}

func TestABaselineIsReadAsItWasWritten(t *testing.T) {
	fixture.InFolder(t, "")
	entries := []config.BaselineEntry{
		{File: "no", Rule: "drains", Count: 2},
		{Cluster: "prod", Build: "a: b", File: "web.yaml", Object: "Deployment/web", Rule: "invalid", Path: "spec", Severity: diag.Error, Count: 1},
	}
	fixture.Must(0, os.WriteFile("baseline.yaml", fixture.Must(config.BaselineText(entries))(t), 0o600))(t)
	if diff := cmp.Diff(entries, fixture.Must(config.LoadBaseline(files.NewCheckout(), "baseline.yaml"))(t)); diff != "" {
		t.Error(diff)
	}
	_, err := config.LoadBaseline(files.NewCheckout(), "missing.yaml")
	fixture.WantError(t, err, "make it with --write-baseline")
}
