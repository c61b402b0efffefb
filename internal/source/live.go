package source

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/render/operator"
	"github.com/topospread/topospread/internal/render/sandbox"
)

// A Live says how to reach a running cluster, which is only ever read.
type Live struct {
	Context, Kubeconfig, Namespace string
	// Stderr gets kubectl's messages at once, since one may be a login prompt.
	Stderr io.Writer
}

// The resources that bear on where the pods of any workload go. A cluster need not have them all.
var (
	clusterResources = []string{
		"nodes", "namespaces", "persistentvolumes", "storageclasses.storage.k8s.io", "csidrivers.storage.k8s.io",
		"priorityclasses.scheduling.k8s.io", "nodepools.karpenter.sh", "deviceclasses.resource.k8s.io",
		"clusterpolicies.kyverno.io", "mutatingpolicies.policies.kyverno.io",
		"mutatingadmissionpolicies.admissionregistration.k8s.io", "assign.mutations.gatekeeper.sh",
		"mutatingwebhookconfigurations.admissionregistration.k8s.io",
		"validatingwebhookconfigurations.admissionregistration.k8s.io", "apiservices.apiregistration.k8s.io",
	}
	namespacedResources = []string{
		"pods", "services", "poddisruptionbudgets.policy", "horizontalpodautoscalers.autoscaling",
		"persistentvolumeclaims", "resourcequotas", "limitranges", "policies.kyverno.io", "scaledobjects.keda.sh",
		"ingresses.networking.k8s.io", "httproutes.gateway.networking.k8s.io", "grpcroutes.gateway.networking.k8s.io",
		"tlsroutes.gateway.networking.k8s.io", "tcproutes.gateway.networking.k8s.io",
		"udproutes.gateway.networking.k8s.io",
	}
	workloadResources = []string{"deployments.apps", "statefulsets.apps", "daemonsets.apps"}
)

const kubectlOutput = "kubectl's output"

func (l Live) command(args ...string) (*exec.Cmd, error) {
	if !sandbox.IsInstalled("kubectl") {
		return nil, errors.New("cannot run kubectl, which is not on PATH; install it, or give its output as a file")
	}
	for _, flag := range [][2]string{{"context", l.Context}, {"kubeconfig", l.Kubeconfig}} {
		if flag[1] != "" {
			args = append(args, "--"+flag[0]+"="+flag[1])
		}
	}
	cmd := exec.Command("kubectl", args...)
	cmd.Stderr = l.Stderr
	return cmd, nil
}

// ask returns the output also if kubectl fails, since it may have done a part.
func (l Live) ask(args ...string) (string, error) {
	cmd, err := l.command(args...)
	if err != nil {
		return "", err
	}
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("kubectl %s failed: %w", args[0], err)
	}
	return string(out), err
}

// Get returns the input that kubectl gives for some resources, in the namespace or else in all.
func (l Live) Get(resources ...string) Input {
	return Input{
		Name: kubectlOutput, open: func() (io.ReadCloser, error) { return l.list(resources, l.Namespace, nil) },
	}
}

// A Server is a cluster that has answered.
type Server struct {
	Live
	Version string
	// DefaultNamespace is where kubectl apply would put an object that names none.
	DefaultNamespace string

	served []string
	reader *Reader
}

// Connect asks a cluster what it is. What may not be listed later goes into the reader's account.
func (l Live) Connect(r *Reader) (*Server, error) {
	var versions struct {
		ServerVersion struct {
			GitVersion string `json:"gitVersion"`
		} `json:"serverVersion"`
	}
	out, err := l.ask("version", "--output=json")
	if err := cmp.Or(err, json.Unmarshal([]byte(out), &versions)); err != nil {
		return nil, err
	}
	served, err := l.ask("api-resources", "--output=name", "--verbs=list")
	if served == "" { // it also fails if a single extension is down
		return nil, err
	}
	namespace, err := l.ask("config", "view", "--minify", "--output=jsonpath={..namespace}")
	if err != nil {
		namespace = "" // in a pod there is no context
	}
	return &Server{
		Live: l, Version: versions.ServerVersion.GitVersion,
		DefaultNamespace: cmp.Or(l.Namespace, namespace, "default"),
		served:           strings.Fields(served), reader: r,
	}, nil
}

// Cluster returns the input with all that manifests would meet if they were deployed, in every namespace.
func (s *Server) Cluster() Input { return s.get(clusterResources, namespacedResources) }

// Everything returns the input with the cluster and its workloads.
func (s *Server) Everything() Input {
	return s.get(clusterResources, namespacedResources, workloadResources, adaptedResources())
}

// Workloads returns the input with the workloads and pods of the namespace.
func (s *Server) Workloads() Input {
	resources := slices.Concat([]string{"pods"}, workloadResources, s.servedOf(adaptedResources()))
	passOver := func(forbidden []string) (io.ReadCloser, error) {
		for _, resource := range forbidden {
			if !slices.Contains(adaptedResources(), resource) {
				return nil, fmt.Errorf("kubectl may not list the %s in %s; grant that", resource, s.Namespace)
			}
			s.reader.unlisted = append(s.reader.unlisted,
				Omission{Cause: Forbidden, File: kubectlOutput, Detail: resource})
		}
		return s.list(nil, "", nil)
	}
	open := func() (io.ReadCloser, error) { return s.list(resources, s.Namespace, passOver) }
	return Input{Name: kubectlOutput, open: open}
}

// adaptedResources are the operators' resources for which we ship an adapter.
func adaptedResources() (resources []string) {
	for _, adapter := range operator.Embedded() {
		resources = append(resources, adapter.Resource())
	}
	return resources
}

func (s *Server) servedOf(resources []string) []string {
	return slices.DeleteFunc(resources, func(name string) bool { return !slices.Contains(s.served, name) })
}

// get lists in all namespaces, and in one where only that is allowed.
func (s *Server) get(groups ...[]string) Input {
	resources := s.servedOf(slices.Concat(groups...))
	passOver := func(resource, where string) {
		s.reader.unlisted = append(s.reader.unlisted,
			Omission{Cause: Forbidden, File: kubectlOutput, Detail: resource + where})
	}
	retry := func(forbidden []string) (io.ReadCloser, error) {
		if slices.Contains(forbidden, "nodes") {
			return nil, errors.New("kubectl may not list the nodes; grant that, " +
				"or give the cluster with --nodes or --zones")
		}
		var namespaced []string
		for _, resource := range forbidden {
			if slices.Contains(clusterResources, resource) {
				passOver(resource, "")
			} else {
				passOver(resource, ", outside the namespace "+s.DefaultNamespace)
				namespaced = append(namespaced, resource)
			}
		}
		return s.list(namespaced, s.DefaultNamespace, func(forbidden []string) (io.ReadCloser, error) {
			for _, resource := range forbidden {
				passOver(resource, ", in the namespace "+s.DefaultNamespace)
			}
			return s.list(nil, "", nil)
		})
	}
	return Input{Name: kubectlOutput, open: func() (io.ReadCloser, error) { return s.list(resources, "", retry) }}
}

// APIVersions returns those that the cluster serves, which charts ask for.
func (l Live) APIVersions() ([]string, error) {
	out, err := l.ask("api-versions")
	return append([]string{}, strings.Fields(out)...), err
}
