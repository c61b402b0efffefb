package helm

import (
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
	"github.com/topospread/topospread/internal/text/phrase"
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
	// Fallback are values that count only where the chart's own have none.
	Fallback []Values
	// ReplacesDefaults leaves out the chart's values.yaml.
	ReplacesDefaults bool
	// KubeVersion, if set, stands for the cluster's. APIs are added to the cluster's.
	KubeVersion string
	APIs        []string
	SkipsSchema bool
	// Flags are further ones for helm template, which no file may give.
	Flags []string
	// Declaration, if set, is where a person finds the release.
	Declaration *render.Resource

	// Render sets these. folders has that of the chart, and then those of the dependencies that were added.
	folders  []render.Folder
	isPulled bool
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

// chartInTree is the chart's folder among the files that helm sees.
const chartInTree = "chart"

// Render runs helm template.
func (r *Release) Render(ctx context.Context, s *render.Session) (out render.Output, err error) {
	out.Namespace, out.Secrets = r.Namespace, r.secrets()
	for _, values := range r.Values {
		if values.IsEditable() && values.File != "" {
			out.Pieces = append(out.Pieces, values.File)
		}
	}
	chart, err := r.Chart.find(ctx, s)
	if err != nil {
		return out, err
	}
	assembled := &assembly{tree: render.Tree{}}
	err = assembled.add(ctx, s, chart, chartInTree)
	r.folders, r.isPulled = assembled.folders, chart.Files != s.Files
	for _, folder := range r.folders {
		if folder.Files == s.Files {
			out.Pieces = append(out.Pieces, Parts(folder.Path)...)
		}
	}
	if err != nil {
		return out, err
	}
	call, err := r.call(s, assembled.tree)
	if err != nil {
		return out, err
	}
	out.Text, err = s.Run(ctx, call)
	r.text = out.Text
	return out, err
}

// call joins each text of the checkout to its flag, or puts it after "--", so that helm takes none for a flag.
func (r *Release) call(s *render.Session, tree render.Tree) (render.Call, error) {
	call := render.Call{Program: "helm", Tree: tree, Names: map[string]string{}}
	call.Args = slices.Concat([]string{"template"}, r.clusterFlags(s), r.Flags)
	isValidated, err := canValidate(tree)
	if err != nil {
		return call, err
	}
	if r.SkipsSchema || !isValidated {
		call.Args = append(call.Args, "--skip-schema-validation")
	}
	if err := r.addValues(&call); err != nil {
		return call, err
	}
	call.Args = append(call.Args, "--", cmp.Or(r.Name, NameFor(r.folders[0].Path)), "./"+chartInTree)
	return call, nil
}

func (r *Release) clusterFlags(s *render.Session) []string {
	return []string{
		"--namespace=" + cmp.Or(r.Namespace, "default"),
		"--kube-version=" + cmp.Or(r.KubeVersion, s.KubeVersion, validation.Newest.String()),
		"--api-versions=" + strings.Join(slices.Concat(builtInAPIs(), s.APIs, r.APIs), ","),
	}
}

// addValues adds the flags for the values and the parameters to a call, with the files that those name.
func (r *Release) addValues(call *render.Call) error {
	ofChart := func(name string) Values { return ValuesOf(name, call.Tree[filepath.Join(chartInTree, name)]) }
	layers := slices.Clone(r.Fallback)
	if len(layers) > 0 {
		layers = append(layers, ofChart("values.yaml"))
	}
	for _, name := range r.ChartValues {
		layers = append(layers, ofChart(name))
	}
	if r.ReplacesDefaults {
		delete(call.Tree, filepath.Join(chartInTree, "values.yaml"))
	}
	for i, values := range slices.Concat(layers, r.Values) {
		name := fmt.Sprintf("values-%d.yaml", i+1)
		call.Tree[name], call.Names[name] = values.Text, cmp.Or(values.File, "the release's values")
		if values.Text == nil {
			call.Tree[name] = values.Node.YAML()
		}
		call.Args = append(call.Args, "--values="+name)
	}
	for i, p := range r.Parameters {
		if p.File != nil && strings.Contains(p.Argument, "=") { // helm would read the file after that sign
			return fmt.Errorf("the file parameter %s has a path in its name, and helm may read nothing but what is "+
				"given as the path, whatever --allow says", phrase.Quote(p.Argument))
		}
		if p.File != nil {
			name := fmt.Sprint("parameter-", i+1)
			call.Tree[name], p.Argument = p.File, p.Argument+"="+name
		}
		call.Args = append(call.Args, cmp.Or(p.Flag, "--set")+"="+p.Argument)
	}
	return nil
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
