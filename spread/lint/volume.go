package lint

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
)

// claimsOf returns a function that gives the PersistentVolumeClaims of the pod with an ordinal.
func (s *Subject) claimsOf() func(ordinal int) []*model.Claim {
	set, _ := s.pods.Typed.(*appsv1.StatefulSet)
	return model.NewClaims(s.env.related.Storage).Of(s.pods.Namespace(), s.pods.Spec, set)
}

func sharedVolume(s *Subject) *draft {
	replicas, _ := s.mostReplicas()
	if replicas < 2 || !s.pods.HasClaims() {
		return nil
	}
	for _, claim := range s.claimsOf()(0) {
		if !claim.IsForOneNode && !claim.IsForOnePod {
			continue
		}
		effect := "ReadWriteOnce, so only those on one node can start"
		if claim.IsForOnePod {
			effect = "ReadWriteOncePod, so only one can run"
		}
		volume := slices.IndexFunc(s.pods.Spec.Volumes, func(v corev1.Volume) bool {
			return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim.Name
		})
		path := s.pods.Kind.PodSpec().Child("volumes").Index(volume)
		return found(path, "%d replicas share the claim %s, which is %s; "+
			"give each its own with volumeClaimTemplates, or use ReadWriteMany storage", replicas, claim.Name, effect)
	}
	return nil
}

func volumeSkew(c constraint) *draft {
	if c.pods.Kind != workload.StatefulSet || !c.pods.HasClaims() || !c.isHard() || !c.spreadsOwnPods() {
		return nil
	}
	counts := map[string]int{}
	if nodes := c.nodeSurvey(); nodes != nil {
		for domain := range nodes.domains {
			counts[domain] = 0
		}
	}
	var pinned []string
	claimsOf := c.claimsOf()
	for ordinal := range c.pods.Replicas {
		domain, ok := c.pinnedDomain(claimsOf(ordinal))
		if !ok {
			break
		}
		counts[domain] = 0
		pinned = append(pinned, domain)
	}
	for ordinal, domain := range pinned {
		counts[domain]++
		if counts[domain]-slices.Min(slices.Collect(maps.Values(counts))) > int(c.MaxSkew) {
			return found(c.field("whenUnsatisfiable"),
				"the volume of pod %s-%d is in %s, where the pod would exceed maxSkew, "+
					"so it stays Pending; move the volume, or use ScheduleAnyway",
				c.pods.Meta.GetName(), ordinal, domain)
		}
	}
	return nil
}

// pinnedDomain returns the domain to which an existing volume ties a pod.
func (c constraint) pinnedDomain(claims []*model.Claim) (domain string, ok bool) {
	for _, claim := range claims {
		if claim.Volume() == nil {
			continue
		}
		if domains := c.domainsOf(claim.Volume()); len(domains) == 1 {
			return domains[0], true
		}
	}
	return "", false
}

// domainsOf returns the domains from which a volume can be reached, or nil if that is not known.
func (c constraint) domainsOf(volume *model.Volume) (domains []string) {
	for i := range c.env.Nodes {
		node := &c.env.Nodes[i]
		if hasLabel(node, c.TopologyKey) && volume.IsReachedBy(node) && volume.IsInZoneOf(node) {
			domains = append(domains, node.Labels[c.TopologyKey])
		}
	}
	if len(domains) > 0 || volume.Required == nil {
		return slices.Compact(slices.Sorted(slices.Values(domains)))
	}
	key := c.TopologyKey
	for _, term := range volume.Required.NodeSelectorTerms {
		for _, e := range term.MatchExpressions {
			// A storage driver has its own label for the zone, such as topology.gke.io/zone.
			if c.TopologyKey == corev1.LabelTopologyZone && strings.HasSuffix(e.Key, "/zone") {
				key = e.Key
			}
		}
	}
	return selectedValues(volume.Required, key)
}
