package bpf_test

import (
	"testing"

	"golang.org/x/sys/unix"
)

// Delayed acknowledgements, which HAProxy asks for, hold back some of the urgent bytes.
func TestTrapsAreNeverRead(t *testing.T) {
	withRig(t, func(r *rig) {
		c := r.connect()
		check(t, unix.SetsockoptInt(descriptor(t, c.backend), unix.IPPROTO_TCP, unix.TCP_QUICKACK, 0))
		for range 100 {
			check(t, c.TrapBlockingReader(c.engine))
		}
		send(t, c, noise(10))
		check(t, c.engine.CloseWrite())
		expect(t, c.backend, noise(10))
		expectEOF(t, c.backend)
		r.expectBytes(10, 0)
	})
}
