package cli

import (
	"fmt"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// ballast is never touched, so it takes no real memory. It keeps the collector
// from running every few megabytes in a short run, so that it can be set to run
// more often in a long one.
var ballast []byte

// ManageMemory sets up the process's memory; it is for main alone. Where the
// memory is capped, input that needs more ends the process with a message
// instead of a stack trace or the kernel's kill.
func ManageMemory() {
	if os.Getenv("GOGC") == "" {
		ballast = make([]byte, 24<<20)
		debug.SetGCPercent(50)
	}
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
