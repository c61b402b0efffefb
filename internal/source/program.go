package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
)

// output runs one of the user's programs, and returns what it prints. The error quotes its complaint.
func output(name string, args ...string) (io.ReadCloser, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(name, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %s failed: %w\n%s", name, args[0], err, &stderr)
	}
	return io.NopCloser(bytes.NewReader(out)), nil
}

func isInstalled(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil
}

// A Live says how to reach a running cluster.
type Live struct {
	Context, Kubeconfig, Namespace string
	// Stderr gets kubectl's messages at once, since one may be a login prompt.
	Stderr io.Writer
}

// Get returns the input that the user's kubectl gives for some resources. It only reads the cluster.
func (l Live) Get(resources ...string) Input {
	args := []string{"get", strings.Join(resources, ","), "--output=json"}
	if l.Namespace == "" {
		args = append(args, "--all-namespaces")
	}
	for _, flag := range [][2]string{{"namespace", l.Namespace}, {"context", l.Context}, {"kubeconfig", l.Kubeconfig}} {
		if flag[1] != "" {
			args = append(args, "--"+flag[0]+"="+flag[1])
		}
	}
	return Input{Name: "kubectl's output", open: func() (io.ReadCloser, error) {
		if !isInstalled("kubectl") {
			return nil, errors.New("cannot run kubectl, which is not on PATH; install it, or give its output as a file")
		}
		k := &kubectl{cmd: exec.Command("kubectl", args...)}
		k.cmd.Stderr = l.Stderr
		var err error
		k.Reader, err = k.cmd.StdoutPipe()
		if err != nil {
			return nil, err
		}
		return k, k.cmd.Start()
	}}
}

// kubectl is the output of a running command.
type kubectl struct {
	io.Reader
	cmd *exec.Cmd
}

func (k *kubectl) Close() error {
	_, _ = io.Copy(io.Discard, k.Reader) // so that it can end
	if err := k.cmd.Wait(); err != nil {
		return fmt.Errorf("kubectl get %s failed: %w", k.cmd.Args[2], err)
	}
	return nil
}

// clusterResources are those that bear on where the pods of any workload go.
var clusterResources = []string{
	"nodes", "namespaces", "pods", "services", "poddisruptionbudgets", "horizontalpodautoscalers",
	"persistentvolumes", "persistentvolumeclaims", "storageclasses", "priorityclasses",
}

// Cluster returns the input with all that manifests would meet if they were deployed.
func (l Live) Cluster() Input { return l.Get(clusterResources...) }

// Everything returns the input with the cluster and its workloads.
func (l Live) Everything() Input {
	return l.Get(append(slices.Clip(clusterResources), "deployments", "statefulsets", "daemonsets")...)
}
