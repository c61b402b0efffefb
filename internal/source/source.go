// Package source is the one way in. It reads files, folders, pipes, Lists,
// Terraform, KubeVela Applications and the output of helm, kustomize and
// kubectl. It yields objects with their origin and whether they can be edited,
// and keeps an account of what it passed over.
package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/helm"
	"github.com/topospread/topospread/internal/render/operator"
	"github.com/topospread/topospread/internal/render/vela"
)

// Stdin is the name under which standard input is reported.
const Stdin = "<stdin>"

// An Input is something to read.
type Input struct {
	Name string
	// Walked says that it was found in a folder rather than named, so it may hold something else.
	Walked bool
	// IsPipe says that it can be read only once, unless it is kept.
	IsPipe bool
	// Build is set for the output of one, whose root is the Name. It is one of those of Plan.
	Build *render.Build
	Plan  *Plan

	// isPatch says that a kustomization lists it as a patch.
	isPatch bool
	isDraft bool
	// topology, if set, is the only cluster of a KubeVela dry run whose objects count.
	topology string
	// isLeftByBuilds says that builds have run, and that none of them has used it.
	isLeftByBuilds bool
	// followed names its objects whose releases have been built.
	followed []string
	// unlisted names its objects that no build deploys, although one has its folder.
	unlisted []string
	// charts, if set, are those that its objects may come from.
	charts *helm.Charts
	// open is how to read a program's output, and err why a folder cannot be listed.
	open func() (io.ReadCloser, error)
	err  error
}

// IsFile reports whether the input is a file that can be changed in place.
func (in Input) IsFile() bool { return !in.IsPipe && !in.isOutput() }

func (in Input) isOutput() bool { return in.open != nil || in.Build != nil }

// ID tells an input from all others, also from the builds with the same root.
func (in Input) ID() string {
	if in.Build != nil {
		return in.Build.ID()
	}
	return in.Name
}

// A Reader is one run's access to its inputs.
type Reader struct {
	// Account grows with each [Scan].
	Account Account

	stdin io.Reader
	// quotes says that lines of a pipe may have to be quoted later.
	quotes bool

	files    *render.Files
	programs *render.Programs

	pipes map[string]*pipe
	// registered is a program's output that stands in for a file.
	registered Input
	// dumps and profiles hold the files that describe clusters, by path.
	dumps    map[string]Dump
	profiles map[string]Profiles
	// known lists the inputs that were found or are built, and definitions has KubeVela's in each that has been read.
	known       []Input
	definitions map[string][]*vela.Definition
	kubeMinor   int
	// adapterIn has the adapter in each file of CUE that has been read, or nil, by the file's name.
	adapterIn map[string]*operator.Adapter
	// hasCommand says that the user's own command has rendered a part of the input.
	hasCommand bool
	// unlisted is what kubectl was not allowed to list.
	unlisted []Omission
}

// A pipe is an input that gives its bytes only once.
type pipe struct {
	kept *files.Spool
	// head is its start, for quoting.
	head cappedBuffer
}

// NewReader returns a reader. stdin may be nil. With quotes, [Reader.Text] also serves pipes.
func NewReader(stdin io.Reader, quotes bool) *Reader {
	return &Reader{
		stdin:       stdin,
		quotes:      quotes,
		files:       render.NewFiles(files.NewCheckout()),
		programs:    &render.Programs{},
		pipes:       map[string]*pipe{},
		dumps:       map[string]Dump{},
		profiles:    map[string]Profiles{},
		definitions: map[string][]*vela.Definition{},
		adapterIn:   map[string]*operator.Adapter{},
	}
}

// Anew returns a reader for another revision of the input. It shares what has been read of the cluster, and what helm
// and kustomize have made.
func (r *Reader) Anew() *Reader {
	other := NewReader(nil, false)
	other.files = render.NewFiles(r.Checkout())
	other.programs, other.registered, other.dumps, other.profiles = r.programs, r.registered, r.dumps, r.profiles
	return other
}

// Uncounted returns a reader for another pass over the same inputs. What it reads does not go into this one's account.
func (r *Reader) Uncounted() *Reader {
	other := *r
	other.Account = Account{}
	return &other
}

// WholeAccount returns the account, with what could not be read of the cluster.
func (r *Reader) WholeAccount() *Account {
	whole := r.Account
	whole.Omissions = slices.Concat(r.unlisted, whole.Omissions)
	return &whole
}

// Checkout returns the files that the run may read and write. It grows with each path that the command line names.
func (r *Reader) Checkout() *files.Checkout { return r.files.Checkout }

// Close lets go of the pipes that were kept, and of what was downloaded for this run alone.
func (r *Reader) Close() {
	r.programs.Close()
	for _, p := range r.pipes {
		if p.kept != nil {
			p.kept.Close()
		}
	}
}

// StdinIsPiped reports whether something other than a terminal is behind stdin.
func (r *Reader) StdinIsPiped() bool {
	file, ok := r.stdin.(*os.File)
	if !ok {
		return r.stdin != nil
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice == 0
}

// StdinHasData reports whether stdin is piped and not empty. In CI and under cron, it is often an empty pipe.
func (r *Reader) StdinHasData() bool {
	if !r.StdinIsPiped() {
		return false
	}
	first := make([]byte, 1)
	n, _ := io.ReadFull(r.stdin, first) // an error comes again at the next read
	r.stdin = io.MultiReader(bytes.NewReader(first[:n]), r.stdin)
	return n > 0
}

// Register returns a path under which [Reader.File] finds a program's output.
func (r *Reader) Register(in Input) string {
	r.registered = in
	return in.Name
}

// File returns the input for a path that the user has named, which may be "-" for stdin.
// A pipe can stand for only one input.
func (r *Reader) File(path string) (Input, error) {
	if r.registered.open != nil && path == r.registered.Name {
		return r.registered, nil
	}
	in := Input{Name: Stdin, IsPipe: true}
	if path != "-" {
		r.Checkout().AddNamed(path)
		info, err := r.files.Stat(path)
		if err != nil {
			return in, err
		}
		in = Input{Name: path, IsPipe: !info.Mode().IsRegular() && !info.IsDir()}
	}
	if !in.IsPipe {
		return in, nil
	}
	if r.pipes[in.Name] != nil {
		return in, fmt.Errorf("two inputs are to come from %s, which can be read only once; give one of them as a file",
			in.Name)
	}
	r.pipes[in.Name] = &pipe{}
	return in, nil
}

// Keep reads the pipes among inputs, so that they can be scanned more than once.
func (r *Reader) Keep(inputs []Input) error {
	for _, in := range inputs {
		if !in.IsPipe || r.pipes[in.Name].kept != nil {
			continue
		}
		from, err := r.open(in)
		if err != nil {
			return err
		}
		r.pipes[in.Name].kept = &files.Spool{}
		_, err = io.Copy(r.pipes[in.Name].kept, from)
		if err := errors.Join(err, from.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) open(in Input) (io.ReadCloser, error) {
	p := r.pipes[in.Name]
	switch {
	case in.err != nil:
		return nil, in.err
	case in.Build != nil:
		return io.NopCloser(bytes.NewReader(in.Build.Text)), in.Build.Err
	case in.open != nil:
		return in.open()
	case in.IsPipe && p.kept != nil:
		return io.NopCloser(p.kept.Reader()), nil
	}
	from := io.NopCloser(r.stdin)
	if in.Name != Stdin {
		var err error
		from, err = r.files.Open(in.Name)
		if err != nil {
			return nil, err
		}
	}
	named := namedReader{from, from, in.Name}
	if in.IsPipe && r.quotes {
		named.r = io.TeeReader(from, &p.head)
	}
	return named, nil
}

// ReadAtMost reads just enough of an input to show that it is past a limit.
func (r *Reader) ReadAtMost(in Input, limit int64) ([]byte, error) {
	from, err := r.open(in)
	if err != nil {
		return nil, err
	}
	src, err := io.ReadAll(io.LimitReader(from, limit+1))
	return src, errors.Join(err, from.Close())
}

// maxQuoted is the size of the largest input from which lines are quoted.
const maxQuoted = 8 << 20

// Text returns an input that has been read, for quoting, or nil if it cannot be had.
// The lines that have a Secret's data or the password of a URL are blank.
func (r *Reader) Text(name string) []byte {
	var text []byte
	if p := r.pipes[name]; p != nil {
		text = p.head
	} else if info, err := r.files.Stat(name); err == nil && info.Size() <= maxQuoted {
		text, _ = r.files.ReadFile(name)
	}
	secret := manifest.SecretLines(text)
	if len(secret) == 0 {
		return text
	}
	text, _ = manifest.Text(text) // a fault in the encoding has been reported
	lines := manifest.LinesOf(text)
	for i := range lines {
		if secret[i+1] {
			lines[i] = ""
		}
	}
	return []byte(strings.Join(lines, "\n"))
}

// A cappedBuffer keeps about the first maxQuoted bytes written to it.
type cappedBuffer []byte

func (b *cappedBuffer) Write(p []byte) (int, error) {
	if len(*b) < maxQuoted {
		*b = append(*b, p...)
	}
	return len(p), nil
}

// A namedReader puts the input's name into read errors.
type namedReader struct {
	r io.Reader
	io.Closer
	name string
}

func (r namedReader) Read(p []byte) (int, error) {
	n, err := r.r.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = files.Explain("read", r.name, err)
	}
	return n, err
}
