package helm

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/render"
)

const schemaFile = "values.schema.json"

// canValidate reports whether helm can check values against the schemas of a chart without loading anything else.
// It would follow a $ref to any URL, so one that names a file is refused.
func canValidate(chart render.Tree) (bool, error) {
	s := schemaSearch{budget: files.MaxFileSize}
	for _, name := range slices.Sorted(maps.Keys(chart)) {
		s.read(filepath.ToSlash(name), chart[name])
	}
	return !s.leadsElsewhere, s.err
}

// A schemaSearch looks through the schemas of a chart, and of the packed charts in it.
type schemaSearch struct {
	leadsElsewhere bool
	err            error
	// budget is how many more bytes may be unpacked.
	budget int64
}

func (s *schemaSearch) read(name string, text []byte) {
	switch {
	case strings.EqualFold(path.Base(name), schemaFile):
		s.readSchema(name, text)
	case strings.HasSuffix(name, ".tgz"):
		s.readArchive(name, text)
	}
}

// schemaOfAChart matches the schemas that helm reads: that of the chart, and those of its subcharts, packed or not.
var schemaOfAChart = regexp.MustCompile(`^[^/]+(/charts/([^/]+\.tgz/)?[^/]+)*/[^/]+$`)

// knownDraft matches the values of $schema that helm has built in.
var knownDraft = regexp.MustCompile(`^https?://json-schema\.org/(draft-0[467]/|draft/(2019-09|2020-12)/)?schema#?$`)

// readSchema goes by tokens, so that neither an escape nor a repeated key hides a reference.
func (s *schemaSearch) readSchema(name string, text []byte) {
	tokens := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(text, []byte("\ufeff"))))
	previous := ""
	for token, err := tokens.Token(); err == nil; token, err = tokens.Token() {
		value, isString := token.(string)
		isReference := isString &&
			slices.Contains([]string{"$ref", "$dynamicRef", "$recursiveRef", "$schema"}, previous)
		previous = value
		if !isReference || strings.HasPrefix(value, "#") || knownDraft.MatchString(value) {
			continue
		}
		s.leadsElsewhere = true
		if strings.HasPrefix(strings.ToLower(value), "file:") && schemaOfAChart.MatchString(name) {
			_, inChart, _ := strings.Cut(name, "/")
			s.err = fmt.Errorf("its %s refers to %s, and helm may read nothing outside the chart, "+
				"whatever --allow says; move that part into the schema", inChart, value)
		}
	}
}

// readArchive passes over a broken one, which helm will refuse.
func (s *schemaSearch) readArchive(name string, text []byte) {
	unzipped, err := gzip.NewReader(bytes.NewReader(text))
	if err != nil {
		return
	}
	archive := tar.NewReader(unzipped)
	for header, err := archive.Next(); err == nil && s.err == nil; header, err = archive.Next() {
		const headerSize = 512
		s.budget -= headerSize + min(header.Size, files.MaxFileSize)
		if s.budget < 0 {
			s.err = fmt.Errorf("its packed charts are larger than the limit of %d MiB", files.MaxFileSize>>20)
			return
		}
		content, _ := io.ReadAll(archive) // the next header has the error
		s.read(path.Clean(name+"/"+strings.ReplaceAll(header.Name, `\`, "/")), content)
	}
}
