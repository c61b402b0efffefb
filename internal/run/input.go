package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/topospread/topospread/internal/manifest/ignore"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

// An Input says what a command is to read.
type Input struct {
	// Paths are files, folders, or "-" for stdin.
	Paths []string
	// ProjectFile names the project file. Without it, one is looked for in the working folder and above.
	ProjectFile string
	// Exclude has patterns, written as in .gitignore, of the files to leave out.
	Exclude []string
	// Allow has folders outside the checkout into which its files and links may lead.
	Allow []string
	// SkipOtherFiles skips a named file that holds no Kubernetes objects, and lets a run pass that has judged nothing.
	SkipOtherFiles bool

	// Build renders charts, kustomizations and releases. Values and Set are for each chart that stands alone,
	// and each of Sources maps a repository to a folder, as URL=DIR.
	Build                bool
	Values, Set, Sources []string

	// RenderWith, if set, is a command for the shell. Its output is read beside the Paths, which may be empty.
	RenderWith string

	// Cluster, if set, names the only cluster to judge.
	Cluster string
	// Facts describe the cluster. They win over those in the project file.
	Facts config.Facts
	// IsLive reads the cluster with kubectl, as Kubectl says: its nodes and, without Paths, its workloads too.
	IsLive  bool
	Kubectl source.Live

	// NewProgress, if set, starts to show the progress of a long step. doing is a word such as "building".
	NewProgress func(doing string) *report.Progress

	// reportsIfInterrupted is set by a command that writes no file, and so can go on with what it has after Ctrl-C.
	reportsIfInterrupted bool
}

func (in Input) startProgress(doing string) *report.Progress {
	if in.NewProgress == nil {
		return report.NewProgress(io.Discard, false, doing)
	}
	return in.NewProgress(doing)
}

// A workspace is the input of a run once it has been found and built. The gate has a second one for the base.
type workspace struct {
	Input
	reader  *source.Reader
	project config.Project
	// excluded has the patterns of both the Input and the project file.
	excluded ignore.Patterns
	// files names the files that were found, in their order, and inOrder sorts diagnostics by it.
	files   []string
	inOrder func(a, b diag.Diagnostic) int
	request config.Request
	// parts has the files and the builds' outputs, for each cluster.
	parts []config.Part
	// unread says which of those could not be read or built.
	unread error
}

// Find lists the files of an input, for a command that neither builds nor judges.
// In a folder it takes the files with the given extensions, or for nil those of manifests.
func Find(reader *source.Reader, in Input, extensions []string) ([]source.Input, error) {
	w := workspace{Input: in, reader: reader}
	if err := w.loadProject(); err != nil {
		return nil, err
	}
	return w.find(extensions)
}

// open finds and builds an input. ownFiles are those that the command uses for something else, such as a baseline.
func open(ctx context.Context, reader *source.Reader, in Input, ownFiles ...string) (*workspace, error) {
	w, err := newWorkspace(reader, in)
	if err != nil {
		return nil, err
	}
	return w, w.findAndBuild(ctx, ownFiles...)
}

// newWorkspace returns one that knows its cluster and its project file, and has no input yet.
func newWorkspace(reader *source.Reader, in Input) (*workspace, error) {
	w := &workspace{Input: in, reader: reader, inOrder: report.InOrderOf(nil)}
	if err := w.connect(); err != nil {
		return nil, err
	}
	return w, w.loadProject()
}

func (w *workspace) findAndBuild(ctx context.Context, ownFiles ...string) error {
	if w.parts != nil { // kubectl gives the workloads, so there are no files to find
		return nil
	}
	inputs, err := w.renderWithCommand(ctx, ".")
	if err != nil {
		return err
	}
	if len(w.Paths) > 0 || len(inputs) == 0 {
		found, err := w.find(nil, ownFiles...)
		if err != nil {
			return err
		}
		inputs = append(found, inputs...)
	}
	return w.build(ctx, inputs)
}

// renderWithCommand returns the output of [Input.RenderWith] in a folder, or nothing if there is no such command.
func (w *workspace) renderWithCommand(ctx context.Context, folder string) ([]source.Input, error) {
	if w.RenderWith == "" {
		return nil, nil
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	in, err := w.reader.RenderWith(ctx, w.RenderWith, folder)
	return []source.Input{in}, err
}

// connect takes the version and the nodes from a live cluster, and without paths its workloads too.
func (w *workspace) connect() error {
	switch {
	case w.IsLive && (w.Facts.Nodes != "" || w.Facts.Zones != nil):
		return errors.New("--live reads the nodes itself; leave out --nodes and --zones")
	case !w.IsLive && w.Kubectl.Context+w.Kubectl.Kubeconfig+w.Kubectl.Namespace != "":
		return errors.New("--context, --kubeconfig and -n are for kubectl; add --live")
	case !w.IsLive:
		return nil
	}
	server, err := w.Kubectl.Connect(w.reader)
	if err != nil {
		return err
	}
	w.Facts.KubeVersion = cmp.Or(w.Facts.KubeVersion, server.Version)
	w.Facts.Namespace = server.DefaultNamespace
	hasManifests := len(w.Paths) > 0 || w.RenderWith != ""
	if !hasManifests && w.Kubectl.Namespace == "" {
		w.parts = []config.Part{{Inputs: []source.Input{server.Everything()}}}
		return nil
	}
	w.Facts.Nodes = w.reader.Register(server.Cluster())
	if !hasManifests {
		w.parts = []config.Part{{Inputs: []source.Input{server.Workloads()}}}
	}
	return nil
}

// loadProject first makes up the checkout from the command line, since the project file can name nothing else.
func (w *workspace) loadProject() (err error) {
	checkout := w.reader.Checkout()
	w.reader.AddPaths(w.Paths)
	for _, folder := range w.Allow {
		if err := checkout.Allow(folder); err != nil {
			return fmt.Errorf("--allow: %w", err)
		}
	}
	for _, mapping := range w.Sources {
		if _, folder, _ := strings.Cut(mapping, "="); folder != "" {
			checkout.AddNamed(folder)
		}
	}
	if w.ProjectFile != "" {
		checkout.AddNamed(w.ProjectFile)
	}
	if name := cmp.Or(w.ProjectFile, config.Find(w.Paths)); name != "" {
		w.project, err = config.Load(checkout, name, vocabulary())
	}
	return err
}

func (w *workspace) find(extensions []string, ownFiles ...string) ([]source.Input, error) {
	exclude, err := ignore.ParseExcludes(w.Exclude, w.Paths)
	if err != nil {
		return nil, fmt.Errorf("--exclude: %w", err)
	}
	query := w.project.Query(w.Paths, exclude)
	query.Extensions, query.SkipOthers = extensions, w.SkipOtherFiles
	query.Own = append(query.Own, ownFiles...)
	inputs, err := w.reader.Find(query)
	for _, in := range inputs {
		w.files = append(w.files, in.Name)
	}
	w.excluded, w.inOrder = query.Exclude, report.InOrderOf(w.files)
	return inputs, err
}

// NothingChecked returns the error for a run that has found nothing to judge in some files. sought says what it has
// looked for. With [Input.SkipOtherFiles] there is no error, since a hook's files may well hold nothing.
func (in Input) NothingChecked(files []string, sought string) diag.List {
	if in.SkipOtherFiles {
		return nil
	}
	d := diag.Diagnostic{
		Rule: rule.NothingChecked, Severity: diag.Error, Message: "nothing was checked: the input has no " + sought,
	}
	if len(files) == 1 {
		d.File = files[0]
	}
	if d.File == source.Stdin {
		d.Message += "; see whether the program that made it has failed"
	}
	return diag.List{d}
}
