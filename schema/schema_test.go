package schema_test

import (
	"io/fs"
	"regexp"
	"testing"

	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/schema"
)

// Package cue tests what the files mean. An importer copies them into a module of its own, where an import would fail.
func TestTheEmbeddedFilesImportNothing(t *testing.T) {
	names := fixture.Must(fs.Glob(schema.FS, "*.cue"))(t)
	if len(names) == 0 {
		t.Fatal("no file is embedded")
	}
	for _, name := range names {
		if regexp.MustCompile(`(?m)^import\b`).Match(fixture.Must(fs.ReadFile(schema.FS, name))(t)) {
			t.Errorf("%s has an import", name)
		}
	}
}
