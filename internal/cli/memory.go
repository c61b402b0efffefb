package cli

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// ballast is never touched, so it takes no real memory. It spaces out collections while little is in use.
var ballast []byte //nolint:unused // it is there only to be counted

const ballastSize = 16 << 20

// tuneCollector lets a short run end before the first collection, and keeps a long one lean after it.
func tuneCollector() {
	debug.SetGCPercent(600)
	runtime.AddCleanup(new([32]byte), func(percent int) {
		ballast = make([]byte, ballastSize)
		debug.SetGCPercent(percent)
	}, 60)
}

// ManageMemory sets up the process's memory; it is for main alone. Where the
// memory is capped, input that needs more ends the process with a message
// instead of a stack trace or the kernel's kill.
func ManageMemory() {
	if os.Getenv("GOGC") == "" {
		tuneCollector()
	}
	limit := memoryCap()
	if limit == 0 {
		return
	}
	debug.SetMemoryLimit(int64(limit / 10 * 6))
	go func() {
		mapped := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
		for range time.Tick(5 * time.Millisecond) {
			if metrics.Read(mapped); mapped[0].Value.Uint64() > limit/10*8+ballastSize {
				fmt.Fprintf(os.Stderr, "topospread: the input needs more than this process's limit of %d MiB of memory; split its largest document, or raise the limit\n", limit>>20)
				os.Exit(exitFault)
			}
		}
	}()
}
