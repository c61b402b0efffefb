package files

import (
	"path/filepath"
	"slices"
)

// RealPath returns the absolute path without links, as far as that can be had.
func RealPath(path string) string {
	path = Absolute(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// Absolute is [filepath.Abs] without the error: without a working folder, nothing else works either.
func Absolute(path string) string {
	absolute, _ := filepath.Abs(path)
	return absolute
}

// Within reports whether a path is the folder, or lies inside it. It goes by their names, and follows no link.
func Within(path, folder string) bool {
	relative, err := filepath.Rel(Absolute(folder), Absolute(path))
	return err == nil && filepath.IsLocal(relative)
}

// Ancestors lists a path and each folder above it, all absolute.
func Ancestors(path string) (paths []string) {
	for path = Absolute(path); !slices.Contains(paths, path); path = filepath.Dir(path) {
		paths = append(paths, path)
	}
	return paths
}
