package cli

import (
	"bytes"
	"math"
	"os"
	"strconv"
	"syscall"
)

// memoryCap returns the bytes that the process's limits or its container allow it, or 0 if there is no cap.
func memoryCap() uint64 {
	limit := uint64(math.MaxInt64)
	var rlimit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_DATA, &rlimit) == nil {
		limit = min(limit, rlimit.Cur)
	}
	// The runtime has already reserved much address space that it does not use.
	if pages, ok := firstNumber("/proc/self/statm"); ok && syscall.Getrlimit(syscall.RLIMIT_AS, &rlimit) == nil {
		limit = min(limit, rlimit.Cur-min(pages*uint64(os.Getpagesize()), rlimit.Cur))
	}
	if container, ok := firstNumber("/sys/fs/cgroup/memory.max"); ok {
		limit = min(limit, container)
	}
	if limit == math.MaxInt64 {
		return 0
	}
	return limit
}

func firstNumber(file string) (uint64, bool) {
	text, _ := os.ReadFile(file) // then there is no number
	word, _, _ := bytes.Cut(bytes.TrimSpace(text), []byte(" "))
	n, err := strconv.ParseUint(string(word), 10, 64)
	return n, err == nil
}
