package controlplane

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/topospread/topospread/internal/conformance/program"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

const isolated = "TOPOSPREAD_TEST_IS_ISOLATED"

// Isolate runs a test again in a network namespace that has only loopback, with some flags.
// It returns true there, and false outside once that run has ended.
func Isolate(t *testing.T, flags ...string) bool {
	if os.Getenv(isolated) != "" {
		socket := fixture.Must(unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0))(t)
		request := fixture.Must(unix.NewIfreq("lo"))(t)
		request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK)
		fixture.Must(0, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))(t)
		fixture.Must(0, unix.Close(socket))(t)
		return true
	}
	args := append([]string{"-test.run=^" + t.Name() + "$", "-test.v", "-test.timeout=40m"}, flags...)
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env = append(os.Environ(), isolated+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := cmd.CombinedOutput()
	t.Logf("%s", out)
	if err != nil {
		t.Error(err)
	}
	return false
}

// prepareFor makes sure that a controller can listen only on loopback, and installs the CRDs that lie beside it.
func (cp *ControlPlane) prepareFor(t *testing.T, name string) {
	t.Helper()
	for _, link := range fixture.Must(net.Interfaces())(t) {
		if link.Flags&net.FlagUp != 0 && link.Flags&net.FlagLoopback == 0 {
			t.Fatalf("%s would listen on %s", name, link.Name)
		}
	}
	program.Require(t, name)
	crds := fixture.Must(exec.LookPath(name))(t) + "-crds"
	cp.Kubectl(t, "apply", "--server-side", "--filename", crds)
	cp.Kubectl(t, "wait", "--for=condition=Established", "--timeout=2m", "--filename", crds)
}

// StartKarpenter starts it with its kwok provider, which has one type of instance: 2 CPUs, in zone-a to zone-c.
// Its ports cannot be bound to an address, so the test must be in [Isolate].
func (cp *ControlPlane) StartKarpenter(t *testing.T) {
	t.Helper()
	cp.prepareFor(t, "karpenter")

	var offerings []string
	for _, zone := range []string{"zone-a", "zone-b", "zone-c"} {
		offerings = append(offerings, fmt.Sprintf(`{"Price": 1, "Requirements": [
			{"key": "karpenter.sh/capacity-type", "operator": "In", "values": ["on-demand"]},
			{"key": "topology.kubernetes.io/zone", "operator": "In", "values": [%q]}]}`, zone))
	}
	program.WriteFile(t, cp.dir, "types.json", fmt.Appendf(nil, `[{"name": "small", "architecture": "amd64",
		"operatingSystems": ["linux"], "resources": {"cpu": "2", "memory": "8Gi"}, "offerings": [%s]}]`,
		strings.Join(offerings, ",")))
	ports := freePorts(t, 2)
	cp.start(t, "karpenter", "--disable-leader-election", "--metrics-port="+ports[0], "--health-probe-port="+ports[1],
		"--instance-types-file-path="+filepath.Join(cp.dir, "types.json"))
}
