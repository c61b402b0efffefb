package sandbox

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/topospread/topospread/internal/testkit/fixture"
)

func shell(script string) Command {
	return Command{Program: "sh", Args: []string{"-c", script}, Folder: "."}
}

func TestOnlyADownloadHasTheUsersEnvironment(t *testing.T) {
	fixture.InFolder(t, "")
	t.Setenv("TOKEN", "login")
	t.Setenv("GIT_DIR", "the user's")
	printVariables := shell(`echo "$TOKEN,$GIT_DIR,$KUBECONFIG"`)
	if got := string(fixture.Must(Render(t.Context(), printVariables))(t)); got != ",,/dev/null\n" {
		t.Errorf("a program that renders sees %q", got)
	}
	if got := string(fixture.Must(Download(t.Context(), printVariables))(t)); !strings.HasPrefix(got, "login,,") {
		t.Errorf("a program that downloads sees %q, want the login and not the hook's repository", got)
	}
}

func TestLandlockLeavesAProgramOnlyItsFolderToRead(t *testing.T) {
	if landlockVersion() == 0 {
		t.Skip("this kernel has no Landlock")
	}
	fixture.InFolder(t, "-- inside --\nours\n-- ../outside --\nthe user's\n")
	for script, refusal := range map[string]string{
		"read line <inside": "", "read line <../outside": "Permission denied", "echo >new": "Permission denied",
	} {
		_, err := Render(t.Context(), shell(script))
		fixture.WantError(t, err, refusal)
	}
	fixture.Text(t, "../outside") // this process is not confined with the program
	t.Setenv(LandlockVariable, "off")
	_, err := Render(t.Context(), shell("read line <../outside"))
	fixture.WantError(t, err, "")
}

func TestAProgramIsEndedAtItsLimits(t *testing.T) {
	fixture.InFolder(t, "")
	_, err := Render(t.Context(), shell("yes"))
	fixture.WantError(t, err, "sh -c printed more than the limit of 128 MiB")

	interrupted, interrupt := context.WithCancel(t.Context())
	time.AfterFunc(10*time.Millisecond, interrupt)
	_, err = Render(interrupted, shell("sleep 1000"))
	fixture.WantError(t, err, "context canceled")

	defer func(usual time.Duration) { TimeLimit = usual }(TimeLimit)
	TimeLimit = 10 * time.Millisecond
	_, err = Render(t.Context(), shell("sleep 1000"))
	fixture.WantError(t, err, "took more than the limit of 10ms")
}

func TestAFailureSaysWhatWentWrong(t *testing.T) {
	fixture.InFolder(t, "")
	for script, want := range map[string]string{
		"echo no such chart >&2; exit 1": "sh -c failed: no such chart",
		"exit 3":                         "sh -c failed: exit status 3",
		"echo out of memory >&2; exit 2": "more memory than the limit of 2 GiB",
	} {
		_, err := Render(t.Context(), shell(script))
		fixture.WantError(t, err, want)
	}
	missing := Command{Program: "no-such-helm"}
	_, err := Render(t.Context(), missing)
	fixture.WantError(t, err, "no-such-helm is not on PATH")
	_, err = Download(t.Context(), missing)
	fixture.WantError(t, err, "no-such-helm is not on PATH")
}

func TestAVersionManagerIsAskedForTheProgramItself(t *testing.T) {
	fixture.InFolder(t, "-- asdf/shims/helm --\n-- asdf/shims/asdf --\n#!/bin/sh\necho /installs/$2\n")
	shims := fixture.Must(filepath.Abs("asdf/shims"))(t)
	for _, name := range []string{"helm", "asdf"} {
		fixture.Must(0, os.Chmod(filepath.Join(shims, name), 0o700))(t)
	}
	t.Setenv("PATH", shims)
	if got := fixture.Must(locate(t.Context(), "helm"))(t); got != "/installs/helm" {
		t.Errorf("helm is taken to be %s", got)
	}
}
