//go:build !linux

package sandbox

import "os/exec"

// startConfined only starts the program, since other systems have neither Landlock nor a limit on a child's memory.
func startConfined(cmd *exec.Cmd, _ string) error { return cmd.Start() }
