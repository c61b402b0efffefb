package nodelabel_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/kube/nodelabel"
)

func TestWhichStandardLabelIsMeant(t *testing.T) {
	for key, want := range map[string]string{
		"topology.kubernetes.io/zones": corev1.LabelTopologyZone, "kubernetes.io/zone": corev1.LabelTopologyZone,
		"topology.kubernetes.io/hostname": corev1.LabelHostname,
		corev1.LabelTopologyZone:          "", corev1.LabelFailureDomainBetaZone: "", "topology.gke.io/zone": "", "rack": "",
	} {
		if got := nodelabel.Meant(key); got != want {
			t.Errorf("%s is taken for %q, want %q", key, got, want)
		}
	}
	if nodelabel.Successor(corev1.LabelFailureDomainBetaZone) != corev1.LabelTopologyZone || nodelabel.Named("Node") != corev1.LabelHostname {
		t.Error("the old zone label, or the word Node, does not lead to its standard label")
	}
}
