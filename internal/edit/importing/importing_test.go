package importing_test

import (
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/edit/importing"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

func TestOnlyAValidListIsImported(t *testing.T) {
	overZones := fixture.Spread("web", "zone", "DoNotSchedule", "")
	fixture.InFolder(t, "-- web.yaml --\n"+fixture.Workload("Deployment", "web", "", overZones)+
		"\n-- plain.yaml --\n"+fixture.Workload("Deployment", "plain", "", "")+
		"\n-- broken.yaml --\n"+fixture.Workload("Deployment", "broken", "", strings.Replace(overZones, "DoNotSchedule", "Never", 1)))
	reader, chosen := source.NewReader(nil, false), &source.Selection{}
	fixture.WantError(t, chosen.Parse(), "")
	all, faults, err := importing.All(reader, fixture.Must(reader.Find(source.Query{Paths: []string{"."}}))(t), chosen)
	fixture.WantError(t, err, "")
	if len(all) != 1 || all[0].Origin != "Deployment/web in web.yaml" || all[0].File.At("constraints[0].topologyKey").Scalar() != "zone" {
		t.Errorf("got the parameters %v", all)
	}
	if len(faults) != 1 || faults[0].File != "broken.yaml" {
		t.Errorf("got the faults %v, want one in broken.yaml", faults)
	}
}
