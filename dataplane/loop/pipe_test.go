package loop

import (
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"
)

// slowReader returns a connection with a small send buffer, and its peer's socket.
func slowReader(t *testing.T) (*Conn, int) {
	t.Helper()
	var descriptors atomic.Int64
	descriptors.Store(1000)
	l, err := New(Options{Descriptors: &descriptors})
	if err != nil {
		t.Fatal(err)
	}
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	if err := unix.SetsockoptInt(ends[0], unix.SOL_SOCKET, unix.SO_SNDBUF, 16<<10); err != nil {
		t.Fatal(err)
	}
	c, err := l.Open(ends[0], nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.sever(); l.close(); unix.Close(ends[1]) })
	return c, ends[1]
}

func TestAPipeThatEmptiesSlowlyShowsProgress(t *testing.T) {
	c, peer := slowReader(t)
	p, data := c.loop.pipes.get(true), make([]byte, largePipe)
	if p.size, _ = unix.Write(p.write, data); p.size != largePipe {
		t.Fatalf("the pipe took %d bytes", p.size)
	}
	c.WritePipe(p)
	for _, reads := range []bool{true, false, true} {
		want := c.PipeMovedAt()
		if c.loop.now++; reads {
			want = c.loop.now
			_, _ = unix.Read(peer, data)
		}
		c.blocked = false
		if c.runFlush(); !c.Full() || c.PipeMovedAt() != want {
			t.Fatalf("full is %v and the pipe moved at %d, want true and %d", c.Full(), c.PipeMovedAt(), want)
		}
	}
}
