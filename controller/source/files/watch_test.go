package files

import (
	"log/slog"
	"os"
	"testing"
	"time"

	"go.uber.org/goleak"

	"sluice.dev/sluice/controller/objects"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// run starts a Source that never polls, and returns a check of its next delivery.
func run(t *testing.T, path string) (expect func(string)) {
	source := New([]string{path}, slog.New(slog.NewTextHandler(t.Output(), nil)))
	source.poll = time.Hour
	deliveries, done := make(chan string, 100), make(chan error)
	go func() {
		done <- source.Run(t.Context(), func(changes []objects.Change) { deliveries <- describeChanges(changes) })
	}()
	t.Cleanup(func() { check(t, <-done) })
	return func(want string) {
		t.Helper()
		select {
		case got := <-deliveries:
			if got != want {
				t.Fatalf("got changes %q, want %q", got, want)
			}
		case <-time.After(time.Minute):
			t.Fatalf("no delivery, want %q", want)
		}
	}
}

// Each of these makes top/d/a.yaml say text. The version is new each time.
var saves = map[string]func(t *testing.T, version, text string){
	"in place": func(t *testing.T, _, text string) { write(t, "top/d/a.yaml", text) },
	"rename over": func(t *testing.T, _, text string) {
		write(t, "top/d/a.tmp", text)
		check(t, os.Rename("top/d/a.tmp", "top/d/a.yaml"))
	},
	"delete and recreate": func(t *testing.T, _, text string) {
		check(t, os.RemoveAll("top/d/a.yaml"))
		write(t, "top/d/a.yaml", text)
	},
	"target of a link": func(t *testing.T, version, text string) {
		write(t, "elsewhere/real", text)
		if version == "v1" {
			check(t, os.MkdirAll("top/d", 0o755))
			relink(t, "../../elsewhere/real", "top/d/a.yaml")
		}
	},
	"ConfigMap": func(t *testing.T, version, text string) {
		write(t, "top/d/.."+version+"/a.yaml", text)
		relink(t, ".."+version, "top/d/..data")
		if version == "v1" {
			relink(t, "..data/a.yaml", "top/d/a.yaml")
		}
	},
	"link to the folder": func(t *testing.T, version, text string) {
		write(t, "top/"+version+"/a.yaml", text)
		relink(t, version, "top/d")
	},
	"folder recreated": func(t *testing.T, _, text string) {
		write(t, "top/next/a.yaml", text)
		check(t, os.RemoveAll("top/d"))
		check(t, os.Rename("top/next", "top/d"))
	},
	"ancestor replaced": func(t *testing.T, version, text string) {
		write(t, "next/d/a.yaml", text)
		if version != "v1" {
			check(t, os.Rename("top", version))
		}
		check(t, os.Rename("next", "top"))
	},
}

func TestEveryWayOfSavingIsNoticed(t *testing.T) {
	for name, save := range saves {
		for _, path := range []string{"top/d", "top/d/a.yaml"} {
			t.Run(name+" "+path, func(t *testing.T) {
				t.Chdir(t.TempDir())
				save(t, "v1", routes("a=v1"))
				expect := run(t, path)
				expect("a=v1")
				for _, version := range []string{"v2", "v3"} {
					save(t, version, routes("a="+version))
					expect("a=" + version)
				}
			})
		}
	}
}

func TestFilesAddedAndRemoved(t *testing.T) {
	folder := t.TempDir()
	expect := run(t, folder)
	expect("")
	write(t, folder+"/a.yaml", routes("a=x"))
	expect("a=x")
	check(t, os.Remove(folder+"/a.yaml"))
	expect("-a")
}

func TestOtherFilesCauseNoScan(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "d/a.yaml", "")
	w := watch([]string{"d"})
	defer w.close()
	here, err := os.Readlink("/proc/self/cwd")
	check(t, err)
	for name, want := range map[string]bool{"d": true, "d/new.yaml": true, "d/sluice.log": false, "d/.a.yaml": false, "other.yaml": false} {
		if got := w.concerns(here + "/" + name); got != want {
			t.Errorf("concerns(%q) = %v, want %v", name, got, want)
		}
	}
}

func TestBadFileAtTheStartIsFatal(t *testing.T) {
	folder := t.TempDir()
	write(t, folder+"/good.yaml", routes("a=x"))
	write(t, folder+"/bad.yaml", routes("b=BAD"))
	err := New([]string{folder}, slog.New(slog.DiscardHandler)).Run(t.Context(), func([]objects.Change) { t.Error("something was delivered") })
	expectError(t, err, "bad.yaml:1: HTTPRoute default/b: spec.hostnames[0]")
}
