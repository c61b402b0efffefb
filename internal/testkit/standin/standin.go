// Package standin takes the place of helm and kustomize in the tests that have only Go. It knows just enough of each
// to show what we hand to the program, and what we make of its answer. The conformance module runs the real ones.
package standin

import (
	"testing"

	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/sandbox"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

// Run is for [render.Programs.Substitute].
func Run(c sandbox.Command) (out []byte, err error) {
	switch name := c.Program + " " + c.Args[0]; name {
	case "helm template":
		out, err = helmTemplate(c.Folder, c.Args[1:])
	case "kustomize build":
		out, err = kustomizeBuild(c.Folder, c.Args[1])
	default:
		return nil, &sandbox.Failure{Command: name, Stderr: "there is no network"}
	}
	if err != nil {
		return nil, &sandbox.Failure{Command: c.Program + " " + c.Args[0], Stderr: err.Error()}
	}
	return out, nil
}

// Session returns one whose checkout is the working folder, and whose programs are the stand-ins.
func Session(t *testing.T) *render.Session {
	t.Helper()
	programs := &render.Programs{Substitute: Run}
	t.Cleanup(programs.Close)
	return &render.Session{Files: fixture.Must(render.FilesIn("."))(t), Programs: programs}
}
