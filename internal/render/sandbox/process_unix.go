//go:build unix

package sandbox

import (
	"os/exec"
	"syscall"
)

// endWithChildren makes a cancelled command take along the programs that it has started, as git does ssh.
func endWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
