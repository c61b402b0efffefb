// Package manual checks that the Markdown pages of the project tell the truth.
//
// A "console" block is a transcript: each "$ command" is run, in a copy of the
// project and from the folder of its page if that is an example, else from the
// top. It must print what follows it, and must fail exactly if it is followed
// by "[exit N]". In an "sh" block, a call of topospread must have only commands
// and flags that exist. All else but a "text" block must be an excerpt of a file
// that is itself tested.
package manual

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/topospread/topospread/internal/testkit/fixture"
)

var update = flag.Bool("update-manual", false, "rewrite the output shown in the manual")

var (
	blockPattern   = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	outsidePattern = regexp.MustCompile(`(?m)(^\$|\||&&|=\S+) (cue|kustomize|helm|kubectl|kyverno|tofu) `)
)

// A Page is a Markdown file.
type Page struct {
	root, path, text string
}

// Name returns the page's path from the top of the project.
func (p Page) Name() string { return p.path }

// OutsidePrograms lists what the page's transcripts need beyond Go and a shell.
// A page that needs any is checked in the conformance module.
func (p Page) OutsidePrograms() []string {
	var names []string
	for line := range strings.Lines(p.text) {
		for _, match := range outsidePattern.FindAllStringSubmatch(line, -1) {
			if strings.HasPrefix(line, "$ ") {
				names = append(names, match[2])
			}
		}
		if strings.HasPrefix(line, "$ ") && strings.Contains(line, " --build") {
			names = append(names, "helm", "kustomize")
		}
	}
	return names
}

// Pages finds the pages of the project at root.
func Pages(t *testing.T, root string) []Page {
	var pages []Page
	for _, path := range projectFiles(t, root) {
		if filepath.Ext(path) == ".md" && !strings.HasPrefix(path, "internal/") {
			pages = append(pages, Page{root, path, string(fixture.Must(os.ReadFile(filepath.Join(root, path)))(t))})
		}
	}
	return pages
}

func projectFiles(t *testing.T, root string) []string {
	var paths []string
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case entry.Name() == ".git": // in a worktree it is a file
		case entry.Type().IsRegular():
			paths = append(paths, path)
		}
		return nil
	})
	return fixture.Must(paths, err)(t)
}

// BuildCommand builds the command line from the project at root, and puts it on PATH.
func BuildCommand(t testing.TB, root string) {
	bin := t.TempDir()
	build := exec.CommandContext(t.Context(), "go", "build", "-o", bin, "./cmd/topospread")
	build.Dir = root
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
}

// CheckTranscripts runs the page's commands.
func (p Page) CheckTranscripts(t *testing.T) {
	if !strings.Contains(p.text, "```console") {
		return
	}
	folder := t.TempDir()
	for _, path := range projectFiles(t, p.root) {
		copyFile(t, filepath.Join(p.root, path), filepath.Join(folder, path))
	}
	if strings.HasPrefix(p.path, "examples/") {
		folder = filepath.Join(folder, filepath.Dir(p.path))
	}
	got := blockPattern.ReplaceAllStringFunc(p.text, func(block string) string {
		if !strings.HasPrefix(block, "```console") {
			return block
		}
		return "```console\n" + replay(t, folder, block) + "```"
	})
	if *update {
		fixture.Must(0, os.WriteFile(filepath.Join(p.root, p.path), []byte(got), 0o600))(t)
	} else if diff := cmp.Diff(p.text, got); diff != "" {
		t.Errorf("if the change is right, run this test with -update-manual (-page +actual):\n%s", diff)
	}
}

// copyFile keeps the mode, but makes the copy writable.
func copyFile(t *testing.T, from, to string) {
	mode := fixture.Must(os.Stat(from))(t).Mode() | 0o200
	content := fixture.Must(os.ReadFile(from))(t)
	fixture.Must(0, os.MkdirAll(filepath.Dir(to), 0o750))(t)
	fixture.Must(0, os.WriteFile(to, content, mode))(t)
}

func replay(t *testing.T, folder, block string) string {
	var transcript strings.Builder
	for line := range strings.Lines(block) {
		command, ok := strings.CutPrefix(line, "$ ")
		if !ok {
			continue
		}
		cmd := exec.CommandContext(t.Context(), "sh", "-c", command)
		cmd.Dir = folder
		out, err := cmd.CombinedOutput()
		transcript.WriteString(line + string(out))
		var exit *exec.ExitError
		if errors.As(err, &exit) {
			fmt.Fprintf(&transcript, "[exit %d]\n", exit.ExitCode())
		} else if err != nil {
			t.Fatal(err)
		}
	}
	return transcript.String()
}

// CheckExcerpts looks for each of the page's code blocks in the tested files, whatever its indentation.
func (p Page) CheckExcerpts(t *testing.T) {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	var sources []string
	for _, path := range projectFiles(t, p.root) {
		isExample := strings.HasPrefix(path, "examples/") && filepath.Ext(path) != ".md"
		isExample = isExample || strings.HasPrefix(path, "internal/conformance/testdata/importer/")
		if isExample || strings.HasSuffix(path, "example_test.go") || path == ".ci/run" {
			sources = append(sources, squeeze(string(fixture.Must(os.ReadFile(filepath.Join(p.root, path)))(t))))
		}
	}
	for _, block := range blockPattern.FindAllStringSubmatch(p.text, -1) {
		excerpts := []string{block[2]}
		switch block[1] {
		case "console", "text":
			continue
		case "sh":
			excerpts = slices.DeleteFunc(slices.Collect(strings.Lines(block[2])), callPattern.MatchString)
		}
		for _, excerpt := range excerpts {
			hasExcerpt := func(source string) bool { return strings.Contains(source, squeeze(excerpt)) }
			if !slices.ContainsFunc(sources, hasExcerpt) {
				t.Errorf("no example, Example function or line of .ci/run has:\n%s", excerpt)
			}
		}
	}
}

// callPattern finds a call of topospread in a line of shell, without any pipe or redirection.
var callPattern = regexp.MustCompile(`(?m)(?:^|\| )(topospread [^|>\n]*)`)

// CheckCalls has the command parse each call in the page's "sh" blocks. They name the reader's files, so none is run.
func (p Page) CheckCalls(t *testing.T) {
	for _, block := range blockPattern.FindAllStringSubmatch(p.text, -1) {
		if block[1] != "sh" {
			continue
		}
		for _, call := range callPattern.FindAllStringSubmatch(block[2], -1) {
			help := exec.CommandContext(t.Context(), "sh", "-c", call[1]+" --help")
			if out, err := help.CombinedOutput(); err != nil {
				t.Errorf("%s: %v\n%s", call[1], err, out)
			}
		}
	}
}
