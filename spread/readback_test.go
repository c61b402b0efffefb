package spread_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v4"
	"pgregory.net/rapid"

	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/spread"
)

func TestEveryOptionalFieldCanBeUnset(t *testing.T) {
	full := spread.Across(spread.Zone).WithMinDomains(2).WithMatchLabelKeys("a", "b").WithMatchLabels(webLabels).
		WithNodeAffinityPolicy(spread.Ignore).WithNodeTaintsPolicy(spread.Honor)
	before := full.String()
	bare := full.WithoutMinDomains().WithoutMatchLabelKeys().WithLabelSelector(nil).WithoutNodeAffinityPolicy().WithoutNodeTaintsPolicy()
	if diff := cmp.Diff(spread.Across(spread.Zone), bare); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{"b"}, full.WithoutMatchLabelKeys("a", "absent").Spec().MatchLabelKeys); diff != "" {
		t.Error(diff)
	}
	if full.String() != before {
		t.Errorf("a setter changed its receiver to %s", full)
	}
}

func TestAHardListCanBeSoftened(t *testing.T) {
	softened := spread.RequireZones().Update(spread.Zone, func(c spread.Constraint) spread.Constraint {
		return c.WithWhenUnsatisfiable(spread.ScheduleAnyway).WithoutMinDomains().WithoutNodeTaintsPolicy()
	})
	got := fixture.Must(softened.WithMatchLabels(webLabels).Build())(t)
	if diff := cmp.Diff(fixture.Must(spread.PreferZones().WithMatchLabels(webLabels).Build())(t), got); diff != "" {
		t.Error(diff)
	}
}

func TestWhatIsReadBackIsACopy(t *testing.T) {
	b := spread.RequireZones()
	spec := b.Constraints()[0].Spec()
	*spec.MinDomains, spec.MatchLabelKeys[0] = 9, "other"
	b.Constraints()[1] = spread.Across("other")
	if !b.Equal(spread.RequireZones()) {
		t.Errorf("the builder is now %s", b)
	}
}

func TestAConstraintIsItsSpecInJSONAndYAML(t *testing.T) {
	fixture.Check(t, 100, func(t *rapid.T) {
		b := spread.From(fixture.ValidConstraints().Draw(t, "list")...)
		asJSON := fixture.Must(json.Marshal(b.Constraints()))(t)
		if want := fixture.Must(json.Marshal(b.Spec().Constraints))(t); string(asJSON) != string(want) {
			t.Fatalf("got %s\nwant %s", asJSON, want)
		}
		var fromJSON, fromYAML []spread.Constraint
		fixture.Must(0, json.Unmarshal(asJSON, &fromJSON))(t)
		fixture.Must(0, yaml.Unmarshal(fixture.Must(yaml.Marshal(b.Constraints()))(t), &fromYAML))(t)
		for _, read := range [][]spread.Constraint{fromJSON, fromYAML} {
			if got := spread.New(read...).String(); got != b.String() {
				t.Fatalf("got %s\nwant %s", got, b)
			}
		}
	})

	if out, err := json.Marshal(spread.Across(spread.Zone).AndMatchLabels(webLabels)); err == nil {
		t.Errorf("the added terms were lost in %s", out)
	}
	if err := json.Unmarshal([]byte(`{"maxSkew":1,"topologyKey":"k","minDomain":2}`), new(spread.Constraint)); !strings.Contains(fmt.Sprint(err), "minDomain") {
		t.Errorf("a misspelt field gives %v", err)
	}
}

func TestPrinting(t *testing.T) {
	c := spread.Across("a\x1bb").WithNodeAffinityPolicy(spread.Ignore).AndMatchExpression("track", spread.NotIn, "canary")
	for want, value := range map[string]fmt.Stringer{
		"no list": spread.Builder{},
		"[]":      spread.New(),
		`[a\x1bb (DoNotSchedule, maxSkew 1, nodeAffinityPolicy Ignore, also selecting {track NotIn canary})] with labelSelector {app=web}`: spread.New(c).WithMatchLabels(webLabels),
	} {
		if got := fmt.Sprint(value); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}

func TestGoDocShowsNoMarkerAsProseAndNoHiddenType(t *testing.T) {
	reference := fixture.Must(exec.CommandContext(t.Context(), "go", "doc", "-all", ".").Output())(t)
	for what, pattern := range map[string]string{
		"a marker in prose":  `(?m)^    .*\+(kubebuilder|structType|listType).*`,
		"an unexported type": "(?m)^\t[A-Z]\\w* +(\\[\\]|map\\[string\\])?label\\w+ .*",
	} {
		if line := regexp.MustCompile(pattern).Find(reference); line != nil {
			t.Errorf("go doc shows %s: %s", what, line)
		}
	}
}
