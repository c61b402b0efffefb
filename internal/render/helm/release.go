package helm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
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
	// ChartValues are files in the chart, which come before all others. With MayLackChartValues, any may be missing.
	ChartValues        []string
	MayLackChartValues bool
	// Omits, if set, tells the files of the chart's folder that are not part of it.
	Omits func(name string) bool
	// OnceFound, if set, is called when the chart is at hand, and may set the values that lie in it.
	OnceFound func(r *Release, chart render.Folder) error
	// Fallback are values that count only where the chart's own have none.
	Fallback []Values
	// ReplacesDefaults leaves out the chart's values.yaml.
	ReplacesDefaults bool
	// KubeVersion, if set, stands for the cluster's. APIs are added to the cluster's.
	KubeVersion string
	APIs        []string
	SkipsSchema bool
	// IsOnlyTemplated says that the tool which deploys the release runs helm template too, as Argo CD and kustomize do.
	// The chart then never sees an upgrade, nor an object of the cluster.
	IsOnlyTemplated bool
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
	// IsPublished says that they are a file of a published chart, which is not the user's to edit.
	IsPublished bool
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

// Inputs returns the files and folders of the checkout that the release is known to read.
func (r *Release) Inputs(*render.Files) []string {
	if r.Chart.Folder == "" {
		return r.valuesFiles()
	}
	return slices.Concat(Parts(r.Chart.Folder), r.valuesFiles())
}

func (r *Release) valuesFiles() (names []string) {
	for _, values := range r.Values {
		if values.IsEditable() && !values.IsPublished && values.File != "" {
			names = append(names, values.File)
		}
	}
	return names
}

// prepare gathers what helm is to see, and adds the pieces to an output.
func (r *Release) prepare(ctx context.Context, s *render.Session, out *render.Output) (render.Call, *assembly, error) {
	chart, err := r.Chart.find(ctx, s)
	if err == nil && r.OnceFound != nil {
		err = r.OnceFound(r, chart)
	}
	if err != nil {
		return render.Call{}, nil, err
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
		return render.Call{}, nil, err
	}
	maps.DeleteFunc(assembled.tree, func(name string, _ []byte) bool {
		return r.Omits != nil && r.Omits(filepath.Join(chart.Path, strings.TrimPrefix(name, chartInTree)))
	})
	call, err := r.call(s, assembled.tree)
	return call, assembled, err
}

// Render runs helm template.
func (r *Release) Render(ctx context.Context, s *render.Session) (out render.Output, err error) {
	out.Namespace, out.Secrets, out.Pieces = r.Namespace, r.secrets(), r.valuesFiles()
	call, assembled, err := r.prepare(ctx, s, &out)
	if err != nil {
		return out, err
	}
	out.Text, err = s.Run(ctx, call)
	r.text = out.Text
	out.DefinedAPIs, out.MissedAPIs = apisDefinedBy(call.Tree), r.missedAPIs(s, call.Tree)
	if lacking := assembled.explain(err); lacking != nil {
		return out, lacking
	}
	if err != nil {
		return out, r.explain(ctx, s, call, out.MissedAPIs, err)
	}
	out.Unknowns = slices.Concat(unknownAPIs(ctx, s, call, out), r.unknownUpgrade(ctx, s, call, out.Text))
	return out, nil
}

// call joins each text of the checkout to its flag, or puts it after "--", so that helm takes none for a flag.
func (r *Release) call(s *render.Session, tree render.Tree) (render.Call, error) {
	call := render.Call{Program: "helm", Tree: tree, Names: map[string]string{}}
	call.Args = slices.Concat([]string{"template"}, r.clusterFlags(s, tree), r.Flags)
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
	call.Args = append(call.Args, "--", r.releaseName(), "./"+chartInTree)
	return call, nil
}

func (r *Release) releaseName() string { return cmp.Or(r.Name, NameFor(r.folders[0].Path)) }

func (r *Release) clusterFlags(s *render.Session, chart render.Tree) []string {
	flags := []string{
		"--namespace=" + cmp.Or(r.Namespace, "default"),
		"--kube-version=" + cmp.Or(r.KubeVersion, s.KubeVersion, validation.Newest.String()),
	}
	const mostInOneFlag = 500 // Linux takes no argument of more than 128 KiB
	for apis := range slices.Chunk(r.knownAPIs(s, chart), mostInOneFlag) {
		flags = append(flags, "--api-versions="+strings.Join(apis, ","))
	}
	return flags
}

// addValues adds the flags for the values and the parameters to a call, with the files that those name.
func (r *Release) addValues(call *render.Call) error {
	ofChart := func(name string) Values { return ValuesOf(name, call.Tree[filepath.Join(chartInTree, name)]) }
	layers := slices.Clone(r.Fallback)
	if len(layers) > 0 {
		layers = append(layers, ofChart("values.yaml"))
	}
	for _, name := range r.ChartValues {
		if _, isThere := call.Tree[filepath.Join(chartInTree, name)]; !isThere && !r.MayLackChartValues {
			return fmt.Errorf("the chart has no values file %s", phrase.Quote(name))
		}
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
