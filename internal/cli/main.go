package cli

import (
	"fmt"
	"os"

	"github.com/topospread/topospread/internal/render/evaluate"
)

// workerFlag makes the program a worker that evaluates CUE for another run of it.
const workerFlag = "--serve-cue"

// Main is the whole program. Unlike [Run], it has users' CUE evaluated in processes that can be held to limits.
func Main() {
	keepHeapFloor(heapFloorFor(os.Args[1:]))
	if len(os.Args) == 2 && os.Args[1] == workerFlag {
		if err := evaluate.Serve(os.Stdin, os.Stdout); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(exitFault)
		}
		os.Exit(exitFine)
	}
	if self, err := os.Executable(); err == nil {
		evaluate.InWorkers(self, workerFlag)
	}
	os.Exit(Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
