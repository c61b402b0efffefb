package service

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

var (
	// saysHost matches the name of a setting whose value is a host even without a scheme or a port, such as DB_HOST.
	saysHost = regexp.MustCompile(`(?i)(host|hostname|addr|address|addresse|server|endpoint|url|uri|broker)s?$`)
	// saysNoCall matches the name of a setting that has a host which is not called, or not needed to serve:
	// a list of who may call, a name in a certificate or a token, or the place to which telemetry is sent.
	saysNoCall = regexp.MustCompile(`(?i)no.?proxy|allow|whitelist|trusted|origin|cors|csrf|redirect|callback|` +
		`advertise|issuer|audience|dns.?name|(^|[^a-z])sans?($|[^a-z])|image|` +
		`otel_|otlp|zipkin|jaeger|trac(e|ing)|statsd|telemetry|sentry`)
	// schemesWithoutHost have a bucket, a path or an identity where others have a host.
	schemesWithoutHost = []string{"s3", "s3a", "gs", "az", "azblob", "file", "unix", "sqlite", "spiffe", "docker"}
)

// servicesIn returns the Services that some settings of a pod in a namespace name as hosts.
func (g *Graph) servicesIn(namespace string, settings []setting) (named []*Service) {
	for _, s := range settings {
		addresses := addressesIn(s.value)
		if spellsOneHost(addresses) {
			continue
		}
		for _, a := range addresses {
			service := g.resolve(a.host, namespace)
			if service == nil || !service.listensOn(a.port) || saysNoCall.MatchString(s.name) {
				continue
			}
			isWholeValue := !strings.ContainsAny(strings.TrimSpace(s.value), " =")
			if a.isSurelyOne || isWholeValue && saysHost.MatchString(s.name) {
				named = append(named, service)
			}
		}
	}
	return named
}

// spellsOneHost recognises the names for a certificate, as in "web,web.shop.svc".
func spellsOneHost(addresses []address) bool {
	return len(addresses) > 1 && strings.HasPrefix(addresses[1].host, addresses[0].host+".")
}

// An address is a word that may name a host.
type address struct {
	host string
	// port is 0 if the word has none.
	port int
	// isSurelyOne says that it has a scheme, a port or the domain svc. A bare "redis" may be anything.
	isSurelyOne bool
}

// addressesIn splits a value such as "postgres://user@db:5432/shop" or "cache-a:6379,cache-b:6379".
func addressesIn(value string) (addresses []address) {
	isSeparator := func(r rune) bool { return r <= ' ' || strings.ContainsRune(`,;"'=[]`, r) }
	for word := range strings.FieldsFuncSeq(value, isSeparator) {
		scheme, rest, isURL := strings.Cut(word, "://")
		switch {
		case !isURL:
			rest = word
		case slices.Contains(schemesWithoutHost, scheme):
			continue
		case scheme == "dns": // gRPC writes dns:///host:port
			rest = strings.TrimPrefix(rest, "/")
		}
		authority, _, hasPath := strings.Cut(rest, "/")
		hasUser := strings.Contains(authority, "@")
		host, portText, hasPort := strings.Cut(authority[strings.LastIndex(authority, "@")+1:], ":")
		port, err := strconv.Atoi(portText)
		isQualified := strings.HasSuffix(host, ".svc") || strings.Contains(host, ".svc.")
		isSurelyOne := isURL || isQualified || err == nil
		if isSurelyOne || !hasPort && !hasPath && !hasUser {
			addresses = append(addresses, address{host, port, isSurelyOne})
		}
	}
	return addresses
}

// resolve finds a Service as the cluster's DNS does for a pod in a namespace. The forms are "db", "db.shop",
// "db.shop.svc" and "db.shop.svc.cluster.local". For a headless Service, a pod's name may come first.
func (g *Graph) resolve(host, namespace string) *Service {
	host = strings.TrimSuffix(strings.TrimSuffix(host, "."), ".svc.cluster.local")
	parts := strings.Split(strings.TrimSuffix(host, ".svc"), ".")
	lookUp := func(parts []string) *Service {
		switch len(parts) {
		case 1:
			return g.services[types.NamespacedName{Namespace: namespace, Name: parts[0]}]
		case 2:
			return g.services[types.NamespacedName{Namespace: parts[1], Name: parts[0]}]
		}
		return nil
	}
	if service := lookUp(parts); service != nil {
		return service
	}
	if service := lookUp(parts[1:]); service != nil && service.isHeadless() && endsInOrdinal.MatchString(parts[0]) {
		return service
	}
	return nil
}

var endsInOrdinal = regexp.MustCompile(`-\d+$`)

func (s *Service) isHeadless() bool { return s.Spec.ClusterIP == corev1.ClusterIPNone }

// listensOn tells the address "redis:6379" from the image "redis:7". A headless Service leads to any port of its pods.
func (s *Service) listensOn(port int) bool {
	const firstUsualPort = 80
	if port == 0 || (s.isHeadless() || len(s.Spec.Ports) == 0) && port >= firstUsualPort {
		return true
	}
	return slices.ContainsFunc(s.Spec.Ports, func(p corev1.ServicePort) bool { return int(p.Port) == port })
}
