package socket

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// These calls are for connected sockets, TCP or UDP. They never block, so they skip
// the scheduler's bookkeeping. They are used over read and write, which pass through
// the file layer first.

// Receive reads into p.
func Receive(fd int, p []byte) (int, syscall.Errno) {
	n, _, errno := syscall.RawSyscall6(unix.SYS_RECVFROM, uintptr(fd), uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), 0, 0, 0)
	return int(n), errno
}

// Send writes first and then second, either of which may be empty.
func Send(fd int, first, second []byte, flags uintptr) (int, syscall.Errno) {
	flags |= unix.MSG_NOSIGNAL
	if len(first) == 0 {
		first, second = second, nil
	}
	if len(second) == 0 {
		n, _, errno := syscall.RawSyscall6(unix.SYS_SENDTO, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(first))), uintptr(len(first)), flags, 0, 0)
		return int(n), errno
	}
	vectors := [2]unix.Iovec{iovec(first), iovec(second)}
	header := unix.Msghdr{Iov: &vectors[0], Iovlen: 2}
	n, _, errno := syscall.RawSyscall(unix.SYS_SENDMSG, uintptr(fd), uintptr(unsafe.Pointer(&header)), flags)
	return int(n), errno
}

func iovec(p []byte) unix.Iovec {
	vector := unix.Iovec{Base: unsafe.SliceData(p)}
	vector.SetLen(len(p))
	return vector
}
