package helm

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/render"
)

// maxUnpacked is what helm allows a chart to unpack to.
const maxUnpacked = 100 << 20

// unpackDependencies puts a folder in place of each archive in a folder charts, which helm takes for the same.
func unpackDependencies(tree render.Tree) error {
	room := &io.LimitedReader{N: maxUnpacked}
	for {
		names := slices.Sorted(maps.Keys(tree))
		i := slices.IndexFunc(names, func(name string) bool {
			return filepath.Ext(name) == ".tgz" && filepath.Base(filepath.Dir(name)) == "charts"
		})
		if i < 0 {
			return nil
		}
		if err := unpack(tree, names[i], room); err != nil {
			return fmt.Errorf("cannot unpack %s: %w", names[i], err)
		}
	}
}

// unpack reads through room, so that all the archives of a chart share one limit.
func unpack(tree render.Tree, name string, room *io.LimitedReader) (err error) {
	if room.R, err = gzip.NewReader(bytes.NewReader(tree[name])); err != nil {
		return err
	}
	delete(tree, name)
	for archive := tar.NewReader(room); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) && room.N > 0 {
			return nil
		}
		if err != nil {
			return err
		}
		_, inChart, _ := strings.Cut(header.Name, "/") // an archive has one folder, which is named after the chart
		if header.Typeflag != tar.TypeReg || !filepath.IsLocal(inChart) {
			continue
		}
		if tree[filepath.Join(strings.TrimSuffix(name, ".tgz"), inChart)], err = io.ReadAll(archive); err != nil {
			return err
		}
	}
}
