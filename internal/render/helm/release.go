package helm

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/render"
)

// A Release renders a chart.
type Release struct {
	Chart Chart
	// Name defaults to that of the chart's folder. Without a Namespace, the objects that name none stay so.
	Name, Namespace string
	// Values come in rising order of precedence, and Parameters after them all.
	Values     []Values
	Parameters []Parameter
	// Spare, if set, is where values that win could be added, should the last ones serve other releases too.
	Spare *render.Resource
	// ChartValues are files in the chart, which come before all others.
	ChartValues []string
	// ReplacesDefaults leaves out the chart's values.yaml.
	ReplacesDefaults bool
	// KubeVersion, if set, stands for the cluster's. APIs are added to the cluster's.
	KubeVersion string
	APIs        []string
	SkipsSchema bool
	// Declaration, if set, is where a person finds the release.
	Declaration *render.Resource

	// Render sets these. folders has that of the chart, and then those of the dependencies that were added.
	folders  []string
	isPulled bool
	files    *render.Files
	text     []byte
}

// Values are one layer of a release's.
type Values struct {
	render.Resource
	// Text is what helm is given. It defaults to the object.
	Text     []byte
	IsSecret bool
}

// ValuesOf returns the layer that is a file's text.
func ValuesOf(name string, text []byte) Values {
	return Values{Resource: render.Document(name, text), Text: append([]byte{}, text...)}
}

// A Parameter is the argument of helm's --set, or of another Flag such as --set-string.
type Parameter struct {
	Flag, Argument string
	// File is the content of the file that --set-file names.
	File []byte
	// IsSecret says that it is written in no file of the repository.
	IsSecret bool
}

func (r *Release) String() string {
	if r.Name != "" {
		return "the release " + r.Name + " of the chart " + cmp.Or(r.Chart.Folder, r.Chart.Name)
	}
	return "the chart " + r.Chart.Folder
}

var notInAName = regexp.MustCompile(`[^a-z0-9]+`)

// NameFor returns a release's name that is like that of a file or a folder.
func NameFor(path string) string {
	const longest = 40
	name := notInAName.ReplaceAllString(strings.ToLower(filepath.Base(files.RealPath(path))), "-")
	return cmp.Or(strings.Trim(name[:min(len(name), longest)], "-"), "release")
}

// Render runs helm template.
func (r *Release) Render(ctx context.Context, s *render.Session) (out render.Output, err error) {
	const chart = "chart"
	out.Namespace, r.files = r.Namespace, s.Files
	for _, values := range r.Values {
		if values.IsEditable() && values.File != "" {
			out.Pieces = append(out.Pieces, values.File)
		}
	}
	var folder string
	folder, r.isPulled, err = r.Chart.find(ctx, s)
	if err != nil {
		return out, err
	}
	call := render.Call{Program: "helm", Tree: render.Tree{}}
	r.folders, err = assemble(ctx, s, call.Tree, folder, chart)
	for _, taken := range r.folders {
		out.Pieces = append(out.Pieces, Parts(taken)...)
	}
	if err != nil {
		return out, err
	}
	call.Args = append([]string{"template"}, r.clusterFlags(s)...)
	for i, name := range r.ChartValues {
		own := fmt.Sprintf("chart-values-%d.yaml", i+1)
		call.Tree[own], call.Args = call.Tree[filepath.Join(chart, name)], append(call.Args, "--values="+own)
	}
	if r.ReplacesDefaults {
		delete(call.Tree, filepath.Join(chart, "values.yaml"))
	}
	call.Args = append(call.Args, r.valueFlags(&call)...)
	if r.SkipsSchema || hasRemoteSchema(call.Tree) {
		call.Args = append(call.Args, "--skip-schema-validation")
	}
	call.Args = append(call.Args, "--", cmp.Or(r.Name, NameFor(folder)), "./"+chart)
	out.Text, err = s.Run(ctx, call)
	r.text = out.Text
	return out, err
}

func (r *Release) clusterFlags(s *render.Session) []string {
	return []string{
		"--namespace=" + cmp.Or(r.Namespace, "default"),
		"--kube-version=" + cmp.Or(r.KubeVersion, s.KubeVersion, validation.Newest.String()),
		"--api-versions=" + strings.Join(slices.Concat(builtInAPIs(), s.APIs, r.APIs), ","),
	}
}

// valueFlags adds the files that they name to a call.
func (r *Release) valueFlags(call *render.Call) (flags []string) {
	for i, values := range r.Values {
		name := fmt.Sprintf("values-%d.yaml", i+1)
		call.Tree[name] = values.Text
		if values.Text == nil {
			call.Tree[name] = values.Node.YAML()
		}
		flags = append(flags, "--values="+name)
		if values.IsSecret {
			call.Secrets = append(call.Secrets, scalarsOf(values.Node)...)
		}
	}
	for i, p := range r.Parameters {
		call.Secrets = append(call.Secrets, p.values()...)
		if p.File != nil {
			name := fmt.Sprint("parameter-", i+1)
			call.Tree[name], p.Argument = p.File, p.Argument+"="+name
		}
		flags = append(flags, cmp.Or(p.Flag, "--set")+"="+p.Argument)
	}
	return flags
}

var remoteReference = regexp.MustCompile(`"\$ref"\s*:\s*"https?://`)

// hasRemoteSchema reports whether helm would download a part of a schema for each release.
func hasRemoteSchema(tree render.Tree) bool {
	for name, text := range tree {
		if filepath.Base(name) == "values.schema.json" && bytes.Contains(text, []byte("$ref")) &&
			remoteReference.Match(text) {
			return true
		}
	}
	return false
}

// builtInAPIs are the kinds that charts ask for. helm install knows those of the cluster, and helm template none.
func builtInAPIs() (apis []string) {
	for _, group := range [][]string{
		{"v1", "Pod", "Service", "ConfigMap", "Secret", "ServiceAccount", "PersistentVolumeClaim"},
		{"apps/v1", "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"},
		{"autoscaling/v1", "HorizontalPodAutoscaler"},
		{"autoscaling/v2", "HorizontalPodAutoscaler"},
		{"batch/v1", "Job", "CronJob"},
		{"policy/v1", "PodDisruptionBudget"},
		{"networking.k8s.io/v1", "Ingress", "IngressClass", "NetworkPolicy"},
		{"rbac.authorization.k8s.io/v1", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"},
		{"scheduling.k8s.io/v1", "PriorityClass"},
		{"storage.k8s.io/v1", "StorageClass", "CSIDriver"},
		{"apiextensions.k8s.io/v1", "CustomResourceDefinition"},
		{"apiregistration.k8s.io/v1", "APIService"},
		{"admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"},
	} {
		for _, kind := range group[1:] {
			apis = append(apis, group[0]+"/"+kind)
		}
	}
	return apis
}
