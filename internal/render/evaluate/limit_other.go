//go:build !linux

package evaluate

// limitData leaves the limit to watchMemory.
func limitData(uint64) {}
