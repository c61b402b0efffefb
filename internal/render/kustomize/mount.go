package kustomize

import (
	"path/filepath"

	"github.com/topospread/topospread/internal/manifest/files"
)

// A Mount makes a folder appear at another path, as the include of Flux's GitRepository does.
type Mount struct {
	At, Folder string
	// Err says why the folder is not at hand. It fails only the builds that need the folder.
	Err error
}

// Mounts are those of one repository.
type Mounts []Mount

// Resolve returns where a path of the repository is on disk.
func (mounts Mounts) Resolve(path string) (string, error) {
	for _, m := range mounts {
		if files.Within(path, m.At) {
			relative, _ := filepath.Rel(files.Absolute(m.At), files.Absolute(path)) // the one is under the other
			return filepath.Join(m.Folder, relative), m.Err
		}
	}
	return path, nil
}
