//go:build linux || darwin

package files

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// keepAttributes copies the extended attributes, such as an access list, as far as that is allowed.
func keepAttributes(file, old *os.File) {
	buffer := make([]byte, 64<<10) // Linux allows no more for the names, or for a value
	n, err := unix.Flistxattr(int(old.Fd()), buffer)
	if err != nil {
		return
	}
	for name := range strings.SplitSeq(string(buffer[:n]), "\x00") {
		if n, err := unix.Fgetxattr(int(old.Fd()), name, buffer); err == nil {
			_ = unix.Fsetxattr(int(file.Fd()), name, buffer[:n], 0)
		}
	}
}
