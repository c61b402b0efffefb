// Package nodelabel knows the standard labels of nodes, their old names, and how people misspell them.
package nodelabel

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/text/phrase"
)

var (
	deprecated = map[string]string{
		corev1.LabelFailureDomainBetaZone:   corev1.LabelTopologyZone,
		corev1.LabelFailureDomainBetaRegion: corev1.LabelTopologyRegion,
		corev1.LabelInstanceType:            corev1.LabelInstanceTypeStable,
		"beta.kubernetes.io/arch":           corev1.LabelArchStable,
		"beta.kubernetes.io/os":             corev1.LabelOSStable,
	}
	// byName is indexed by what people write after the slash.
	byName = map[string]string{
		"zone": corev1.LabelTopologyZone, "region": corev1.LabelTopologyRegion,
		"hostname": corev1.LabelHostname, "host": corev1.LabelHostname, "node": corev1.LabelHostname,
	}
	names    = []string{"zone", "region", "hostname", "host", "node"}
	standard = []string{corev1.LabelTopologyZone, corev1.LabelTopologyRegion, corev1.LabelHostname}
	// Under these prefixes only Kubernetes names labels, so one that it does not know is a mistake.
	reservedPrefixes = []string{
		"topology.kubernetes.io", "kubernetes.io", "topology.k8s.io", "k8s.io", "node.kubernetes.io",
		"failure-domain.kubernetes.io", "failure-domain.beta.kubernetes.io", "beta.kubernetes.io",
	}
)

// Successor returns the label that has replaced a deprecated one, or "".
func Successor(key string) string { return deprecated[key] }

// Named returns the standard label for a bare word such as zone, or "".
func Named(word string) string { return byName[strings.ToLower(word)] }

// Meant returns the standard label that key is likely a mistake for, or "".
func Meant(key string) string {
	cut := strings.LastIndexAny(key, "/.")
	if cut < 0 || deprecated[key] != "" || slices.Contains(standard, key) {
		return ""
	}
	lower := strings.ToLower(key)
	_, isNearReserved := phrase.Nearest(key[:cut], reservedPrefixes)
	// A vendor's prefix, such as topology.gke.io, is only a few letters from a reserved one.
	looksLikeKubernetes := strings.Contains(lower, "kub") && strings.Contains(key, "te")
	if !isNearReserved || !looksLikeKubernetes && !slices.Contains(reservedPrefixes, strings.ToLower(key[:cut])) {
		return ""
	}
	name, _ := phrase.Nearest(key[cut+1:], names)
	return byName[name]
}
