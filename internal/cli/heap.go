package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// heapFloor is how large the heap may grow before the collector runs. Most runs keep a few megabytes alive while they
// parse many more, so Go's own floor of 4 MiB has them collect hundreds of times.
const heapFloor = 32 << 20

// heapFloorOfSuggest is higher, since its searches keep tens of megabytes alive while they make gigabytes of states.
const heapFloorOfSuggest = 64 << 20

// heapFloorFor returns the floor for the arguments that follow the program's name.
func heapFloorFor(args []string) uint64 {
	if len(args) > 0 && args[0] == "suggest" {
		return heapFloorOfSuggest
	}
	return heapFloor
}

// keepHeapFloor tunes the collector after each of its cycles, unless the user has tuned it.
// A heap that is half the floor or more is collected as usual, so a large run needs no more memory for it.
func keepHeapFloor(floor uint64) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercentFor(live[0].Value.Uint64(), floor))

	// The next cycle frees this object, which has a pointer so that it gets an allocation of its own.
	runtime.AddCleanup(new(*byte), func(struct{}) { keepHeapFloor(floor) }, struct{}{})
}

// gcPercentFor returns the GOGC with which a heap is next collected at a floor. For 8 of 32 MiB that is 300.
func gcPercentFor(liveBytes, floor uint64) int {
	const usual = 100
	// Go scales its own floor by GOGC, so more than this would lift that above ours.
	highest := int(usual * floor / (4 << 20))
	return min(max(int(100*floor/max(liveBytes, 1))-100, usual), highest)
}
