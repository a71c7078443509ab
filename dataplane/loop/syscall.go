package loop

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// closeSocket does not block because no socket of ours has a linger time.
func closeSocket(fd int) { _, _, _ = syscall.RawSyscall(unix.SYS_CLOSE, uintptr(fd), 0, 0) }

func shutdownWrite(fd int) {
	_, _, _ = syscall.RawSyscall(unix.SYS_SHUTDOWN, uintptr(fd), unix.SHUT_WR, 0) // a failure shows in the next read
}
