package threeway

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/topospread/topospread/cue"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

// A version is the Deployment of an Application with some constraints.
type version struct {
	constraints string
	deployment  *appsv1.Deployment
	isWarnedOf  bool
}

func versionWith(t *testing.T, constraints ...string) version {
	v := version{constraints: "[" + strings.Join(constraints, ", ") + "]"}
	byCluster, warnings, err := cue.Objects("app.yaml", []byte(`
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: shop}
spec:
  components:
  - name: web
    type: webservice
    traits: [{type: topologyspreadconstraints, properties: {constraints: `+v.constraints+"}}]"))
	if err != nil {
		t.Fatal(err)
	}
	v.deployment = byCluster[cue.LocalCluster][0].(*appsv1.Deployment)
	v.isWarnedOf = len(warnings) == 1 && warnings[0].Rule == "strategic-patch"
	return v
}

// arrives reports whether a Deployment has the constraints of its next version after KubeVela's patch.
func arrives(t *testing.T, before, after version) bool {
	live, wanted := fixture.Must(json.Marshal(before.deployment))(t), fixture.Must(json.Marshal(after.deployment))(t)
	schema := fixture.Must(strategicpatch.NewPatchMetaFromStruct(appsv1.Deployment{}))(t)
	patch, err := strategicpatch.CreateThreeWayMergePatch(live, wanted, live, schema, true)
	if err != nil {
		return false
	}
	patched, err := strategicpatch.StrategicMergePatch(live, patch, appsv1.Deployment{})
	return err == nil && apiequality.Semantic.DeepEqual(
		fixture.Decode[appsv1.Deployment](t, patched).Spec.Template.Spec.TopologySpreadConstraints,
		after.deployment.Spec.Template.Spec.TopologySpreadConstraints)
}

func TestTheWarningIsOnJustTheListsThatAnUpdateCanLosePartOf(t *testing.T) {
	entries := []string{
		"{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}", "{maxSkew: 2, topologyKey: zone}",
		"{maxSkew: 1, topologyKey: node, whenUnsatisfiable: ScheduleAnyway}", "{maxSkew: 3, topologyKey: node, minDomains: 2}",
	}
	var versions []version
	for _, first := range entries {
		versions = append(versions, versionWith(t, first))
		for _, second := range entries {
			if second != first {
				versions = append(versions, versionWith(t, first, second))
			}
		}
	}
	warned := 0
	for _, after := range versions {
		canLose := slices.ContainsFunc(versions, func(before version) bool {
			return !before.isWarnedOf && !arrives(t, before, after)
		})
		if canLose != after.isWarnedOf {
			t.Errorf("%s: an update can lose part of it: %v; there is a warning: %v", after.constraints, canLose, after.isWarnedOf)
		}
		if after.isWarnedOf {
			warned++
		}
	}
	if warned != 4 {
		t.Errorf("%d lists have a warning; want the two pairs, each in both orders", warned)
	}
}
