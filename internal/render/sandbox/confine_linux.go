package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// LandlockVariable is the variable of the environment that turns Landlock off, with the value "off".
const LandlockVariable = "TOPOSPREAD_LANDLOCK"

// systemFolders hold what any program may need to start, and nothing of a user.
var systemFolders = []string{
	"/bin", "/usr/bin", "/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/share/zoneinfo", "/etc/ld.so.cache",
	"/nix/store",
}

// startConfined starts a program that can read only a folder, and is held to the limit on memory.
//
// Landlock restricts the thread that asks for it, and the children of that thread. So the program is started from a
// thread of its own, which Go ends with the goroutine because it is never unlocked.
func startConfined(cmd *exec.Cmd, folder string) error {
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		if err := restrictThread(append([]string{folder, cmd.Path}, systemFolders...)); err != nil {
			started <- fmt.Errorf("cannot confine it with Landlock: %w; %s=off does without", err, LandlockVariable)
			return
		}
		started <- cmd.Start()
	}()
	if err := <-started; err != nil {
		return err
	}
	limit := &unix.Rlimit{Cur: maxMemory, Max: maxMemory}
	_ = unix.Prlimit(cmd.Process.Pid, unix.RLIMIT_DATA, limit, nil) // it fails if the limit is lower already
	return nil
}

// These are the structs of linux/landlock.h. Package unix has them too, but its versions differ in their fields' names.
type (
	rulesetAttributes     struct{ files, network uint64 }
	pathBeneathAttributes struct {
		access uint64
		parent int32
	}
)

// landlockVersion returns that of the kernel's interface, or 0 if there is none or it is turned off.
func landlockVersion() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 || os.Getenv(LandlockVariable) == "off" {
		return 0
	}
	return int(version)
}

// restrictThread takes from the calling thread all access to files and to TCP, but to read and run some paths.
func restrictThread(readable []string) error {
	version := landlockVersion()
	if version == 0 {
		return nil
	}
	const allOfVersion1 = unix.LANDLOCK_ACCESS_FS_MAKE_SYM<<1 - 1
	denied := rulesetAttributes{files: allOfVersion1}
	if version >= 3 {
		denied.files |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if version >= 4 {
		denied.network = unix.LANDLOCK_ACCESS_NET_BIND_TCP | unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	}
	ruleset, _, errno := unix.Syscall(
		unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&denied)), unsafe.Sizeof(denied), 0)
	if errno != 0 {
		return errno
	}
	defer func() { _ = unix.Close(int(ruleset)) }() // the thread keeps its own copy

	const toRead = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE
	for _, path := range readable {
		if err := grant(ruleset, path, toRead); err != nil {
			return err
		}
	}
	if err := grant(ruleset, os.DevNull, toRead|unix.LANDLOCK_ACCESS_FS_WRITE_FILE); err != nil {
		return err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// grant adds a rule for a file, or for all that lies in a folder. It passes over a path that this system lacks.
func grant(ruleset uintptr, path string, access uint64) error {
	file, err := os.OpenFile(path, unix.O_PATH, 0)
	if err != nil {
		return nil // what is not granted stays denied
	}
	defer func() { _ = file.Close() }() // it was only named
	if info, err := file.Stat(); err == nil && info.IsDir() {
		access |= unix.LANDLOCK_ACCESS_FS_READ_DIR
	}
	rule := pathBeneathAttributes{access, int32(file.Fd())}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE,
		ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}
