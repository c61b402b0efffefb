package source_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/manifest/ignore"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

func TestFindListsEachFileOnceAndAccountsForWhatItLeavesOut(t *testing.T) {
	fixture.InFolder(t, `
-- a-link --
-> apps
-- apps/web.YAML --
-- apps/loop --
-> ..
-- apps/notes.md --
-- node_modules/a.yaml --
-- vendor/a.yaml --
-- .topospread.yaml --
-- out --
-> ../outside
-- ../outside/a.yaml --
`)
	reader := source.NewReader(nil, false)
	found := fixture.Must(reader.Find(source.Query{
		Paths: []string{".", "apps"}, Own: []string{".topospread.yaml"}, Exclude: ignore.ParseFile("vendor/", "."),
	}))(t)
	if names := source.FileNames(found); !slices.Equal(names, []string{"apps/web.YAML"}) {
		t.Errorf("found %q", names)
	}
	if account := reader.Account; len(account.Of(source.Excluded)) != 1 || len(account.Of(source.LinkedFolder)) != 1 {
		t.Errorf("the account must have vendor and out, but has %+v", account.Omissions)
	}
	_, err := reader.Find(source.Query{Paths: []string{"missing.yaml"}})
	fixture.WantError(t, err, "missing.yaml: no such file")
}

func read(t *testing.T, archive string) (source.Placed, *source.Account) {
	fixture.InFolder(t, archive)
	reader := source.NewReader(nil, false)
	all, faults, err := source.Collect(reader, fixture.Must(reader.Find(source.Query{Paths: []string{"."}}))(t), (*source.Document).Read)
	if err != nil || len(faults) > 0 {
		t.Fatal(err, faults)
	}
	return source.Join(all...), &reader.Account
}

func TestWhatCouldHavePodsAndIsNotJudgedIsInTheAccount(t *testing.T) {
	for text, cause := range map[string]*source.Cause{
		"apiVersion: apps/v1\nkind: Deployment\nspec:\n{{- include \"spec\" . }}\n":                         source.Template,
		"{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: a}}":                   source.Release,
		"{apiVersion: example.com/v1, kind: Database, metadata: {name: a}, spec: {replicas: 3, image: db}}": source.OperatorResource,
		"{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {replicas: 3}}":                 source.Patch,
	} {
		placed, account := read(t, "-- a.yaml --\n"+text)
		if len(placed.Objects) > 0 || len(account.Of(cause)) != 1 {
			t.Errorf("%s\nmust be passed over as %s, but gives %d objects and %+v", text, cause.ID, len(placed.Objects), account.Omissions)
		}
	}
}

func TestAPlaceholderMattersByItsPlaceAndNeverByItsName(t *testing.T) {
	for _, c := range []struct {
		spec, podSpec          string
		onMadeUp, onGivenNodes bool
	}{
		{`replicas: "${ANYTHING}"`, "", true, true},
		{"", `hostname: "${REPLICAS}"`, false, false},
		{"", `nodeSelector: {pool: "${POOL}"}`, false, true},
		{"", strings.Replace(fixture.Spread("web", "zone", "DoNotSchedule", ""), "zone", `"${KEY}"`, 1), true, true},
	} {
		placed, _ := read(t, "-- a.yaml --\n"+fixture.Workload("Deployment", "web", c.spec, c.podSpec))
		onMadeUp, onGivenNodes := false, false
		for _, unknown := range placed.Objects[0].Unknowns {
			onMadeUp, onGivenNodes = onMadeUp || unknown.Matters(false), onGivenNodes || unknown.Matters(true)
		}
		if onMadeUp != c.onMadeUp || onGivenNodes != c.onGivenNodes {
			t.Errorf("%s%s matters on made-up nodes: %t, and on given ones: %t", c.spec, c.podSpec, onMadeUp, onGivenNodes)
		}
	}
}
