package model

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// StorageObjects are those of the input.
type StorageObjects struct {
	Classes []*storagev1.StorageClass
	Drivers []*storagev1.CSIDriver
	Claims  []*corev1.PersistentVolumeClaim
	Volumes []*corev1.PersistentVolume
	// Unbindable has the namespace and name of each claim for whose volume a cluster's scheduler waits.
	Unbindable [][2]string
	Aliases    []ClaimAlias
}

// A ClaimAlias is the name that a StatefulSet would give to the claim of a bare pod, which it stands for.
type ClaimAlias struct{ Namespace, Alias, Name string }

// Storage is the classes, claims and volumes of the input. It never changes.
type Storage struct {
	classes      map[string]*storagev1.StorageClass
	defaultClass string
	// hasAllClasses says that they were read from a cluster.
	hasAllClasses bool
	// attaches says for each CSIDriver whether it does.
	attaches map[string]bool
	// claims, reserved and unbindable are by a claim's namespace and name.
	claims     map[string]*corev1.PersistentVolumeClaim
	reserved   map[string]*Volume
	unbindable map[string]bool
	// realNames is by the namespace and the alias.
	realNames map[string]string
	volumes   map[string]*Volume
	// samples has a volume that each class has provisioned.
	samples map[string]*corev1.PersistentVolume
	// free has the smallest first.
	free []*corev1.PersistentVolume
	keys []string
}

// NewStorage indexes the objects.
func NewStorage(objects StorageObjects) *Storage {
	s := &Storage{
		classes:    map[string]*storagev1.StorageClass{},
		attaches:   map[string]bool{},
		claims:     map[string]*corev1.PersistentVolumeClaim{},
		reserved:   map[string]*Volume{},
		unbindable: map[string]bool{},
		realNames:  map[string]string{},
		volumes:    map[string]*Volume{},
		samples:    map[string]*corev1.PersistentVolume{},
	}
	s.addClasses(objects.Classes)
	for _, driver := range objects.Drivers {
		s.attaches[driver.Name] = ptr.Deref(driver.Spec.AttachRequired, true)
	}
	for _, claim := range objects.Unbindable {
		s.unbindable[claimID(claim[0], claim[1])] = true
	}
	for _, a := range objects.Aliases {
		s.realNames[claimID(a.Namespace, a.Alias)] = a.Name
	}
	named := map[string]bool{}
	for _, claim := range objects.Claims {
		s.claims[claimID(claim.Namespace, claim.Name)] = claim
		named[claim.Spec.VolumeName] = true
	}
	for _, pv := range objects.Volumes {
		s.addVolume(pv, named[pv.Name])
	}
	slices.SortStableFunc(s.free, func(a, b *corev1.PersistentVolume) int {
		return a.Spec.Capacity.Storage().Cmp(*b.Spec.Capacity.Storage())
	})
	s.keys = slices.Compact(slices.Sorted(slices.Values(s.keys)))
	return s
}

// addClasses takes, of several defaults, the newest and then the first by name.
func (s *Storage) addClasses(classes []*storagev1.StorageClass) {
	var defaults []*storagev1.StorageClass
	for _, class := range classes {
		s.classes[class.Name] = class
		s.hasAllClasses = s.hasAllClasses || class.UID != ""
		if class.Annotations["storageclass.kubernetes.io/is-default-class"] == "true" ||
			class.Annotations["storageclass.beta.kubernetes.io/is-default-class"] == "true" {
			defaults = append(defaults, class)
		}
		for _, term := range class.AllowedTopologies {
			for _, e := range term.MatchLabelExpressions {
				s.keys = append(s.keys, e.Key)
			}
		}
	}
	if len(defaults) > 0 { // of several default classes, Kubernetes takes the newest
		s.defaultClass = slices.MinFunc(defaults, func(a, b *storagev1.StorageClass) int {
			return cmp.Or(createdAt(b).Compare(createdAt(a)), cmp.Compare(a.Name, b.Name))
		}).Name
	}
}

// createdAt takes a class that is yet to be applied for newer than any in a cluster.
func createdAt(class *storagev1.StorageClass) time.Time {
	if class.CreationTimestamp.IsZero() {
		return time.Unix(1<<40, 0)
	}
	return class.CreationTimestamp.Time
}

func (s *Storage) addVolume(pv *corev1.PersistentVolume, isNamed bool) {
	volume := s.volumeOf(pv)
	s.volumes[pv.Name] = volume
	s.keys = append(s.keys, keysOf(pv)...)
	if pv.Annotations["pv.kubernetes.io/provisioned-by"] != "" {
		s.samples[pv.Spec.StorageClassName] = pv
	}
	switch ref := pv.Spec.ClaimRef; {
	case pv.Status.Phase == corev1.VolumeReleased, pv.Status.Phase == corev1.VolumeFailed:
	case ref != nil:
		s.reserved[claimID(ref.Namespace, ref.Name)] = volume
	case !isNamed:
		s.free = append(s.free, pv)
	}
}

// Keys returns the node labels that the volumes and classes name.
func (s *Storage) Keys() []string { return s.keys }

// WithLateBinding returns a copy in which every class waits for a claim's first pod.
func (s *Storage) WithLateBinding() *Storage {
	late := *s
	late.classes = map[string]*storagev1.StorageClass{}
	for name, class := range s.classes {
		late.classes[name] = class.DeepCopy()
		late.classes[name].VolumeBindingMode = ptr.To(storagev1.VolumeBindingWaitForFirstConsumer)
	}
	return &late
}

func claimID(namespace, name string) string {
	return cmp.Or(namespace, metav1.NamespaceDefault) + "/" + name
}
