package conformance

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/topospread/topospread/internal/conformance/program"
	"github.com/topospread/topospread/internal/testkit/manual"
)

func TestBuildsWithRealHelmAndKustomize(t *testing.T) {
	manual.BuildCommand(t, root)
	program.Require(t, "helm", "kustomize", "kubectl", "sops", "age-keygen")
	testscript.Run(t, testscript.Params{Dir: "testdata/build"})
}

func TestRepositoriesOfFluxAndArgoCD(t *testing.T) {
	manual.BuildCommand(t, root)
	program.Require(t, "helm", "kustomize")
	testscript.Run(t, testscript.Params{Dir: "testdata/repositories"})
}
