package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render/helm"
	"github.com/topospread/topospread/internal/render/sandbox"
	"github.com/topospread/topospread/internal/text/phrase"
)

// This file is about the tools whose files are programs: helmfile, Tanka, cdk8s and Timoni. We recognise those files,
// and run a tool only if the user names it on the command line.

// CommandOutput is the name under which the output of --render-with is reported.
const CommandOutput = "<render-with>"

// RenderWith runs the user's own command in a folder, and returns what it prints as an input.
func (r *Reader) RenderWith(ctx context.Context, command, folder string) (Input, error) {
	out, err := sandbox.Shell(ctx, command, folder)
	if failure := new(sandbox.Failure); errors.As(err, &failure) {
		// These tools log each step, and give the cause last.
		const lastLines = 15
		lines := strings.Split(phrase.WithoutPasswords(failure.Stderr), "\n")
		err = errors.New("the command failed:\n" + strings.Join(lines[max(len(lines)-lastLines, 0):], "\n"))
	}
	if err == nil && len(bytes.TrimSpace(out)) == 0 {
		err = errors.New("the command printed nothing; it must print the manifests, and not write them to files")
	}
	if err != nil {
		return Input{}, fmt.Errorf("--render-with: %w", err)
	}
	r.Checkout().AddAround(folder)
	in := Input{Name: CommandOutput, charts: helm.ChartsIn(r.files, folder)}
	in.open = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(out)), nil }
	r.known, r.hasCommand = append(r.known, in), true
	return in, nil
}

var (
	helmfileName    = regexp.MustCompile(`(^|/)helmfile(\.d/[^/]+)?\.ya?ml(\.gotmpl)?$`)
	helmfileRelease = regexp.MustCompile(`(?ms)^releases:[ \t]*\r?$.*^[ -]+chart:`)
	timoniBundle    = regexp.MustCompile(`(?ms)^bundle: *\{.*^\s*instances:`)
)

// commandFor returns the command that renders a file of one of these tools, or "" for any other file.
func (r *Reader) commandFor(in Input) string {
	if !in.IsFile() || in.err != nil {
		return ""
	}
	text, _ := r.ReadAtMost(in, manifest.MaxObjectSize) // the scan reports the error
	folder, file := filepath.Dir(in.Name), filepath.Base(in.Name)
	isTankas := bytes.Contains(text, []byte("tanka.dev/")) || r.files.IsFile(filepath.Join(folder, "spec.json"))
	switch {
	case helmfileName.MatchString(filepath.ToSlash(in.Name)), helmfileRelease.Match(text):
		return "helmfile --file " + shellWord(in.Name) + " template"
	case file == "main.jsonnet" && isTankas:
		return "tk show --dangerous-allow-redirect " + shellWord(folder)
	case file == "cdk8s.yaml" && folder == ".":
		return "cdk8s synth --stdout"
	case file == "cdk8s.yaml":
		return "cd " + shellWord(folder) + " && cdk8s synth --stdout"
	case file == "timoni.cue":
		return "timoni build app " + shellWord(folder)
	case extensionOf(file) == ".cue" && timoniBundle.Match(text):
		return "timoni bundle build --file " + shellWord(in.Name)
	}
	return ""
}

// passOverProgram enters a file of one of these tools in the account, and reports whether the input is one.
func (r *Reader) passOverProgram(in Input) bool {
	command := r.commandFor(in)
	switch {
	case command == "":
		return false
	case r.hasCommand: // the user has said how it is rendered
		r.Account.PassOverFile(OtherFile, in.Name)
	default:
		r.Account.Omissions = append(r.Account.Omissions, Omission{
			Cause: Program, File: in.Name, Remedy: "give --render-with " + phrase.ShellWord(command),
		})
	}
	return true
}

// shellWord keeps a path that starts with a dash from being taken for a flag.
func shellWord(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	return phrase.ShellWord(filepath.ToSlash(path))
}
