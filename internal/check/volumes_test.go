package check

import (
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

func claimingFrom(class string) string {
	return strings.Replace(withVolumes("replicas: 3", overZones("")), "accessModes:", "storageClassName: '"+class+"', accessModes:", 1)
}

func classOf(provisioner string) string {
	return fixture.Object("storage.k8s.io/v1", "StorageClass", "disks", "volumeBindingMode: WaitForFirstConsumer, provisioner: "+provisioner)
}

func TestVolumesThatAreMadeBeforehandMustBeInTheInput(t *testing.T) {
	static := claimingFrom("disks") + classOf("kubernetes.io/no-provisioner")
	oneVolume := fixture.Object("v1", "PersistentVolume", "disk", "spec: {storageClassName: disks, accessModes: [ReadWriteOnce]}")
	for name, tc := range map[string]struct {
		manifests string
		want      Verdict
	}{
		"a class without a provisioner": {static, Unknown},
		"no class at all":               {claimingFrom(""), Unknown},
		"too few volumes":               {static + oneVolume, Fails},
		"a cluster that has none":       {strings.Replace(static, "name: disks", "name: disks, uid: u1", 1), Fails},
	} {
		if o := judgeFirst(t, smallCase{manifests: tc.manifests, nodes: model.Zones(1, 1, 1)}).Outcome(Schedules); o.Verdict() != tc.want {
			t.Errorf("%s: schedules is %s, want %s: %s", name, o.Verdict(), tc.want, o.Reason())
		}
	}
}

func TestAClaimTemplateThatNamesAVolumeServesOnePod(t *testing.T) {
	naming := func(replicas string) string {
		return strings.Replace(withVolumes(replicas, ""), "accessModes:", "volumeName: disk, accessModes:", 1)
	}
	for replicas, want := range map[string]Verdict{"replicas: 1": Guaranteed, "replicas: 2": Fails} {
		if o := judgeFirst(t, smallCase{manifests: naming(replicas), nodes: model.Zones(1, 1, 1)}).Outcome(Schedules); o.Verdict() != want {
			t.Errorf("%s: schedules is %s, want %s: %s", replicas, o.Verdict(), want, o.Reason())
		}
	}
}

func TestLocalVolumesAreNamed(t *testing.T) {
	for provisioner, want := range map[string]bool{"rancher.io/local-path": true, "ebs.csi.aws.com": false} {
		c := smallCase{manifests: claimingFrom("disks") + classOf(provisioner), nodes: model.Zones(1, 1, 1)}
		if got := judgeFirst(t, c).HasLocalVolumes; got != want {
			t.Errorf("the volumes of %s are taken to be local: %t", provisioner, got)
		}
	}
}
