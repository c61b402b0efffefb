package evaluate

import (
	"fmt"
	"os"
	"syscall"
)

// limitData has the kernel refuse this process more than so many further bytes. watchMemory cannot do that
// alone: Go's runtime may hold it up for as long as one huge allocation takes to fill.
func limitData(bytes uint64) {
	statm, _ := os.ReadFile("/proc/self/statm")
	var other, dataPages uint64
	if _, err := fmt.Sscan(string(statm), &other, &other, &other, &other, &other, &dataPages); err != nil {
		return
	}
	limit := dataPages*uint64(os.Getpagesize()) + bytes
	_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: limit, Max: limit}) // fails if it is lower already
}
