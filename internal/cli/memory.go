package cli

import (
	"fmt"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// ballast is never touched, so it takes no real memory. It keeps the collector
// from running every few megabytes, which would double the time of a short run.
var ballast []byte

// ManageMemory sets up the process's memory; it is for main alone. Where the
// memory is capped, input that needs more ends the process with a message
// instead of a stack trace or the kernel's kill.
func ManageMemory() {
	ballast = make([]byte, 12<<20)
	limit := memoryCap()
	if limit == 0 {
		return
	}
	debug.SetMemoryLimit(int64(limit / 10 * 6))
	go func() {
		mapped := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
		for range time.Tick(5 * time.Millisecond) {
			if metrics.Read(mapped); mapped[0].Value.Uint64()-uint64(len(ballast)) > limit/10*8 {
				fmt.Fprintf(os.Stderr, "topospread: the input needs more than this process's limit of %d MiB of memory; split its largest document, or raise the limit\n", limit>>20)
				os.Exit(exitFault)
			}
		}
	}()
}
