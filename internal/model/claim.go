package model

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/kube/workload"
)

// A Claim is a PersistentVolumeClaim. What it is bound to is part of a [State].
type Claim struct {
	Name string
	// IsImmediate says that it gets its volume before any pod is scheduled.
	IsImmediate bool
	// IsAssumed says that the input does not show how far its volume reaches, so it is taken as zonal.
	IsAssumed bool
	// IsOnlyNamed says that the input has nothing of it but its name.
	IsOnlyNamed bool
	// IsOfUnseenVolumes says that nothing provisions its volume, and that the input has none of those made beforehand.
	IsOfUnseenVolumes bool
	// IsForOneNode and IsForOnePod follow from the access modes.
	// They are unset for a StatefulSet's, which has one pod anyway.
	IsForOneNode, IsForOnePod bool

	index       int
	volume      *Volume
	candidates  []*Volume
	provisioner *provisioner
}

// Volume returns the volume of the input that the claim is bound to, or nil.
func (c *Claim) Volume() *Volume { return c.volume }

// NamesNodes reports whether the claim's volume must be on nodes with certain labels.
func (c *Claim) NamesNodes() bool {
	if c.volume != nil {
		return c.volume.isLocated()
	}
	return slices.ContainsFunc(c.candidates, (*Volume).isLocated) ||
		c.provisioner != nil && len(c.provisioner.allowed) > 0
}

// IsEverywhere reports whether any number of pods can use the claim, on any node.
func (c *Claim) IsEverywhere() bool {
	isProvisioned := c.volume == nil && c.provisioner != nil && c.provisioner.key == ""
	return (isProvisioned || c.volume != nil) && !c.NamesNodes() && !c.IsForOneNode && !c.IsForOnePod
}

// IsExclusive reports whether pods on two nodes cannot both use the claim.
func (c *Claim) IsExclusive() bool { return c.IsForOneNode || c.IsForOnePod }

// IsLocal reports whether the claim's volume is on the disk of one node.
func (c *Claim) IsLocal() bool {
	if c.volume != nil {
		return c.volume.isLocal
	}
	return c.provisioner != nil && c.provisioner.key == corev1.LabelHostname ||
		slices.ContainsFunc(c.candidates, func(v *Volume) bool { return v.isLocal })
}

// IsProvisioned reports whether the claim gets a new volume, whatever others take.
func (c *Claim) IsProvisioned() bool { return c.volume == nil && c.provisioner != nil }

// FollowsPodToItsZone reports whether the claim gets a new volume in the zone of its first pod, whichever that is.
func (c *Claim) FollowsPodToItsZone() bool {
	return c.IsProvisioned() && !c.IsImmediate && !c.NamesNodes() && c.provisioner.key == corev1.LabelTopologyZone
}

// Reach encodes how the claim's possible volumes look from a node. Nodes with the same answer are alike to it.
func (c *Claim) Reach(node *corev1.Node) string {
	var reach []byte
	for _, volume := range append(slices.Clip(c.candidates), c.volume) {
		reach = strconv.AppendBool(reach, volume != nil && volume.IsReachedBy(node) && volume.IsInZoneOf(node))
	}
	made := c.provisioner.provision(node)
	if made != nil && made.Key != corev1.LabelTopologyZone {
		reach = append(reach, made.Value...)
	}
	return string(strconv.AppendBool(reach, made != nil))
}

// Claims numbers the claims of one model as they are first asked for.
type Claims struct {
	*Storage
	byID map[string]*Claim
}

// NewClaims returns an empty set.
func NewClaims(storage *Storage) *Claims { return &Claims{storage, map[string]*Claim{}} }

// Of returns a [Template.ClaimsOf] for pods with a spec. If they are a StatefulSet's, set is that.
func (c *Claims) Of(namespace string, spec *corev1.PodSpec, set *appsv1.StatefulSet) func(int) []*Claim {
	var templates []corev1.PersistentVolumeClaim
	if set != nil {
		templates = set.Spec.VolumeClaimTemplates
	}
	var shared []*Claim
	for _, v := range spec.Volumes {
		replacesIt := func(t corev1.PersistentVolumeClaim) bool { return t.Name == v.Name }
		if v.PersistentVolumeClaim != nil && !slices.ContainsFunc(templates, replacesIt) {
			shared = append(shared, c.claim(namespace, v.PersistentVolumeClaim.ClaimName, nil))
		}
	}
	if len(shared)+len(templates) == 0 {
		return nil
	}
	if len(templates) == 0 {
		return func(int) []*Claim { return shared }
	}
	first := int(ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)
	var byOrdinal [][]*Claim
	return func(ordinal int) []*Claim {
		for next := len(byOrdinal); next <= ordinal; next++ {
			claims := slices.Clone(shared)
			for i, t := range templates {
				name := fmt.Sprint(t.Name, "-", set.Name, "-", first+next)
				name = cmp.Or(c.realNames[claimID(namespace, name)], name)
				if next > 0 && t.Spec.VolumeName != "" {
					c.neverBind(namespace, name) // the template names one volume, which the first pod's claim has
				}
				claims = append(claims, c.claim(namespace, name, &templates[i].Spec))
			}
			byOrdinal = append(byOrdinal, claims)
		}
		return byOrdinal[ordinal]
	}
}

// neverBind makes a claim that gets no volume, unless the input has that claim.
func (c *Claims) neverBind(namespace, name string) {
	if id := claimID(namespace, name); c.claims[id] == nil && c.byID[id] == nil {
		c.byID[id] = &Claim{Name: name, IsImmediate: true, index: len(c.byID)}
	}
}

func (c *Claims) claim(namespace, name string, template *corev1.PersistentVolumeClaimSpec) *Claim {
	id := claimID(namespace, name)
	if known := c.byID[id]; known != nil {
		return known
	}
	spec := ptr.Deref(template, corev1.PersistentVolumeClaimSpec{})
	if stated := c.claims[id]; stated != nil {
		spec = stated.Spec
	}
	claim := &Claim{Name: name, index: len(c.byID), volume: cmp.Or(c.volumes[spec.VolumeName], c.reserved[id])}
	c.byID[id] = claim
	if claim.volume == nil {
		claim.IsOnlyNamed = template == nil && c.claims[id] == nil
		c.findSupply(claim, id, &spec, !claim.IsOnlyNamed)
		claim.IsOfUnseenVolumes = c.lacksStaticVolumes(id, &spec, template != nil)
	}
	if template == nil && len(spec.AccessModes) == 1 {
		claim.IsForOneNode = spec.AccessModes[0] == corev1.ReadWriteOnce && claim.isAttached()
		claim.IsForOnePod = spec.AccessModes[0] == corev1.ReadWriteOncePod
	}
	return claim
}

// isAttached reports whether its volume is attached to a node. Only then is it kept from a second one.
func (c *Claim) isAttached() bool {
	if c.volume != nil {
		return c.volume.isAttached
	}
	return c.provisioner != nil && c.provisioner.attaches ||
		slices.ContainsFunc(c.candidates, func(v *Volume) bool { return v.isAttached })
}

// findSupply finds where an unbound claim can get a volume. isStated is false if only its name is known.
func (s *Storage) findSupply(claim *Claim, id string, spec *corev1.PersistentVolumeClaimSpec, isStated bool) {
	className := ptr.Deref(spec.StorageClassName, s.defaultClass)
	for _, pv := range s.free {
		if pv.Spec.StorageClassName == className && serves(pv, spec) {
			claim.candidates = append(claim.candidates, s.volumes[pv.Name])
		}
	}
	switch class := s.classes[className]; {
	case class != nil:
		claim.provisioner = s.newProvisioner(class, spec.AccessModes)
		waitsForPod := ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer
		claim.IsImmediate = spec.VolumeName == "" && !waitsForPod
	case len(claim.candidates) > 0:
		claim.IsImmediate = className == ""
	case s.unbindable[id], s.hasAllClasses && isStated && spec.VolumeName == "":
		claim.IsImmediate = true
	default:
		claim.provisioner = s.newProvisioner(&storagev1.StorageClass{}, spec.AccessModes)
	}
	claim.IsAssumed = claim.provisioner != nil && claim.provisioner.isAssumed
}

// lacksStaticVolumes reports whether a claim takes one of the volumes that were made beforehand, while the input has no
// such volume, and was not read from a cluster. Without a class that matters only for a StatefulSet's claim, since one
// volume is taken to be in one zone anyway.
func (s *Storage) lacksStaticVolumes(id string, spec *corev1.PersistentVolumeClaimSpec, isOfSet bool) bool {
	className := ptr.Deref(spec.StorageClassName, s.defaultClass)
	isStatic := isOfSet && ptr.Equal(spec.StorageClassName, ptr.To("")) ||
		s.classes[className] != nil && s.classes[className].Provisioner == noProvisioner
	isOfClass := func(pv *corev1.PersistentVolume) bool { return pv.Spec.StorageClassName == className }
	return isStatic && !s.hasAllClasses && !s.unbindable[id] && !slices.ContainsFunc(s.free, isOfClass)
}

// FollowsPod reports whether a new claim gets a volume wherever its pod goes.
func (s *Storage) FollowsPod(spec *corev1.PersistentVolumeClaimSpec) bool {
	var claim Claim
	s.findSupply(&claim, "", spec, true)
	return claim.IsEverywhere() || claim.IsProvisioned() && !claim.IsImmediate && !claim.NamesNodes()
}

func serves(pv *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaimSpec) bool {
	lacksMode := slices.ContainsFunc(claim.AccessModes, func(mode corev1.PersistentVolumeAccessMode) bool {
		return !slices.Contains(pv.Spec.AccessModes, mode)
	})
	return !lacksMode && pv.Spec.Capacity.Storage().Cmp(*claim.Resources.Requests.Storage()) >= 0 &&
		workload.Meets(pv.Labels, workload.Requirements(claim.Selector)...)
}
