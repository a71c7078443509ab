package loop

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// These calls never block, so they skip the scheduler's bookkeeping. The socket
// calls are used over read and write, which pass through the file layer first.

func recv(fd int, p []byte) (int, syscall.Errno) {
	n, _, errno := syscall.RawSyscall6(unix.SYS_RECVFROM, uintptr(fd), uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), 0, 0, 0)
	return int(n), errno
}

// send writes first and then second, of which one may be empty.
func send(fd int, first, second []byte, flags uintptr) (int, syscall.Errno) {
	flags |= unix.MSG_NOSIGNAL
	if len(first) == 0 {
		first, second = second, nil
	}
	if len(second) == 0 {
		n, _, errno := syscall.RawSyscall6(unix.SYS_SENDTO, uintptr(fd), uintptr(unsafe.Pointer(&first[0])), uintptr(len(first)), flags, 0, 0)
		return int(n), errno
	}
	vectors := [2]unix.Iovec{{Base: &first[0]}, {Base: &second[0]}}
	vectors[0].SetLen(len(first))
	vectors[1].SetLen(len(second))
	header := unix.Msghdr{Iov: &vectors[0], Iovlen: 2}
	n, _, errno := syscall.RawSyscall(unix.SYS_SENDMSG, uintptr(fd), uintptr(unsafe.Pointer(&header)), flags)
	return int(n), errno
}

// closeSocket does not block because no socket of ours has a linger time.
func closeSocket(fd int) { _, _, _ = syscall.RawSyscall(unix.SYS_CLOSE, uintptr(fd), 0, 0) }

func shutdownWrite(fd int) {
	_, _, _ = syscall.RawSyscall(unix.SYS_SHUTDOWN, uintptr(fd), unix.SHUT_WR, 0) // a failure shows in the next read
}
