package controlplane

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/topospread/topospread/internal/conformance/program"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

// The operators listen on every address or look names up in DNS, so a test that starts one must be in [Isolate].

// StartCloudNativePG starts that operator. It makes a Cluster's second pod only once the first answers as PostgreSQL.
func (cp *ControlPlane) StartCloudNativePG(t *testing.T) {
	t.Helper()
	cp.prepareFor(t, "cloudnative-pg")
	// No webhook is registered, but the operator wants a certificate for them, and a program to give to its pods.
	t.Setenv("WEBHOOK_CERT_DIR", filepath.Join(cp.dir, "certs"))
	t.Setenv("OPERATOR_NAMESPACE", "default")
	t.Setenv("PLUGIN_SOCKET_DIR", t.TempDir())
	fixture.Must(os.Stat(filepath.Join(cp.dir, "certs", "apiserver.crt")))(t)
	program.WriteFile(t, cp.dir, "operator/manager_amd64", nil)
	cp.start(t, "cloudnative-pg", "controller", "--metrics-bind-address=0")
}

// StartPrometheusOperator starts that operator.
func (cp *ControlPlane) StartPrometheusOperator(t *testing.T) {
	t.Helper()
	cp.prepareFor(t, "prometheus-operator")
	cp.start(t, "prometheus-operator", "--web.listen-address=127.0.0.1:"+freePorts(t, 1)[0])
}

// StartECK starts Elastic's operator. Nothing answers it as Elasticsearch, so the health of every cluster is unknown.
func (cp *ControlPlane) StartECK(t *testing.T) {
	t.Helper()
	cp.prepareFor(t, "elastic-operator")
	cp.start(t, "elastic-operator", "manager", "--operator-namespace=default", "--enable-leader-election=false",
		"--disable-telemetry", "--metrics-port=0")
}
