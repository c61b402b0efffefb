package kustomize

import (
	"strings"

	"github.com/topospread/topospread/internal/manifest"
)

// A role is what a path in a kustomization stands for.
type role uint8

const (
	// asResource is a file of objects, or another kustomization.
	asResource role = iota + 1
	// asPlugin is a file or a kustomization with the configuration of a generator or a transformer.
	asPlugin
	asPatch
	asFile
	// asKeyedFile is a generator's file, which is written as PATH or as KEY=PATH.
	asKeyedFile
)

// roles has the keys that hold paths, in a kustomization and in the configuration of a built-in plugin.
// It follows kustomize's api/types/kustomization.go and api/internal/builtins.
var roles = map[string]role{
	"resources": asResource, "bases": asResource, "components": asResource,
	"generators": asPlugin, "transformers": asPlugin, "validators": asPlugin,
	"patches": asPatch, "patchesStrategicMerge": asPatch, "patchesJson6902": asPatch, "path": asPatch, "paths": asPatch,
	"crds": asFile, "configurations": asFile, "openapi": asFile, "replacements": asFile, "targetFilePath": asFile,
	"configMapGenerator": asFile, "secretGenerator": asFile, "env": asFile, "envs": asFile, "files": asKeyedFile,
}

// roleOf ignores case, as kustomize does. It returns 0 for a key that holds no paths.
func roleOf(key string) role {
	for known, r := range roles {
		if strings.EqualFold(key, known) {
			return r
		}
	}
	return 0
}

// replacePaths returns a kustomization or a plugin's configuration with each path replaced. One that is replaced by ""
// is taken out. Where a patch or a plugin may be written in place of its path, replace gets that text.
func replacePaths(root *manifest.Node, replace func(r role, written string) string) *manifest.Node {
	replaced := &manifest.Node{Kind: manifest.Map}
	for _, f := range root.Entries() {
		if r := roleOf(f.Key.Text); r != 0 {
			f.Value = replaceIn(f.Value, r, replace)
		}
		if f.Value != nil {
			replaced.Fields = append(replaced.Fields, f)
		}
	}
	return replaced
}

func replaceIn(n *manifest.Node, r role, replace func(r role, written string) string) *manifest.Node {
	switch {
	case n.Is(manifest.Map): // an entry such as {path: patch.yaml, target: ...}
		return replacePaths(n, replace)
	case n.Is(manifest.List):
		list := manifest.NewList()
		for _, item := range n.Items {
			if item = replaceIn(item, r, replace); item != nil {
				list.Items = append(list.Items, item)
			}
		}
		return list
	case n.Scalar() == "":
		return n
	}
	key, written := "", n.Scalar()
	if r == asKeyedFile {
		start := strings.Index(written, "=") + 1
		key, written = written[:start], written[start:]
	}
	if path := replace(r, written); path != "" {
		return manifest.NewString(key + path)
	}
	return nil
}

// pathsIn lists the paths of a kustomization, or of a plugin's configuration.
func pathsIn(root *manifest.Node) (paths []string) {
	replacePaths(root, func(r role, written string) string {
		if !isInline(r, written) {
			paths = append(paths, written)
		}
		return written
	})
	return paths
}

// isInline reports whether what stands in a path's place is the patch or the plugin's configuration itself.
func isInline(r role, written string) bool {
	return (r == asPatch || r == asPlugin) && (strings.Contains(written, "\n") || strings.HasPrefix(written, "{"))
}
