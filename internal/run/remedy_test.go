package run_test

import (
	"errors"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/topospread/topospread/internal/render/sandbox"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/run"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/testkit/standin"
	"github.com/topospread/topospread/spread/verify"
)

// verifyWithPrograms builds the working folder, with a function in place of helm and kustomize.
func verifyWithPrograms(t *testing.T, want report.ExitCode, programs func(sandbox.Command) ([]byte, error)) *report.Report {
	t.Helper()
	for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(variable, t.TempDir())
	}
	reader := newReader()
	defer reader.Close()
	reader.Programs().Substitute = programs
	return reportOf(t, want)(run.Verify(t.Context(), reader, run.VerifyOptions{Input: run.Input{Paths: []string{"."}, Build: true}}))
}

func fluxKustomization(path, more string) string {
	return "---\n{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: " + path + "}, spec: {path: " + path +
		", sourceRef: {kind: GitRepository, name: flux-system}, " + more + "}}\n"
}

func TestTheLineThatAnUnknownOffersSettlesIt(t *testing.T) {
	inFolder(t, files{
		"prod/a.yaml":  fluxKustomization("web", "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}"),
		"web/web.yaml": strings.Replace(deployment("web", 3), "replicas: 3", "replicas: 3\n  strategy: {type: '${TYPE}'}", 1),
	})
	remedies := verifyWithPrograms(t, 0, standin.Run).Workloads[0].Remedies
	expect(t, "the remedies", remedies, []string{"add to .topospread.yaml: variables: {TYPE: VALUE}"})

	line := strings.Replace(regexp.MustCompile(`variables.*`).FindString(remedies[0]), "VALUE", "RollingUpdate", 1)
	for _, project := range []string{line, "clusters: [{name: prod, " + line + "}]"} {
		write(t, files{".topospread.yaml": "version: 1\n" + project})
		web := verifyWithPrograms(t, 0, standin.Run).Workloads[0]
		if len(web.Remedies) > 0 || web.Checks[0].Verdict != verify.Guaranteed {
			t.Errorf("with %s, its first check is %s, and its remedies are %q", project, web.Checks[0].Verdict, web.Remedies)
		}
	}
}

func TestTheLineThatAMissingClaimOffersSettlesIt(t *testing.T) {
	inFolder(t, files{"web.yaml": deployment("web", 3) + "      volumes: [{name: a, persistentVolumeClaim: {claimName: files}}]\n"})
	remedy := strings.Join(verifyWithPrograms(t, 0, standin.Run).Workloads[0].Remedies, "")
	line := regexp.MustCompile(`objects: .*\]`).FindString(remedy)
	write(t, files{".topospread.yaml": "version: 1\n" + strings.Replace(line, "MODE", "ReadWriteMany", 1)})
	if first := verifyWithPrograms(t, 0, standin.Run).Workloads[0].Checks[0]; first.Verdict != verify.Guaranteed {
		t.Errorf("after %q, the first check is %s: %s", remedy, first.Verdict, first.Reason)
	}
}

func TestWhatIsNotJudgedHasOneLineForEachRemedy(t *testing.T) {
	release := func(name, source string) string {
		return "---\n{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: " + name + "}, spec: {source: {" + source + "}}}\n"
	}
	const inGit, published = "repoURL: 'https://example.com/git', path: a", "repoURL: 'https://example.com/charts', chart: a"
	inFolder(t, files{
		"apps.yaml":              release("a", inGit) + release("b", inGit) + release("c", published) + release("d", published) + release("e", published),
		"patch.yaml":             "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: a}, spec: {values: {}}}",
		"web/Chart.yaml":         "name: web",
		"web/values-prod.yaml":   "replicas: 1",
		"web/templates/web.yaml": deployment("web", 3),
		"web/templates/job.yaml": strings.Replace(deployment("old", 1), "{name: old}", "{name: old, annotations: {argocd.argoproj.io/hook: Skip}}", 1),
	})
	r := verifyWithPrograms(t, 2, standin.Run)
	text := strings.ReplaceAll(r.Account.Text("verified", false), `\`, "/")
	for _, want := range []string{
		"apps.yaml:2: the Application a and 1 more: the repository https://example.com/git is not at hand; if you have a copy, give --source https://example.com/git=DIR\n",
		"apps.yaml:6: the Application c and 2 more: cannot download from https://example.com/charts/a",
		"web/values-prod.yaml; give --values web/values-prod.yaml web\n",
		"1 workload that Argo CD or Flux is told to skip",
		"1 patch or part of a workload",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("the account lacks %q:\n%s", want, text)
		}
	}
	if strings.Count(text, "give --source") != 2 || r.Account.Unbuilt != "" {
		t.Errorf("a source has several lines, or --build is offered although it was given:\n%s", text)
	}
}

func TestAnInterruptedRunReportsWhatItHas(t *testing.T) {
	const release = "---\n{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: slow}, spec: {chart: {spec: {chart: slow, sourceRef: {name: flux-system}}}}}\n"
	inFolder(t, files{"prod/a.yaml": fluxKustomization("web", ""), "web/web.yaml": deployment("web", 3) + release, "slow/Chart.yaml": "name: slow"})
	r := verifyWithPrograms(t, 2, func(c sandbox.Command) ([]byte, error) {
		if c.Program != "helm" {
			return standin.Run(c)
		}
		self, _ := os.FindProcess(os.Getpid())
		if err := self.Signal(syscall.SIGINT); err != nil {
			return nil, err
		}
		time.Sleep(time.Second) // for the signal to arrive
		return nil, errors.New("killed")
	})
	text := r.Account.Text("verified", false)
	if len(r.Workloads) != 1 || !errors.Is(r.Err, source.ErrInterrupted) || !strings.Contains(text, "the HelmRelease slow") {
		t.Errorf("it has %d workloads, the error %v, and the account\n%s", len(r.Workloads), r.Err, text)
	}
}
