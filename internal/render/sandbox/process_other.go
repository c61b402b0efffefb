//go:build !unix

package sandbox

import "os/exec"

// endWithChildren leaves a cancelled command to end alone, since there are no process groups.
func endWithChildren(*exec.Cmd) {}
