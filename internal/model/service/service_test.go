package service_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/model/service"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

func graphOf(t testing.TB, documents ...string) *service.Graph {
	t.Helper()
	objects := fixture.Objects(t, []byte(strings.Join(documents, "")))
	return service.New(fixture.Must(inventory.New(objects, nil))(t), objects)
}

func deployment(name, container string) string {
	return fixture.Workload("Deployment", name, "replicas: 2", "containers: [{name: main, "+container+"}]")
}

func serviceOf(name, spec string) string {
	return fixture.Object("v1", "Service", name, "spec: {selector: {app: "+name+"}, "+spec+"}")
}

// served returns a Deployment and its Service, which has the port 6379.
func served(name string) string {
	return deployment(name, "") + serviceOf(name, "ports: [{port: 6379}]")
}

func inNamespace(namespace, documents string) string {
	return strings.ReplaceAll(documents, "metadata: {name:", "metadata: {namespace: "+namespace+", name:")
}

func names(nodes []*service.Node) string {
	var all []string
	for _, node := range nodes {
		all = append(all, node.Meta.GetName())
	}
	return strings.Join(all, " ")
}

func TestExposure(t *testing.T) {
	route := func(parent, backend string) string {
		return fixture.Object("gateway.networking.k8s.io/v1", "GRPCRoute", "r", "spec: {parentRefs: ["+parent+"], rules: [{backendRefs: ["+backend+"]}]}")
	}
	ingress := func(spec string) string {
		return fixture.Object("networking.k8s.io/v1", "Ingress", "i", "spec: {"+spec+"}")
	}
	plain := serviceOf("web", "")
	for _, tc := range []struct {
		name, objects string
		want          service.Exposure
	}{
		{"no Service", "", service.None},
		{"a Service of another namespace", inNamespace("other", plain), service.None},
		{"a Service", plain, service.Internal},
		{"a NodePort", serviceOf("web", "type: NodePort"), service.Public},
		{"a LoadBalancer", serviceOf("web", "type: LoadBalancer"), service.Public},
		{"an Ingress's path", plain + ingress("rules: [{host: a}, {http: {paths: [{backend: {service: {name: web, port: {number: '${PORT}'}}}}]}}]"), service.Public},
		{"an Ingress's default", plain + ingress("defaultBackend: {service: {name: web}}"), service.Public},
		{"an Ingress of another namespace", plain + inNamespace("other", ingress("defaultBackend: {service: {name: web}}")), service.Internal},
		{"a Gateway's route", plain + route("{name: gateway}", "{name: web}"), service.Public},
		{"a route from another namespace", plain + inNamespace("edge", route("{name: gateway}", "{name: web, namespace: default}")), service.Public},
		{"a route of a mesh", plain + route("{kind: Service, name: web}", "{name: web}"), service.Internal},
		{"a route to another kind", plain + route("{name: gateway}", "{kind: Bucket, name: web}"), service.Internal},
		{"an APIService", plain + fixture.Object("apiregistration.k8s.io/v1", "APIService", "a", "spec: {service: {name: web, namespace: default}}"), service.Cluster},
		{"a webhook", plain + webhook("web", "failurePolicy: Ignore"), service.Cluster},
	} {
		if got := graphOf(t, deployment("web", ""), tc.objects).Nodes[0].Exposure; got != tc.want {
			t.Errorf("with %s the exposure is %s, want %s", tc.name, got, tc.want)
		}
	}
}

func TestHostsInSettings(t *testing.T) {
	others := served("redis") + inNamespace("mail", served("relay")) + deployment("db", "") + serviceOf("db", "clusterIP: None") +
		fixture.Object("v1", "ConfigMap", "one", "data: {CACHE_HOST: redis}")
	env := func(name, value string) string { return fmt.Sprintf("env: [{name: %s, value: %q}]", name, value) }
	for container, want := range map[string]string{
		env("CACHE", "redis:6379"):                                                        "redis",
		env("CACHE_HOST", "redis"):                                                        "redis",
		env("CACHE", "redis://user:secret@redis/0"):                                       "redis",
		env("CACHE", "dns:///redis:6379"):                                                 "redis",
		env("DB", "jdbc:postgresql://db:5432/shop"):                                       "db",
		env("PEERS", "db-0.db:5432,db-1.db.default.svc.cluster.local:5432"):               "db",
		env("SMTP", "relay.mail.svc.cluster.local."):                                      "relay",
		env("SMTP_SERVER", "relay.mail"):                                                  "relay",
		"args: [--host, redis, --db=db:5432]":                                             "redis db",
		"command: [sh, -c, 'exec app --cache redis:6379']":                                "redis",
		"envFrom: [{configMapRef: {name: one}}]":                                          "redis",
		"env: [{name: A, value: redis}, {name: B, value: 'http://$(A)/v1'}]":              "redis",
		"env: [{name: HOST, valueFrom: {configMapKeyRef: {name: one, key: CACHE_HOST}}}]": "redis",

		env("CACHE_TYPE", "redis"):                         "",
		env("SIDECAR", "redis:7"):                          "",
		env("SIDECAR", "db:16"):                            "",
		env("CACHE", "redis:8080"):                         "",
		env("SMTP_HOST", "relay"):                          "",
		env("CACHE_HOST", "redis.example.com"):             "",
		env("CACHE", "redis://cache.example.com"):          "",
		env("CACHE_URL", "https://example.com/redis"):      "",
		env("BACKUP_URL", "s3://redis/dumps"):              "",
		env("NO_PROXY", "redis.default.svc"):               "",
		env("ALLOWED_ORIGINS", "http://redis"):             "",
		env("OTEL_EXPORTER_OTLP_ENDPOINT", "http://redis"): "",
		env("ADMIN_ADDRESS", "root@redis"):                 "",
		env("SELF", "web:6379"):                            "",
		"args: ['--host=redis,redis.default.svc']":         "",
		"args: [--server, --verbose, redis]":               "",
		"command: [redis]":                                 "",
		"envFrom: [{secretRef: {name: one}}]":              "",
	} {
		g := graphOf(t, deployment("web", container), serviceOf("web", ""), others)
		if got := names(g.Nodes[0].DependsOn()); got != want {
			t.Errorf("with %s it depends on %q, want %q", container, got, want)
		}
	}
}

func TestASharedAddressBookMakesNoEdge(t *testing.T) {
	const takesIt = "envFrom: [{configMapRef: {name: all}}]"
	rest := served("cart") + served("ads") + fixture.Object("v1", "ConfigMap", "all", "data: {ADS_HOST: ads, CART_HOST: cart}")
	if got := names(graphOf(t, deployment("web", takesIt), rest).Nodes[0].Calls); got != "ads cart" {
		t.Errorf("the only reader calls %q, want ads and cart", got)
	}
	if got := names(graphOf(t, deployment("web", takesIt), deployment("batch", takesIt), rest).Nodes[0].Calls); got != "" {
		t.Errorf("one of two readers calls %q, though nothing says which of them calls whom", got)
	}
}

func dependingOn(name, entries, container string) string {
	return strings.Replace(deployment(name, container), "metadata: {", "metadata: {annotations: {topospread/depends-on: '"+entries+"'}, ", 1)
}

func TestTheAnnotationAddsAndRemovesEdges(t *testing.T) {
	web := dependingOn("web", "db, mail/relay, StatefulSet/default/queue, -ads, typo", "args: ['ads:6379']")
	g := graphOf(t, web, served("ads"), served("db"), inNamespace("mail", served("relay")), served("queue"), fixture.Workload("StatefulSet", "queue", "", ""))
	node := g.Nodes[0]
	if got := names(node.DependsOn()); got != "db relay queue" || node.Calls[2].KindName != "StatefulSet" {
		t.Errorf("it depends on %q, want db, relay and the StatefulSet queue", got)
	}
	if !slices.Equal(node.Unresolved, []string{"typo"}) {
		t.Errorf("the entries without a workload are %q, want typo", node.Unresolved)
	}
}

func TestAFailureImpairsOthersAtAnyDistance(t *testing.T) {
	g := graphOf(t, dependingOn("a", "b", ""), dependingOn("b", "a", ""), dependingOn("c", "b", ""), deployment("d", ""))
	for failing, want := range map[int]string{1: "b c", 2: "a b c"} {
		impaired := g.Impaired(g.Nodes[:failing])
		if got := names(slices.DeleteFunc(slices.Clone(g.Nodes), func(n *service.Node) bool { return !impaired[n] })); got != want {
			t.Errorf("a failure of %s impairs %q, want %q", names(g.Nodes[:failing]), got, want)
		}
	}
}

// webhook returns a configuration of one webhook, which is for the creation of pods unless fields has rules.
func webhook(server, fields string) string {
	if !strings.Contains(fields, "rules:") {
		fields = "rules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}], " + fields
	}
	return fixture.Object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", server,
		fmt.Sprintf("webhooks: [{name: %s.example.com, clientConfig: {service: {name: %[1]s, namespace: default}}, %s}]", server, fields))
}

func deadlocksOf(g *service.Graph) string {
	var all []string
	for _, node := range g.Nodes {
		for _, d := range node.Deadlocks {
			all = append(all, node.Meta.GetName()+map[bool]string{true: "?"}[d.Doubt != ""])
		}
	}
	return strings.Join(all, " ")
}

func TestDeadlocks(t *testing.T) {
	without := func(app string) string {
		return "objectSelector: {matchExpressions: [{key: app, operator: NotIn, values: [" + app + "]}]}"
	}
	const optOut = "namespaceSelector: {matchExpressions: [{key: skip, operator: DoesNotExist}]}"
	const condition = "matchConditions: [{name: c, expression: 'true'}]"
	namespace := func(labels string) string {
		return "---\n{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {" + labels + "}}}\n"
	}
	secondServer := strings.Replace(deployment("spare", ""), "labels: {app: spare}", "labels: {app: spare, serves: a}", 1) +
		fixture.Object("v1", "Service", "both", "spec: {selector: {serves: a}}") +
		strings.Replace(deployment("main", ""), "labels: {app: main}", "labels: {app: main, serves: a}", 1)
	for _, tc := range []struct{ name, objects, want string }{
		{"its own pods", webhook("a", ""), "a"},
		{"it fails open", webhook("a", "failurePolicy: Ignore"), ""},
		{"only updates", webhook("a", "rules: [{apiGroups: ['*'], apiVersions: ['*'], operations: [UPDATE], resources: ['*']}]"), ""},
		{"its pods are left out", webhook("a", without("a")), ""},
		{"a circle", webhook("a", without("a")) + webhook("b", without("b")), "a b"},
		{"a chain", webhook("a", without("a")) + webhook("b", without("a, b")), ""},
		{"one that only waits for a deadlock", webhook("a", "") + webhook("b", without("a, b")), "a"},
		{"a server that is left out", secondServer + webhook("both", without("spare")), ""},
		{"a label that the namespace has", webhook("a", optOut) + namespace("skip: x"), ""},
		{"a label that the namespace lacks", webhook("a", optOut) + namespace(""), "a"},
		{"a namespace that is not in the input", webhook("a", optOut), "a?"},
		{"a namespace that has not opted in", webhook("a", "namespaceSelector: {matchLabels: {inject: enabled}}"), ""},
		{"a condition", webhook("a", condition), "a?"},
		{"a circle with a condition", webhook("a", without("a")) + webhook("b", without("b")+", "+condition), "a? b?"},
	} {
		if got := deadlocksOf(graphOf(t, served("a"), served("b"), tc.objects)); got != tc.want {
			t.Errorf("%s: the deadlocks are %q, want %q", tc.name, got, tc.want)
		}
	}
}

func TestOnlyAWebhookThatSurelyMatchesIsADependency(t *testing.T) {
	for fields, want := range map[string]string{"": "a", "failurePolicy: Ignore": "", "matchConditions: [{name: c, expression: 'true'}]": ""} {
		if got := names(graphOf(t, deployment("web", ""), served("a"), webhook("a", fields)).Nodes[0].AdmittedBy); got != want {
			t.Errorf("with %q it is admitted by %q, want %q", fields, got, want)
		}
	}
}

func TestReplicasWithoutAProbe(t *testing.T) {
	plain := serviceOf("web", "")
	for _, tc := range []struct {
		name, objects string
		isUnprobed    bool
	}{
		{"no probe", deployment("web", "") + plain, true},
		{"a readiness probe", deployment("web", "readinessProbe: {}") + plain, false},
		{"a startup probe", deployment("web", "startupProbe: {}") + plain, false},
		{"an injected container", deployment("web", "image: auto") + plain, false},
		{"no Service", deployment("web", ""), false},
		{"one replica", fixture.Workload("Deployment", "web", "replicas: 1", "") + plain, false},
		{"a Service for metrics", deployment("web", "") + serviceOf("web", "ports: [{name: http-metrics, port: 9090}]"), false},
		{"a Service that takes unready pods", deployment("web", "") + serviceOf("web", "publishNotReadyAddresses: true"), false},
		{"running pods alone", fixture.RunningPod("web", 0, "a", true) + fixture.RunningPod("web", 1, "a", true) + plain, false},
	} {
		if got := graphOf(t, tc.objects).Nodes[0].UnprobedService() != nil; got != tc.isUnprobed {
			t.Errorf("%s: unprobed is %t", tc.name, got)
		}
	}
}

func TestALocalPolicyThatDropsNothing(t *testing.T) {
	for name, objects := range map[string]string{
		"a LoadBalancer": deployment("web", "") + serviceOf("web", "type: LoadBalancer, externalTrafficPolicy: Local"),
		"a DaemonSet":    fixture.Workload("DaemonSet", "web", "", "") + serviceOf("web", "internalTrafficPolicy: Local"),
	} {
		if field := graphOf(t, objects).Nodes[0].Services[0].LocalPolicy(); field != "" {
			t.Errorf("%s is said to drop traffic for its %s", name, field)
		}
	}
}

// BenchmarkGraph has workloads that each call the next three, under one webhook. The last one fails.
func BenchmarkGraph(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		objects := fixture.Objects(b, []byte(webhook("app0", "")))
		for i := range count {
			name, args := fmt.Sprint("app", i), fmt.Sprintf("args: ['app%d:6379', 'app%d:6379', 'http://app%d']", i+1, i+2, i+3)
			objects = append(objects, fixture.Objects(b, []byte(deployment(name, args)+serviceOf(name, "")))...)
		}
		inv := fixture.Must(inventory.New(objects, nil))(b)
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				g := service.New(inv, objects)
				if impaired := len(g.Impaired(g.Nodes[count-1:])); impaired != count-1 {
					b.Fatalf("%d workloads are impaired", impaired)
				}
			}
		})
	}
}
