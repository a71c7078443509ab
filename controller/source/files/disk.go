package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	maxFileBytes = 64 << 20
	stdin        = "-"
)

var errTooLarge = fmt.Errorf("larger than the limit of %d MiB for one file", maxFileBytes>>20)

// inode identifies a file, by whatever path it is reached.
type inode struct{ device, number uint64 }

// stamp changes when a file does, give or take one tick of the kernel's clock.
type stamp struct {
	inode   inode
	size    int64
	changed int64 // ctime, in nanoseconds
}

func stampOf(info fs.FileInfo) stamp {
	stat := info.Sys().(*syscall.Stat_t)
	return stamp{inode{stat.Dev, stat.Ino}, stat.Size, stat.Ctim.Nano()}
}

// sighting is a path that should hold manifests.
type sighting struct {
	path  string
	stamp stamp
	// stream is true of a pipe or a terminal, which can be read only once.
	stream bool
	err    error
}

func sight(path string) (_ sighting, isFolder bool) {
	if path == stdin {
		return sighting{path: path, stream: true}, false
	}
	info, err := os.Stat(path)
	if err != nil {
		return sighting{path: path, err: cause(err)}, false
	}
	return sighting{path: path, stamp: stampOf(info), stream: !info.Mode().IsRegular()}, info.IsDir()
}

// list gives the files that one of the user's paths stands for.
func list(root string) ([]sighting, error) {
	s, isFolder := sight(root)
	if !isFolder {
		return []sighting{s}, s.err
	}
	entries, err := os.ReadDir(root)
	var found []sighting
	for _, entry := range entries {
		if !isManifestName(entry.Name()) {
			continue
		}
		if s, _ := sight(within(root, entry.Name())); !s.stream {
			found = append(found, s)
		}
	}
	return found, cause(err)
}

// within does not clean the path, as that would misread "link/..".
func within(folder, name string) string {
	return strings.TrimRight(folder, "/") + "/" + name
}

// isManifestName passes over hidden files: editors' scratch copies, and the
// ..data of a mounted ConfigMap, whose files also have visible links.
func isManifestName(name string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	return !strings.HasPrefix(name, ".") && slices.Contains([]string{".yaml", ".yml", ".json"}, extension)
}

// read returns a file's bytes, and whether a writer may not have finished with them.
func read(s sighting) (data []byte, unfinished bool, err error) {
	if s.stamp.size > maxFileBytes {
		return nil, false, errTooLarge
	}
	file := os.Stdin
	if s.path != stdin {
		if file, err = os.Open(s.path); err != nil {
			return nil, false, cause(err)
		}
		defer file.Close()
	}
	unfinished = !s.stream && isOpenForWriting(file)
	data, err = readAll(file, s.stamp.size)
	after, _ := sight(s.path)
	return data, unfinished || after.stamp != s.stamp, err
}

func readAll(file io.Reader, size int64) ([]byte, error) {
	buffer := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err := buffer.ReadFrom(io.LimitReader(file, maxFileBytes+1)); err != nil {
		return nil, cause(err)
	}
	if buffer.Len() > maxFileBytes {
		return nil, errTooLarge
	}
	return buffer.Bytes(), nil
}

// isOpenForWriting asks for a read lease, which the kernel refuses while anyone
// has the file open for writing. Only the file's owner and holders of CAP_LEASE
// may ask, so others get false.
func isOpenForWriting(file *os.File) bool {
	_, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	if err == nil {
		_, _ = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_UNLCK) // closing releases it too
	}
	return errors.Is(err, unix.EAGAIN)
}

// cause drops the path from an error, as a problem has its own.
func cause(err error) error {
	if wrapper, ok := errors.AsType[*fs.PathError](err); ok {
		return wrapper.Err
	}
	return err
}
