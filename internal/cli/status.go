package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/decode"
	"github.com/topospread/topospread/internal/files"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/sim"
)

func (a *app) statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [FILE]",
		Short: "Show how a live cluster's pods are spread",
		Long: `Show how running pods are spread, by workload, from the output of
kubectl get nodes,pods -A -o json. Without a file or a pipe, run that command.`,
		Example: `  topospread status --context prod -n shop
  kubectl get nodes,pods -A -o json | topospread status -o json`,
		Args: atMostArgs(1),
	}
	format := outputFlag(cmd, "text", "json")
	namespace := cmd.Flags().StringP("namespace", "n", "", "only the pods in `NAMESPACE`")
	context := cmd.Flags().String("context", "", "kubectl's context `NAME`")
	kubeconfig := cmd.Flags().String("kubeconfig", "", "kubectl's configuration `FILE`")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		var kubectlFlags []string
		if *context != "" {
			kubectlFlags = append(kubectlFlags, "--context", *context)
		}
		if *kubeconfig != "" {
			kubectlFlags = append(kubectlFlags, "--kubeconfig", *kubeconfig)
		}
		name, r, err := a.openCluster(args, kubectlFlags, *namespace)
		if err != nil {
			return err
		}
		snapshot, nodes, readErr := observe(r, *namespace)
		if err := r.Close(); err != nil {
			return err
		}
		var fault *manifest.Error
		if errors.As(readErr, &fault) {
			return a.complain(nil, diag.List{fault.Diagnostic(name)})
		} else if readErr != nil {
			return readErr
		} else if nodes == 0 {
			return a.holdsNo(name, "Node", "give the output of kubectl get nodes,pods -A -o json")
		}
		if *format == "json" {
			return report.Indented(a.stdout, map[string][]sim.Snapshot{"steps": {snapshot}})
		}
		a.stdout.print(cmp.Or(a.text(a.stdout).Picture(snapshot), "no pods are running\n"))
		return nil
	}
	return cmd
}

// openCluster opens the file, or else stdin if something comes through it, or else kubectl's output.
func (a *app) openCluster(args, kubectlFlags []string, namespace string) (name string, r io.ReadCloser, err error) {
	if len(args) > 0 && len(kubectlFlags) > 0 {
		return "", nil, errors.New("--context and --kubeconfig are for kubectl, which is not run when a file is given")
	}
	if len(args) > 0 {
		if name, err = a.nameOf(args[0]); err == nil {
			r, err = a.open(name)
		}
		return name, r, err
	}
	// In CI and under cron, stdin is often an empty pipe.
	if first := make([]byte, 1); len(kubectlFlags) == 0 && a.stdinIsPiped() {
		if _, err := io.ReadFull(a.stdin, first); err == nil {
			return files.Stdin, io.NopCloser(io.MultiReader(bytes.NewReader(first), a.stdin)), nil
		}
	}
	scope := []string{"-A"}
	if namespace != "" {
		scope = []string{"-n", namespace}
	}
	k := &kubectl{cmd: exec.Command("kubectl", slices.Concat([]string{"get", "nodes,pods"}, scope, []string{"-o", "json"}, kubectlFlags)...)}
	k.cmd.Stderr = a.rawStderr // a login prompt must show at once
	if k.Reader, err = k.cmd.StdoutPipe(); err == nil {
		err = k.cmd.Start()
	}
	if err != nil {
		return "", nil, fmt.Errorf("cannot run kubectl: %w; install it, or give its output as a file", err)
	}
	return "kubectl's output", k, nil
}

// kubectl is the output of a running command.
type kubectl struct {
	io.Reader
	cmd *exec.Cmd
}

func (k *kubectl) Close() error {
	_, _ = io.Copy(io.Discard, k.Reader) // so that it can end
	if err := k.cmd.Wait(); err != nil {
		return fmt.Errorf("kubectl get nodes,pods failed: %w", err)
	}
	return nil
}

func observe(r io.Reader, namespace string) (snapshot sim.Snapshot, nodes int, err error) {
	snapshot = sim.Observe(func(yield func(runtime.Object) bool) {
		err = decode.Running(r, func(obj runtime.Object) {
			if pod, isPod := obj.(*corev1.Pod); !isPod {
				nodes++
			} else if namespace != "" && cmp.Or(pod.Namespace, "default") != namespace {
				return
			}
			yield(obj) // Observe takes all
		})
	})
	return snapshot, nodes, err
}
