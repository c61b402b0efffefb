//go:build !linux

package cli

func memoryCap() uint64 { return 0 }
