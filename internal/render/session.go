package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/render/sandbox"
)

// A Session is what the renderers of one cluster work with.
type Session struct {
	Files   *Files
	Sources Sources
	// KubeVersion may be "" for the newest. APIs are the group/version/Kind that the cluster is known to have.
	KubeVersion string
	APIs        []string
	// Given is what the user has told of the cluster.
	Given Given
	// Adapt, if set, returns what an operator makes of a resource, and nil for any other object.
	Adapt func(manifest.Site) *Expansion
	// Repeat makes programs run again although their input is the same, to tell what differs from run to run.
	Repeat int
	*Programs
}

// Programs runs the user's helm, kustomize and git, and none of them twice for the same input.
// Goroutines may share it, and its zero value is ready.
type Programs struct {
	// Substitute, if set, is called in place of every program. It serves tests that have only Go.
	Substitute func(sandbox.Command) ([]byte, error)

	outputs   Memo[string, []byte]
	downloads Memo[string, Folder]
	// Unanswered maps the URL of each repository that could not be connected to, to the error. It is not tried again.
	Unanswered sync.Map
	// temporary has the names of the folders to remove at the end.
	temporary sync.Map
}

// A Folder is one of the checkout, or of a download.
type Folder struct {
	Files *Files
	Path  string
}

// A Call is one run of a program that renders. The program sees nothing but a tree of files.
type Call struct {
	Program string
	Args    []string
	Tree    Tree
	// Names has what the user calls the files and folders of the tree, for the program's messages.
	Names map[string]string
}

// Run returns what a program prints. The error quotes its complaint.
func (s *Session) Run(ctx context.Context, call Call) ([]byte, error) {
	key := fmt.Sprintf("%q %q %d %s", call.Program, call.Args, s.Repeat, call.Tree.Digest())
	out, err := s.outputs.Do(key, func() ([]byte, error) {
		folder, err := os.MkdirTemp("", "topospread-*")
		if err != nil {
			return nil, err
		}
		defer func() { _ = os.RemoveAll(folder) }() // it is of no harm if it stays
		if err := call.Tree.writeTo(folder); err != nil {
			return nil, err
		}
		return s.start(ctx, sandbox.Render, sandbox.Command{Program: call.Program, Args: call.Args, Folder: folder})
	})
	if failure := new(sandbox.Failure); errors.As(err, &failure) {
		return nil, &sandbox.Failure{Command: failure.Command, Stderr: call.inUsersNames(failure.Stderr)}
	}
	return out, err
}

func (c Call) inUsersNames(text string) string {
	longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) } // one name may hold another
	var pairs []string
	for _, name := range slices.SortedFunc(maps.Keys(c.Names), longestFirst) {
		pairs = append(pairs, name, c.Names[name])
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// Fetch runs a program that downloads into a folder.
func (p *Programs) Fetch(ctx context.Context, folder, program string, args ...string) error {
	_, err := p.start(ctx, sandbox.Download, sandbox.Command{Program: program, Args: args, Folder: folder})
	return err
}

// Ask is [Programs.Fetch] for a program whose output is wanted.
func (p *Programs) Ask(ctx context.Context, folder, program string, args ...string) ([]byte, error) {
	return p.start(ctx, sandbox.Download, sandbox.Command{Program: program, Args: args, Folder: folder})
}

// start runs a command in one of the ways of package sandbox, and puts its complaint on one line.
func (p *Programs) start(
	ctx context.Context, run func(context.Context, sandbox.Command) ([]byte, error), c sandbox.Command,
) ([]byte, error) {
	if p.Substitute != nil {
		run = func(_ context.Context, c sandbox.Command) ([]byte, error) { return p.Substitute(c) }
	}
	out, err := run(ctx, c)
	failure := new(sandbox.Failure)
	if !errors.As(err, &failure) {
		return out, err
	}
	const separator = string(filepath.Separator)
	said := strings.NewReplacer(files.RealPath(c.Folder)+separator, "", c.Folder+separator, "").Replace(failure.Stderr)
	var lines []string
	for line := range strings.Lines(said) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "# Warning") && !strings.HasPrefix(line, "Use --debug") {
			lines = append(lines, strings.TrimPrefix(line, "Error: "))
		}
	}
	return nil, &sandbox.Failure{Command: failure.Command, Stderr: strings.Join(lines, " ")}
}

// Download returns the folder that fetch has filled for an address. It calls fetch once for each address.
func (p *Programs) Download(address string, fetch func() (folder string, err error)) (Folder, error) {
	return p.downloads.Do(address, func() (Folder, error) {
		folder, err := fetch()
		if err != nil {
			return Folder{}, err
		}
		downloaded, err := FilesIn(folder)
		return Folder{downloaded, folder}, err
	})
}

// TemporaryFolder makes a folder that lasts until [Programs.Close].
func (p *Programs) TemporaryFolder() (string, error) {
	folder, err := os.MkdirTemp("", "topospread-*")
	if err == nil {
		p.temporary.Store(folder, true)
	}
	return folder, err
}

// Close removes what was downloaded for this run alone.
func (p *Programs) Close() {
	for folder := range p.temporary.Range {
		_ = os.RemoveAll(folder.(string)) // it is of no harm if it stays
	}
}
