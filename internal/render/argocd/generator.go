package argocd

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/evaluate"
)

// A generator makes the parameters of an ApplicationSet's template, each set as a map.
type generator struct {
	session  *render.Session
	language language
	// pieces are the files that it has read.
	pieces []string
}

// maxApplications bounds what one generator makes. A hundred applications on each of a hundred clusters fit.
const maxApplications = 10_000

var errTooMany = fmt.Errorf("a generator makes more than the limit of %d Applications", maxApplications)

func (g *generator) generate(entry *manifest.Node) (all []*manifest.Node, err error) {
	if err := context.Cause(g.language.ctx); err != nil {
		return nil, err
	}
	switch kind := entry.Without("selector"); {
	case kind.Get("list") != nil:
		all, err = listed(kind.Get("list"))
	case kind.Get("git") != nil:
		all, err = g.git(kind.Get("git"))
	case kind.Get("matrix") != nil:
		all, err = g.matrix(kind.Get("matrix", "generators").Elements())
	case len(kind.Fields) == 0:
		return nil, errors.New("a generator is empty")
	default:
		return nil, render.Unseen("its generator is of the kind " + kind.Fields[0].Key.Text +
			", which is not known offline")
	}
	if len(all) > maxApplications {
		return nil, errTooMany
	}
	var selector metav1.LabelSelector
	if entry.Get("selector") != nil && len(decode.Into(entry.Get("selector"), &selector)) > 0 {
		return nil, errors.New("the selector of a generator is malformed")
	}
	return slices.DeleteFunc(all, func(parameters *manifest.Node) bool {
		return !workload.Meets(flatten(parameters), workload.Requirements(&selector)...)
	}), err
}

func listed(list *manifest.Node) ([]*manifest.Node, error) {
	more := manifest.Parse("", []byte(list.Get("elementsYaml").Scalar()))[0]
	if more.Err != nil {
		return nil, more.Err
	}
	return slices.Concat(list.Get("elements").Elements(), more.Root.Elements()), nil
}

// matrix lets the second generator use the parameters of the first, which also win.
func (g *generator) matrix(pair []*manifest.Node) (all []*manifest.Node, _ error) {
	if len(pair) != 2 {
		return nil, errors.New("a matrix takes exactly two generators")
	}
	firsts, err := g.generate(pair[0])
	if err != nil {
		return nil, err
	}
	for _, first := range firsts {
		entry, err := g.language.fill(pair[1], first)
		if err != nil {
			return nil, err
		}
		seconds, err := g.generate(entry)
		if err != nil {
			return nil, err
		}
		if len(all)+len(seconds) > maxApplications {
			return nil, errTooMany
		}
		for _, second := range seconds {
			all = append(all, second.Merged(first))
		}
	}
	return all, nil
}

func (g *generator) git(spec *manifest.Node) (all []*manifest.Node, _ error) {
	repository, err := g.session.Sources.Repository(spec.Get("repoURL").Scalar())
	if err != nil {
		return nil, err
	}
	var folders []string
	prefix := spec.Get("pathParamPrefix").Scalar()
	names, err := g.session.Files.List(repository)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		relative, _ := filepath.Rel(repository, name) // the one is under the other
		relative = filepath.ToSlash(relative)
		for folder := path.Dir(relative); folder != "." && !strings.HasPrefix(folder, "."); folder = path.Dir(folder) {
			folders = append(folders, folder)
		}
		if !isSelected(spec.Get("files"), relative, true) {
			continue
		}
		g.pieces = append(g.pieces, name)
		if _, err := g.session.Files.Read(name); err != nil {
			return nil, err
		}
		content := g.session.Files.First(name).Node
		for _, one := range slices.Concat(content.Elements(), []*manifest.Node{content}) {
			if !one.Is(manifest.List) {
				all = append(all,
					one.Only().Merged(one).Merged(pathParameters(prefix, path.Dir(relative), path.Base(relative))))
			}
		}
	}
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(folders))) {
		if isSelected(spec.Get("directories"), folder, false) {
			all = append(all, pathParameters(prefix, folder, ""))
		}
	}
	for i := 0; i < len(all) && spec.Get("values") != nil; i++ {
		values, err := g.language.fill(spec.Get("values"), all[i])
		if err != nil {
			return nil, err
		}
		all[i] = all[i].With("values", values)
	}
	return all, nil
}

// isSelected reports whether one of some entries has a pattern for a path, and none that excludes has.
// By default Argo CD finds files with git ls-files, where a star matches a slash too.
func isSelected(entries *manifest.Node, name string, isFile bool) (isIncluded bool) {
	for _, entry := range entries.Elements() {
		pattern := entry.Get("path").Scalar()
		if matches, _ := doublestar.Match(pattern, name); matches || isFile && matchesGreedily(pattern, name) {
			if entry.Get("exclude").IsTrue() {
				return false
			}
			isIncluded = true
		}
	}
	return isIncluded
}

func pathParameters(prefix, folder, file string) *manifest.Node {
	text := manifest.NewString
	own := manifest.NewMap("basename", text(path.Base(folder))).With("basenameNormalized",
		text(evaluate.Normalize(path.Base(folder))))
	if file != "" {
		own = own.With("filename", text(file)).With("filenameNormalized", text(evaluate.Normalize(file)))
	}
	segments := manifest.NewList()
	for segment := range strings.SplitSeq(folder, "/") {
		segments.Items = append(segments.Items, text(segment))
	}
	parameters := manifest.NewMap("path", own.With("path", text(folder)).With("segments", segments))
	if prefix != "" {
		return manifest.NewMap(prefix, parameters)
	}
	return parameters
}
