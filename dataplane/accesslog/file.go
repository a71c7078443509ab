package accesslog

import (
	"bytes"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Stdout is the path that stands for the standard output.
const Stdout = "stdout"

// atomicWrite is PIPE_BUF. A pipe takes that much whole or not at all, whoever else writes to it.
const atomicWrite = 4096

// rotationCheck is how long lines may still go to a file that has been renamed.
const rotationCheck = 100 * time.Millisecond

// file keeps lines whole, and follows a path whose file is renamed.
type file struct {
	*os.File
	path    string
	info    os.FileInfo
	checked time.Time // for rotation
	torn    []byte    // the rest of a line whose start is written
}

func openFile(path string) (*file, error) {
	opened, err := openPath(path)
	if err != nil {
		return nil, err
	}
	info, err := opened.Stat()
	if err != nil {
		opened.Close()
		return nil, err
	}
	return &file{File: opened, path: path, info: info}, nil
}

func openPath(path string) (*os.File, error) {
	if path != Stdout {
		// Without O_NONBLOCK, opening a FIFO waits for a reader.
		return os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|unix.O_NONBLOCK, 0o640)
	}
	// Go ends a process that writes to a broken pipe by descriptor 1 itself.
	fd, err := unix.FcntlInt(uintptr(unix.Stdout), unix.F_DUPFD_CLOEXEC, unix.Stderr+1)
	if err != nil {
		return nil, os.NewSyscallError("dup", err)
	}
	return os.NewFile(uintptr(fd), path), nil
}

// followRotation keeps the old file if it cannot open a new one.
func (f *file) followRotation() error {
	if f.path == Stdout || time.Since(f.checked) < rotationCheck {
		return nil
	}
	f.checked = time.Now()
	if now, err := os.Stat(f.path); err == nil && os.SameFile(now, f.info) {
		return nil
	}
	next, err := openFile(f.path)
	if err == nil {
		f.Close()
		*f = *next
	}
	return err
}

// writeLines returns the lines that it did not begin.
func (f *file) writeLines(lines []byte) (lost []byte, err error) {
	if len(f.torn) > 0 {
		n, err := f.Write(f.torn)
		if f.torn = f.torn[n:]; err != nil {
			return lines, err
		}
	}
	for len(lines) > 0 && err == nil {
		var n int
		if n, err = f.Write(f.nextPiece(lines)); n > 0 && lines[n-1] != '\n' {
			rest := bytes.IndexByte(lines[n:], '\n') + 1
			f.torn, n = bytes.Clone(lines[n:n+rest]), n+rest
		}
		lines = lines[n:]
	}
	return lines, err
}

func (f *file) nextPiece(lines []byte) []byte {
	if len(lines) > atomicWrite && !f.info.Mode().IsRegular() {
		if end := bytes.LastIndexByte(lines[:atomicWrite], '\n'); end >= 0 {
			return lines[:end+1]
		}
	}
	return lines
}

// SharesPipe reports whether other is the file at a path for Open, and one that can block.
func SharesPipe(path string, other *os.File) bool {
	ours, err := os.Stdout.Stat()
	if path != Stdout {
		ours, err = os.Stat(path)
	}
	theirs, theirErr := other.Stat()
	return err == nil && theirErr == nil && !ours.Mode().IsRegular() && os.SameFile(ours, theirs)
}
