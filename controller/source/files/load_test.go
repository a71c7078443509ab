package files

import (
	"fmt"
	"os"
	"testing"
)

func expectLoad(t *testing.T, want string, paths ...string) {
	t.Helper()
	loaded, err := Load(paths)
	check(t, err)
	if got := describeAll(loaded); got != want {
		t.Errorf("Load(%q) = %q, want %q", paths, got, want)
	}
}

func TestFolderGivesItsOwnVisibleManifests(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "d/1.yml", routes("c=x"))
	write(t, "d/2.YAML", routes("d=x"))
	write(t, "d/3.json", jsonB)
	for _, ignored := range []string{".hidden.yaml", "notes.txt", "1.yml~", "sub/a.yaml", "folder.yaml/a.yaml"} {
		write(t, "d/"+ignored, routes("ignored=x"))
	}
	expectLoad(t, "c=x d=x b", "d")
	expectLoad(t, "ignored=x", "d/notes.txt")
}

func TestFileReachedTwiceCountsOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "d/a.yaml", routes("a=x"))
	relink(t, "a.yaml", "d/soft.yaml")
	check(t, os.Link("d/a.yaml", "hard.yaml"))
	expectLoad(t, "a=x", "d", "d/", "./d/a.yaml", "hard.yaml")
}

func TestLoadReportsEveryFile(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "d/a.yaml", routes("a=x"))
	write(t, "d/b.yaml", routes("b=x a=x"))
	write(t, "d/large.yaml", "")
	check(t, os.Truncate("d/large.yaml", maxFileBytes+1))
	relink(t, "nowhere", "d/dangling.yaml")
	relink(t, "loop.yaml", "d/loop.yaml")
	_, err := Load([]string{"d", "missing"})
	expectError(t, err,
		"d/b.yaml:8: HTTPRoute default/a: is already defined at d/a.yaml:1",
		"d/large.yaml: larger than the limit of 64 MiB",
		"d/dangling.yaml: no such file",
		"d/loop.yaml: too many levels",
		"missing: no such file")
}

// pipe returns a path such as a shell's <(command) gives.
func pipe(t *testing.T, data []byte) string {
	r, w, err := os.Pipe()
	check(t, err)
	t.Cleanup(func() { r.Close() })
	go func() {
		defer w.Close()
		_, _ = w.Write(data) // the reader may stop early
	}()
	return fmt.Sprint("/dev/fd/", r.Fd())
}

func TestPipeIsLimitedToo(t *testing.T) {
	_, err := Load([]string{pipe(t, make([]byte, maxFileBytes+1))})
	expectError(t, err, errTooLarge.Error())
}
