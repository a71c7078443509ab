package files

import (
	"log/slog"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

// stepper drives a Source's scans by hand, on a clock of its own.
type stepper struct {
	*testing.T
	source *Source
	now    time.Time
	log    strings.Builder
}

// newStepper starts on a folder "d" whose a.yaml has routes a and b, and whose c.yaml has c.
func newStepper(t *testing.T, more ...string) *stepper {
	t.Chdir(t.TempDir())
	write(t, "d/a.yaml", routes("a=old b=old"))
	write(t, "d/c.yaml", routes("c=old"))
	s := &stepper{T: t, now: time.Now()}
	s.source = New(append(more, "d"), slog.New(slog.NewTextHandler(&s.log, nil)))
	_, err := s.source.catalog.load()
	check(t, err)
	return s
}

func (s *stepper) after(d time.Duration, want string) {
	s.Helper()
	s.now = s.now.Add(d)
	changes, _ := s.source.reload(s.now)
	if got := describeChanges(changes); got != want {
		s.Fatalf("got changes %q, want %q; log:\n%s", got, want, &s.log)
	}
}

func (s *stepper) staysQuiet() {
	s.Helper()
	for range 3 {
		s.after(maxHold, "")
	}
}

func (s *stepper) logged(times int, text string) {
	s.Helper()
	if got := strings.Count(s.log.String(), text); got != times {
		s.Errorf("%q is logged %d times, want %d:\n%s", text, got, times, &s.log)
	}
}

func TestOnlyRealChangesAreDelivered(t *testing.T) {
	s := newStepper(t)
	write(t, "d/a.yaml", routes("b=old a=new"))
	s.after(0, "a=new")
	write(t, "d/c.yaml", "# the default, spelt out\n"+strings.Replace(routes("c=old"), "{name", "{resourceVersion: '7', namespace: default, name", 1))
	s.staysQuiet()
}

func TestBadFileKeepsItsObjectsAndBlocksNothing(t *testing.T) {
	for name, spoil := range map[string]func(t *testing.T){
		"syntax":     func(t *testing.T) { write(t, "d/a.yaml", "{") },
		"invalid":    func(t *testing.T) { write(t, "d/a.yaml", routes("a=new b=BAD")) },
		"emptied":    func(t *testing.T) { write(t, "d/a.yaml", "") },
		"blank":      func(t *testing.T) { write(t, "d/a.yaml", "\n") },
		"too large":  func(t *testing.T) { check(t, os.Truncate("d/a.yaml", maxFileBytes+1)) },
		"unreadable": func(t *testing.T) { relink(t, "nowhere", "d/a.yaml") },
	} {
		t.Run(name, func(t *testing.T) {
			s := newStepper(t)
			spoil(t)
			write(t, "d/c.yaml", routes("c=new"))
			s.after(0, "c=new")
			s.staysQuiet()
			s.logged(1, "level=ERROR")
			check(t, os.Remove("d/a.yaml"))
			write(t, "d/a.yaml", routes("a=old b=new"))
			s.after(0, "b=new")
			s.logged(1, "is gone")
		})
	}
}

func TestRemovalWaitsWithItsRelatedChanges(t *testing.T) {
	s := newStepper(t)
	check(t, os.Remove("d/c.yaml"))
	write(t, "d/a.yaml", routes("a=new b=old"))
	s.after(0, "")
	s.after(grace-1, "")
	s.after(1, "a=new -c")
	write(t, "d/a.yaml", "# none\n")
	s.after(0, "")
	s.after(grace, "-a -b")
}

func TestSaveCutAtAnyByteChangesNothing(t *testing.T) {
	s := newStepper(t)
	text := routes("a=new b=new")
	for cut := range len(text) {
		write(t, "d/a.yaml", text[:cut])
		s.after(time.Millisecond, "")
	}
	write(t, "d/a.yaml", text)
	s.after(0, "a=new b=new")
}

func TestUndeliveredHalfIsNotTheLastGood(t *testing.T) {
	s := newStepper(t)
	write(t, "d/a.yaml", routes("a=new"))
	s.after(0, "")
	write(t, "d/a.yaml", routes("a=new b=BAD"))
	s.staysQuiet()
}

func TestSlowWriterIsAwaited(t *testing.T) {
	s := newStepper(t)
	writer, err := os.Create("d/a.yaml")
	check(t, err)
	defer writer.Close()
	_, err = writer.WriteString(routes("a=new"))
	check(t, err)
	write(t, "d/c.yaml", routes("c=new"))
	s.after(0, "c=new")
	s.staysQuiet()
	_, err = writer.WriteString(routes("b=new"))
	check(t, err)
	s.after(0, "")
	s.after(writerPatience, "a=new b=new")
}

func TestConstantRemovalsCannotHoldChangesForEver(t *testing.T) {
	s := newStepper(t)
	for i := range int(2 * maxHold / grace) {
		write(t, "d/a.yaml", routes("a=v"+strconv.Itoa(i)))
		s.after(grace/2, "")
	}
	write(t, "d/a.yaml", routes("a=last"))
	s.after(grace/2, "a=last -b")
}

func TestMovedObjectDoesNotFlap(t *testing.T) {
	cut := func(t *testing.T) { write(t, "d/c.yaml", "# moved\n") }
	paste := func(t *testing.T) { write(t, "d/a.yaml", routes("a=old b=old c=old")) }
	pasteBadly := func(t *testing.T) { write(t, "d/a.yaml", routes("a=old b=old c=BAD")) }
	remove := func(t *testing.T) { check(t, os.Rename("d/c.yaml", "d/c.bak")) }
	restore := func(t *testing.T) { check(t, os.Rename("d/c.bak", "d/renamed.yaml")) }
	for name, steps := range map[string][]func(*testing.T){
		"cut first": {cut, paste}, "paste first": {paste, cut}, "into a bad file": {cut, pasteBadly}, "renamed": {remove, restore},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStepper(t)
			for _, step := range steps {
				step(t)
				s.after(grace/2, "")
			}
			s.staysQuiet()
		})
	}
}

func TestObjectInTwoFilesStaysWithTheFirstToHaveIt(t *testing.T) {
	s := newStepper(t)
	write(t, "d/a.yaml", routes("a=new b=old c=new"))
	s.after(0, "a=new")
	s.staysQuiet()
	s.logged(1, "d/a.yaml:15: HTTPRoute default/c: is already defined at d/c.yaml:1")
	check(t, os.Remove("d/c.yaml"))
	s.after(0, "c=new")
}

func TestMissingFolderKeepsItsObjects(t *testing.T) {
	s := newStepper(t)
	check(t, os.Remove("d/a.yaml"))
	s.after(0, "")
	check(t, os.RemoveAll("d"))
	s.staysQuiet()
	s.logged(1, "d: no such file")
	write(t, "d/a.yaml", routes("a=new b=old c=old"))
	s.after(0, "a=new")
}

func TestPipeIsReadOnce(t *testing.T) {
	s := newStepper(t, pipe(t, []byte(routes("piped=x"))))
	s.staysQuiet()
	s.logged(0, "level=ERROR")
	if got := len(s.source.catalog.served); got != 4 {
		t.Errorf("%d objects are served, want 4", got)
	}
}

func TestBadFileKeepsItsObjectsWhenRenamed(t *testing.T) {
	s := newStepper(t)
	write(t, "d/a.yaml", "{")
	s.staysQuiet()
	check(t, os.Rename("d/a.yaml", "d/b.yaml"))
	s.staysQuiet()
	write(t, "d/b.yaml", routes("a=new b=old"))
	s.after(0, "a=new")
}
