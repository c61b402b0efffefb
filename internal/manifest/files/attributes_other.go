//go:build !linux && !darwin

package files

import "os"

func keepAttributes(_, _ *os.File) {}
