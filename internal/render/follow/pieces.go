package follow

import (
	"slices"

	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/render"
)

// Pieces are files and folders that go into builds.
type Pieces map[string]bool

// PiecesOf returns the pieces of some builds.
func PiecesOf(builds []*render.Build) Pieces {
	pieces := Pieces{}
	for _, b := range builds {
		pieces.Add(b.Pieces...)
	}
	return pieces
}

// Add adds the paths that are not empty.
func (p Pieces) Add(paths ...string) {
	for _, path := range paths {
		if path != "" {
			p[files.Absolute(path)] = true
		}
	}
}

// Has reports whether a file is one of the pieces, or lies in one.
func (p Pieces) Has(name string) bool {
	return len(p) > 0 && slices.ContainsFunc(files.Ancestors(name), func(path string) bool { return p[path] })
}
