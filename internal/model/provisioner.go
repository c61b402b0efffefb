package model

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// A provisioner makes volumes for the claims of one class. A nil one makes none.
type provisioner struct {
	// key is the node label that its volumes are tied to, or "". isAssumed says that nothing shows it.
	key       string
	isAssumed bool
	allowed   []corev1.TopologySelectorTerm
	attaches  bool
}

// noProvisioner is that of a class whose volumes are made beforehand.
const noProvisioner = "kubernetes.io/no-provisioner"

// The drivers whose volumes are known to be on one node, in one zone, or on the network, by their whole names.
var (
	nodeDrivers = []string{
		"rancher.io/local-path", "openebs.io/local", "local.csi.openebs.io", "zfs.csi.openebs.io", "topolvm.io",
		"topolvm.cybozu.com", "hostpath.csi.k8s.io", "k8s.io/minikube-hostpath", "microk8s.io/hostpath",
		"docker.io/hostpath", "kubevirt.io.hostpath-provisioner",
	}
	zoneDrivers = []string{
		"ebs.csi.aws.com", "ebs.csi.eks.amazonaws.com", "pd.csi.storage.gke.io", "disk.csi.azure.com",
		"kubernetes.io/aws-ebs", "kubernetes.io/gce-pd", "kubernetes.io/azure-disk",
	}
	networkDiskDrivers = []string{"driver.longhorn.io", "rbd.csi.ceph.com", "kubernetes.io/rbd"}
	fileDrivers        = []string{
		"nfs.csi.k8s.io", "smb.csi.k8s.io", "efs.csi.aws.com", "file.csi.azure.com", "kubernetes.io/azure-file",
		"filestore.csi.storage.gke.io", "cephfs.csi.ceph.com", "k8s-sigs.io/nfs-subdir-external-provisioner",
	}
)

// The parameters that only classes of file servers have, and that only those of Ceph have.
var (
	fileParameters = []string{"server", "share", "archiveOnDelete", "fileSystemId", "fsName"}
	cephParameters = []string{"clusterID", "monitors"}
)

// driverAttaches goes by the CSIDriver, if the input has it.
func (s *Storage) driverAttaches(driver string) bool {
	if attaches, isKnown := s.attaches[driver]; isKnown {
		return attaches
	}
	return !slices.Contains(fileDrivers, driver)
}

func hasAny(parameters map[string]string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return parameters[name] != "" })
}

func (s *Storage) newProvisioner(
	class *storagev1.StorageClass, modes []corev1.PersistentVolumeAccessMode,
) *provisioner {
	if class.Provisioner == noProvisioner {
		return nil
	}
	p := &provisioner{allowed: class.AllowedTopologies}
	p.attaches = s.driverAttaches(class.Provisioner) && !hasAny(class.Parameters, fileParameters)
	isZoneRedundant := strings.HasSuffix(cmp.Or(class.Parameters["skuName"], class.Parameters["skuname"]), "_ZRS")
	switch sample := s.samples[class.Name]; {
	case isZoneRedundant:
	case slices.Contains(nodeDrivers, class.Provisioner):
		p.key = corev1.LabelHostname
	case len(p.allowed) > 0 && len(p.allowed[0].MatchLabelExpressions) > 0:
		p.key = p.allowed[0].MatchLabelExpressions[0].Key
	case slices.Contains(zoneDrivers, class.Provisioner):
		p.key = corev1.LabelTopologyZone
	case sample != nil:
		p.key, p.attaches = reachOf(sample), s.isAttached(sample)
	case slices.Contains(fileDrivers, class.Provisioner), slices.Contains(networkDiskDrivers, class.Provisioner),
		hasAny(class.Parameters, fileParameters), hasAny(class.Parameters, cephParameters),
		slices.Contains(modes, corev1.ReadWriteMany):
	default:
		p.key, p.isAssumed = corev1.LabelTopologyZone, true
	}
	return p
}

// reachOf returns the standard label for how far a volume reaches. A driver has its own for the zone and the node.
func reachOf(pv *corev1.PersistentVolume) string {
	switch keys := keysOf(pv); {
	case len(keys) == 0:
		return ""
	case strings.HasSuffix(keys[0], "/zone"):
		return corev1.LabelTopologyZone
	default:
		return keys[0]
	}
}

func (p *provisioner) serves(node *corev1.Node) bool {
	allows := func(term corev1.TopologySelectorTerm) bool {
		return !slices.ContainsFunc(term.MatchLabelExpressions, func(e corev1.TopologySelectorLabelRequirement) bool {
			value, isLabelled := node.Labels[e.Key]
			return !isLabelled || !slices.Contains(e.Values, value)
		})
	}
	return p != nil && (len(p.allowed) == 0 || slices.ContainsFunc(p.allowed, allows))
}

func (p *provisioner) provision(node *corev1.Node) *Volume {
	if !p.serves(node) {
		return nil
	}
	if value, isLabelled := node.Labels[p.key]; isLabelled {
		return &Volume{Key: p.key, Value: value}
	}
	return &Volume{}
}
