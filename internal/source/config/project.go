// Package config reads the project file, .topospread.yaml, and the baseline.
package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/manifest/ignore"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/follow"
	"github.com/topospread/topospread/internal/render/helm"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/rule"
)

// FileName is the project file's.
const FileName = ".topospread.yaml"

// A Vocabulary holds the words that a project file may use. They belong to the packages that judge.
type Vocabulary struct {
	// Rules are the IDs that the file may disable, and Checks are those that it may disable for some workloads.
	Rules, Checks        []string
	ValidateMinAvailable func(text string) error
}

// A Project is what the project file says. Its paths start at the working folder. The zero value stands for no file.
type Project struct {
	File        string
	Exclude     ignore.Patterns
	Disable     []string
	FailOn      FailOn
	RequireKeys []string
	Baseline    string
	Clusters    []Cluster
	// Sources has the folder that stands for each URL.
	Sources   map[string]string
	Workloads []Demand
	// Given holds for every cluster, and so do NodeLabels and DisregardedPolicies, which are as in [Facts].
	Given                           render.Given
	NodeLabels, DisregardedPolicies []string
}

// A Cluster is a part of the project that is judged apart from the rest.
type Cluster struct {
	Name   string
	Paths  []string
	Builds []follow.Declared
	Facts
}

// isFoundByBuilds reports whether the entry only describes a cluster that releases deploy to, such as clusters/prod.
func (c Cluster) isFoundByBuilds() bool { return len(c.Paths)+len(c.Builds) == 0 }

// Facts are what is known of a cluster. Nodes and Defaults name files.
type Facts struct {
	Nodes        string
	Zones        []int
	ControlPlane int
	NodeLabels   []string
	NodeSizes    []string
	Defaults     string
	KubeVersion  string
	Autoscaled   bool
	// Namespace, if set, is that of the objects that name none.
	Namespace string
	// DisregardedPolicies names the mutating policies that are taken to leave all pods alone.
	DisregardedPolicies []string
	// Given is what only the cluster has.
	Given render.Given
}

// Or returns the facts, with those of other where they have none.
func (f Facts) Or(other Facts) Facts {
	if f.Nodes == "" && f.Zones == nil {
		f.Nodes, f.Zones = other.Nodes, other.Zones
	}
	f.Autoscaled = f.Autoscaled || other.Autoscaled
	f.Given = other.Given.With(f.Given)
	f.NodeLabels = slices.Concat(other.NodeLabels, f.NodeLabels) // the last one for a key wins
	f.DisregardedPolicies = slices.Concat(other.DisregardedPolicies, f.DisregardedPolicies)
	f.Defaults = cmp.Or(f.Defaults, other.Defaults)
	f.KubeVersion = cmp.Or(f.KubeVersion, other.KubeVersion)
	return f
}

// Elsewhere returns the project for another copy of its files. locate finds a path there.
func (p Project) Elsewhere(locate func(string) string) Project {
	moved := func(paths []string) (all []string) {
		for _, path := range paths {
			all = append(all, locate(path))
		}
		return all
	}
	p.Exclude, p.Clusters = p.Exclude.Elsewhere(locate), slices.Clone(p.Clusters)
	for i, c := range p.Clusters {
		p.Clusters[i].Paths, p.Clusters[i].Builds = moved(c.Paths), slices.Clone(c.Builds)
		for j, b := range c.Builds {
			p.Clusters[i].Builds[j].Folder, p.Clusters[i].Builds[j].Values = locate(b.Folder), moved(b.Values)
		}
	}
	return p
}

// Find returns the project file in the working folder or above it, as far as the repository's root.
// If there is none, it is the one in the only path, or else "".
func Find(paths []string) string { return FindWhere(paths, exists) }

// FindWhere is [Find] for another revision, of which has says whether it has a file.
func FindWhere(paths []string, has func(name string) bool) string {
	folders := slices.Collect(upward)
	if len(paths) == 1 {
		folders = append(folders, paths[0])
	}
	for _, folder := range folders {
		for _, name := range []string{FileName, strings.TrimSuffix(FileName, "yaml") + "yml"} {
			if name = filepath.Join(folder, name); has(name) {
				return name
			}
		}
	}
	return ""
}

// RepositoryRoot returns the top of the repository that the working folder is in, or else the working folder.
func RepositoryRoot() string {
	for folder := range upward {
		if exists(filepath.Join(folder, ".git")) {
			return folder
		}
	}
	return "."
}

// upward yields ".", "..", and so on, up to a repository's root or the file system's.
func upward(yield func(string) bool) {
	for folder := "."; yield(folder) && !exists(filepath.Join(folder, ".git")); folder = filepath.Join(folder, "..") {
		if absolute, err := filepath.Abs(folder); err != nil || filepath.Dir(absolute) == absolute {
			return
		}
	}
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// Load reads a project file. A fault in the file is a [diag.List].
//
// The file may lie elsewhere than the input, as when the working folder is not the input's. It can then name paths
// in its own repository or folder too, and those alone are added to the checkout.
func Load(checkout *files.Checkout, name string, vocabulary Vocabulary) (Project, error) {
	return LoadVersion(checkout, name, name, vocabulary)
}

// LoadVersion reads the file version as if it stood in the place of the project file name. If the two differ,
// the paths that it names need not be there any more.
func LoadVersion(checkout *files.Checkout, name, version string, vocabulary Vocabulary) (Project, error) {
	own := files.NewCheckout()
	own.AddAround(filepath.Dir(name))
	if own.Check(name) == nil {
		checkout.AddNamed(name)
	}
	opened, err := open(checkout, version, projectVersion)
	if err != nil {
		return Project{}, err
	}
	r := projectReader{opened, filepath.Dir(name), vocabulary, checkout, own, version != name}
	r.onlyKeys("", append([]string{
		"version", "exclude", "disable", "failOn", "requireKeys", "baseline", "clusters", "sources", "workloads",
	}, givenKeys...)...)
	p := Project{
		File:        name,
		Exclude:     each(r.reader, "exclude", r.pattern),
		Disable:     r.rules("disable", vocabulary.Rules),
		FailOn:      r.failOn("failOn"),
		RequireKeys: each(r.reader, "requireKeys", r.text),
		Baseline:    r.path("baseline"),
		Clusters:    each(r.reader, "clusters", r.cluster),
		Workloads:   each(r.reader, "workloads", r.demand),
		Sources:     map[string]string{},
		Given:       r.given(""),

		NodeLabels: r.nodeLabels(""), DisregardedPolicies: r.disregardedPolicies(""),
	}
	for _, f := range r.at("sources", manifest.Map).Entries() {
		p.Sources[f.Key.Text] = r.existingPath(fieldpath.Path("sources").Child(f.Key.Text))
	}
	for i := range p.Clusters {
		c := &p.Clusters[i]
		c.Name = cmp.Or(c.Name, fmt.Sprint(i+1))
		if slices.ContainsFunc(p.Clusters[:i], func(earlier Cluster) bool { return earlier.Name == c.Name }) {
			path := fieldpath.Path("clusters").Index(i).Child("name")
			r.fail(path, false, "an earlier cluster has this name; choose another")
		}
	}
	return p, r.faults.Err()
}

type projectReader struct {
	*reader
	folder     string
	vocabulary Vocabulary
	// checkout is the run's, and own is the one around the project file.
	checkout, own *files.Checkout
	// isEarlier says that the file is of another revision than the paths that it names.
	isEarlier bool
}

// path returns "" for one that is refused.
func (r projectReader) path(at fieldpath.Path) string {
	path := filepath.FromSlash(r.text(at))
	if path == "" {
		return ""
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.folder, path)
	}
	if path == "-" { // with the dot, a file of that name is not taken for stdin
		path = "./-"
	}
	if r.own.Check(path) == nil {
		r.checkout.AddNamed(path)
	}
	if err := r.checkout.Check(path); err != nil {
		r.fail(at, false, err.Error())
		return ""
	}
	return path
}

func (r projectReader) existingPath(at fieldpath.Path) string {
	path := r.path(at)
	if _, err := r.checkout.Stat(path); path != "" && err != nil && !r.isEarlier {
		r.fail(at, false, "there is no "+phrase.Quote(path)+"; write a path that starts at this file's folder")
	}
	return path
}

func (r projectReader) pattern(at fieldpath.Path) ignore.Pattern {
	pattern, err := ignore.ParsePattern(r.text(at), r.folder)
	if err != nil {
		r.fail(at, false, err.Error())
	}
	return pattern
}

func (r projectReader) failOn(at fieldpath.Path) FailOn {
	word := r.text(at)
	if word != "" && !slices.Contains(FailOnChoices, word) {
		r.fail(at, false, phrase.NotOneOf(word, FailOnChoices))
	}
	return FailOn(word)
}

// rules reads a list of IDs, each of which must be a known one.
func (r projectReader) rules(list fieldpath.Path, known []string) []string {
	return each(r.reader, list, func(at fieldpath.Path) string {
		id := r.text(at)
		if !slices.Contains(known, id) {
			r.fail(at, false, rule.NoSuch(id, known))
		}
		return id
	})
}

func (r projectReader) cluster(at fieldpath.Path) Cluster {
	r.onlyKeys(at, append([]string{
		"name", "paths", "builds", "nodes", "zones", "autoscaled", "defaults", "kubeVersion",
	}, givenKeys...)...)
	c := Cluster{
		Name:   r.text(at.Child("name")),
		Paths:  each(r.reader, at.Child("paths"), r.existingPath),
		Builds: each(r.reader, at.Child("builds"), r.build),
		Facts: Facts{
			Nodes:       r.existingPath(at.Child("nodes")),
			Zones:       each(r.reader, at.Child("zones"), r.integer),
			Autoscaled:  r.at(at.Child("autoscaled"), manifest.Bool).IsTrue(),
			Defaults:    r.existingPath(at.Child("defaults")),
			KubeVersion: r.text(at.Child("kubeVersion")),
			Given:       r.given(at),

			NodeLabels: r.nodeLabels(at), DisregardedPolicies: r.disregardedPolicies(at),
		},
	}
	nameReleases(c.Builds)
	if _, err := validation.ParseVersion(c.KubeVersion); err != nil {
		r.fail(at.Child("kubeVersion"), false, err.Error())
	}
	if c.Nodes != "" && c.Zones != nil {
		r.fail(at.Child("zones"), true, "a cluster has either nodes or zones; keep one")
	}
	describesBuiltOne := c.Name != "" && len(r.site.Node.At(at).Only(givenKeys...).Fields) > 0
	if c.isFoundByBuilds() && !describesBuiltOne && len(r.faults) == 0 {
		r.fail(at, false, "nothing is deployed to this cluster; give it paths or builds")
	}
	return c
}

func (r projectReader) build(at fieldpath.Path) follow.Declared {
	known := len(r.faults)
	r.onlyKeys(at, "chart", "values", "set", "release", "namespace", "kustomization")
	chart, kustomization := r.existingPath(at.Child("chart")), r.existingPath(at.Child("kustomization"))
	b := follow.Declared{
		Folder: cmp.Or(chart, kustomization), IsChart: chart != "",
		Values: each(r.reader, at.Child("values"), r.existingPath), Set: each(r.reader, at.Child("set"), r.text),
		Release: r.text(at.Child("release")), Namespace: r.text(at.Child("namespace")),
	}
	switch {
	case len(r.faults) > known:
	case (chart == "") == (kustomization == ""):
		r.fail(at, false, "a build is either a chart or a kustomization; give one of the two")
	case !b.IsChart && len(b.Values)+len(b.Set) > 0:
		r.fail(at, false, "only a chart takes values; remove them")
	case !b.IsChart && b.Release+b.Namespace != "":
		r.fail(at, false, "only a chart takes a release and a namespace; remove them")
	}
	return b
}

// nameReleases tells apart those of one chart that have no name, by their last values files.
func nameReleases(builds []follow.Declared) {
	unnamed := map[[2]string]int{}
	for _, b := range builds {
		if b.Release == "" {
			unnamed[[2]string{b.Folder, b.Namespace}]++
		}
	}
	for i, b := range builds {
		if b.Release == "" && len(b.Values) > 0 && unnamed[[2]string{b.Folder, b.Namespace}] > 1 {
			last := b.Values[len(b.Values)-1]
			builds[i].Release = helm.NameFor(b.Folder + "-" +
				strings.TrimSuffix(filepath.Base(last), filepath.Ext(last)))
		}
	}
}
