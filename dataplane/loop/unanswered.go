package loop

import (
	"time"

	"golang.org/x/sys/unix"
)

// Unanswered is how long the peer's kernel has been silent, if ours is retransmitting
// to it, and otherwise zero. A peer that merely does not read still answers.
func (c *Conn) Unanswered() time.Duration {
	if c.closed {
		return 0
	}
	info, err := unix.GetsockoptTCPInfo(c.fd, unix.IPPROTO_TCP, unix.TCP_INFO)
	if err != nil || info.Retransmits == 0 {
		return 0
	}
	return time.Duration(info.Last_ack_recv) * time.Millisecond
}
