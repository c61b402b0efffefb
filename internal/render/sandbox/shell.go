package sandbox

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"slices"
)

// Shell runs a command that the user has typed, in a folder. It is not confined and has no limit on its time,
// so no file may ever supply the command.
func Shell(ctx context.Context, command, folder string) ([]byte, error) {
	c := Command{Program: "sh", Args: []string{"-c", command}, Folder: folder, name: "the command", mayTakeLong: true}
	if runtime.GOOS == "windows" {
		c.Program, c.Args[0] = "cmd", "/C"
	}
	program, err := exec.LookPath(c.Program)
	if err != nil {
		return nil, err
	}
	return c.run(ctx, program, slices.DeleteFunc(os.Environ(), NamesARepository), (*exec.Cmd).Start)
}
