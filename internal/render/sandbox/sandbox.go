// Package sandbox runs the user's own programs. One that renders what a repository says gets nothing but one folder.
// One that downloads gets the user's environment, and is told nothing of the repository but what to fetch.
package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// The limits of one run of a program. The largest public charts take a few seconds and some hundred megabytes.
const (
	MaxOutput = 128 << 20
	maxMemory = 2 << 30
)

// TimeLimit is how long one run may take. It is a variable for the sake of tests.
var TimeLimit = 2 * time.Minute

// A Command is one run of a program in a folder.
type Command struct {
	Program string
	Args    []string
	Folder  string

	// name, if set, is what errors call it.
	name        string
	mayTakeLong bool
}

// A Failure is the error of a program that has ended by itself.
type Failure struct {
	Command string
	// Stderr is what the program has said.
	Stderr string
}

func (f *Failure) Error() string { return f.Command + " failed: " + f.Stderr }

// Render runs a program with no plugins, no network and none of the user's environment.
// Where Linux has Landlock, the program can read only its folder and the system's own, and can write nothing.
func Render(ctx context.Context, c Command) ([]byte, error) {
	program, err := locate(ctx, c.Program)
	if err != nil {
		return nil, err
	}
	nowhere := c.Folder + ".nothing"
	const noProxy = "http://127.0.0.1:0" // nothing can listen there
	environment := []string{
		"HOME=" + nowhere, "HELM_PLUGINS=" + nowhere, "KUBECONFIG=" + os.DevNull,
		"HTTP_PROXY=" + noProxy, "HTTPS_PROXY=" + noProxy,
	}
	return c.run(ctx, program, environment, func(cmd *exec.Cmd) error { return startConfined(cmd, c.Folder) })
}

// Download runs a program with the user's environment and logins. Git may use only the protocols of a network.
func Download(ctx context.Context, c Command) ([]byte, error) {
	program, err := exec.LookPath(c.Program)
	if err != nil {
		return nil, notInstalled(c.Program)
	}
	environment := slices.DeleteFunc(os.Environ(), NamesARepository)
	environment = append(environment, "GIT_ALLOW_PROTOCOL=http:https:ssh:git", "GIT_TERMINAL_PROMPT=0")
	return c.run(ctx, program, environment, (*exec.Cmd).Start)
}

// NamesARepository reports whether an entry of the environment is one that git sets for a hook.
// It would make git work on the user's repository, in whichever folder git is started.
func NamesARepository(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.Contains([]string{
		"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX",
	}, name)
}

func (c Command) run(
	ctx context.Context, program string, environment []string, start func(*exec.Cmd) error,
) ([]byte, error) {
	name := cmp.Or(c.name, c.Program+" "+c.Args[0])
	limited, end := context.WithCancelCause(ctx)
	defer end(nil)
	timer := time.AfterFunc(TimeLimit, func() {
		end(fmt.Errorf("%s took more than the limit of %s, and was ended", name, TimeLimit))
	})
	defer timer.Stop()
	if c.mayTakeLong {
		timer.Stop()
	}
	isTooMuch := func() { end(fmt.Errorf("%s printed more than the limit of %d MiB", name, MaxOutput>>20)) }
	stdout, stderr := &cappedBuffer{overflow: isTooMuch}, &cappedBuffer{overflow: isTooMuch}

	cmd := exec.CommandContext(limited, program, c.Args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = c.Folder, environment, stdout, stderr
	cmd.WaitDelay = time.Second / 4
	endWithChildren(cmd)
	err := start(cmd)
	if err == nil {
		err = cmd.Wait()
	}
	said := strings.TrimSpace(stderr.text.String())
	switch {
	case limited.Err() != nil:
		return nil, context.Cause(limited)
	case err == nil:
		return stdout.text.Bytes(), nil
	case strings.Contains(said, "out of memory"), strings.Contains(said, "cannot allocate memory"):
		return nil, fmt.Errorf("%s needs more memory than the limit of %d GiB", name, maxMemory>>30)
	case said == "":
		said = err.Error()
	}
	return nil, &Failure{Command: name, Stderr: said}
}

// A cappedBuffer calls overflow in place of growing past [MaxOutput].
type cappedBuffer struct {
	text     bytes.Buffer
	overflow func()
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	if b.text.Len()+len(p) > MaxOutput {
		b.overflow()
		return len(p), nil
	}
	return b.text.Write(p)
}

// IsInstalled reports whether a program is on PATH.
func IsInstalled(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil
}

// ErrNotInstalled is in the error for a program that cannot be found.
var ErrNotInstalled = errors.New("is not on PATH")

func notInstalled(name string) error {
	return fmt.Errorf("%s %w; install it, or leave the folder out with --exclude", name, ErrNotInstalled)
}

// locate returns the program itself. A version manager puts a launcher on PATH, which cannot run without the user's
// environment, so the manager is asked what that would start.
func locate(ctx context.Context, name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", notInstalled(name)
	}
	folder := filepath.ToSlash(filepath.Dir(path))
	if folder == "/snap/bin" {
		return filepath.Join("/snap", name, "current", name), nil
	}
	for manager, launchers := range map[string]string{
		"asdf": "asdf/shims", "mise": "mise/shims", "aqua": "aquaproj-aqua/bin",
	} {
		if strings.HasSuffix(folder, launchers) {
			// The checkout's own .tool-versions could name any program.
			out, err := Download(ctx, Command{Program: manager, Args: []string{"which", name}, Folder: os.TempDir()})
			return strings.TrimSpace(string(out)), err
		}
	}
	return path, nil
}
