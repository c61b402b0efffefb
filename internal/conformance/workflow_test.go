package conformance

import (
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/topospread/topospread/internal/conformance/program"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/manual"
)

const workflowFile = "examples/pull-request/workflow.yaml"

func TestTheWorkflowPassesActionlint(t *testing.T) {
	program.Run(t, root, "actionlint", workflowFile)
}

type comment struct {
	ID   int    `json:"id"`
	Body string `json:"body"`
	User struct {
		Login string `json:"login"`
	} `json:"user"`
}

// A pullRequest stands in for GitHub's API for the comments on pull request 7 of the repository o/r.
type pullRequest struct {
	sync.Mutex
	comments []comment
}

func (p *pullRequest) add(login, body string) {
	c := comment{ID: len(p.comments), Body: body}
	c.User.Login = login
	p.comments = append(p.comments, c)
}

// serve makes gh send all its requests to the pull request, through a Unix socket.
func (p *pullRequest) serve(t *testing.T) {
	mux := http.NewServeMux()
	handle := func(pattern string, act func(r *http.Request, sent comment)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			p.Lock()
			defer p.Unlock()
			var sent comment
			_ = json.NewDecoder(r.Body).Decode(&sent) // a GET has no body
			act(r, sent)
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(p.comments) // gh reports a broken answer
		})
	}
	handle("GET /repos/o/r/issues/7/comments", func(*http.Request, comment) {})
	handle("POST /repos/o/r/issues/7/comments", func(_ *http.Request, sent comment) { p.add("github-actions[bot]", sent.Body) })
	handle("PATCH /repos/o/r/issues/comments/{id}", func(r *http.Request, sent comment) {
		p.comments[fixture.Must(strconv.Atoi(r.PathValue("id")))(t)].Body = sent.Body
	})
	dir := t.TempDir()
	socket := filepath.Join(dir, "api")
	server := &httptest.Server{Listener: fixture.Must(net.Listen("unix", socket))(t), Config: &http.Server{Handler: mux}}
	server.Start()
	t.Cleanup(server.Close)
	program.WriteFile(t, dir, "config.yml", []byte("version: 1\nhttp_unix_socket: "+socket))
	for name, value := range map[string]string{
		"GH_CONFIG_DIR": dir, "GH_HOST": "github.localhost", "GH_TOKEN": "none", "GH_NO_UPDATE_NOTIFIER": "1",
		"GH_TELEMETRY": "false", "XDG_STATE_HOME": dir, "ISSUES": "repos/o/r/issues", "NUMBER": "7",
	} {
		t.Setenv(name, value)
	}
}

// The workflow's own scripts run with the real git and gh, on a merge commit that is cloned as actions/checkout does.
func TestTheWorkflowKeepsOneCommentUpToDate(t *testing.T) {
	manual.BuildCommand(t, root)
	program.Require(t, "gh", "git", "helm")
	var workflow struct {
		Jobs map[string]struct {
			Steps []struct {
				Run  string
				With struct {
					Depth int `json:"fetch-depth"`
				}
			}
		}
	}
	fixture.Must(0, yaml.Unmarshal(fixture.Must(os.ReadFile(filepath.Join(root, workflowFile)))(t), &workflow))(t)
	steps := workflow.Jobs["verify"].Steps

	var pr pullRequest
	pr.add("someone", "<!-- topospread --> a copy")
	pr.add("github-actions[bot]", "of another workflow")
	pr.serve(t)
	origin := guardedRepository(t)
	const git = "git -c user.name=x -c user.email=x@example.com "
	program.Run(t, origin, "sh", "-c", "git branch -M main && git checkout -qb change")

	for _, push := range []struct {
		key, value, want string
		wantFailure      bool
		wantComments     int
	}{
		{"image", "other", "no verdict has changed", false, 2},
		{"replicas", "1", "2 workloads got worse", true, 3},
		{"replicas", "0", "2 changes need review", false, 3},
		{"image", "third", "no verdict has changed", false, 3},
	} {
		program.Run(t, origin, "git", "checkout", "-q", "change")
		writeGuarded(t, origin, push.key, push.value)
		program.Run(t, origin, "sh", "-c", commitAll+" && git checkout -qB merged main && "+git+"merge -q --no-ff change -m merge")
		checkout, temporary := t.TempDir(), t.TempDir()
		program.Run(t, checkout, "git", "clone", "--depth", strconv.Itoa(steps[0].With.Depth), "file://"+origin, ".")
		t.Setenv("RUNNER_TEMP", temporary)
		t.Setenv("GITHUB_STEP_SUMMARY", filepath.Join(temporary, "summary"))

		for _, step := range steps {
			if step.Run == "" || strings.HasPrefix(step.Run, "go install") {
				continue
			}
			out, err := program.Try(t, checkout, "bash", "-e", "-c", step.Run)
			mustFail := push.wantFailure && strings.Contains(step.Run, "topospread verify")
			if (err != nil) != mustFail || mustFail && !strings.HasPrefix(string(out), "::error file=") {
				t.Fatalf("%s: %s: %v\n%s", push.key, push.value, err, out)
			}
		}
		summary := string(fixture.Must(os.ReadFile(filepath.Join(temporary, "summary")))(t))
		if !strings.Contains(summary, push.want) {
			t.Errorf("the job summary lacks %q:\n%s", push.want, summary)
		}
		pr.Lock()
		if len(pr.comments) != push.wantComments || len(pr.comments) > 2 && !strings.HasSuffix(pr.comments[2].Body, summary) {
			t.Errorf("after %s: %s the comments are %+v", push.key, push.value, pr.comments)
		}
		pr.Unlock()
	}
}
