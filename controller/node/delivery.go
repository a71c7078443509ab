package node

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

const deliveryPoll = 100 * time.Millisecond

// AwaitDelivery waits until the peers of this network namespace's closed connections have
// acknowledged all that was written. The kernel goes on sending after a close, but a pod's
// network is torn down when its process exits, and a slow client would lose the rest.
func AwaitDelivery(ctx context.Context) error {
	for {
		count, err := undelivered()
		if err != nil || count == 0 {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%d closed connections still had output to deliver: %w", count, ctx.Err())
		case <-time.After(deliveryPoll):
		}
	}
}

func undelivered() (count int, err error) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return 0, err
	}
	for _, read := range []func() (procfs.NetTCP, error){proc.NetTCP, proc.NetTCP6} { //nolint:staticcheck // sock_diag is optional in a kernel
		sockets, err := read()
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // a kernel may lack IPv6
			return 0, err
		}
		for _, socket := range sockets {
			switch socket.St {
			case unix.BPF_TCP_FIN_WAIT1, unix.BPF_TCP_CLOSING, unix.BPF_TCP_LAST_ACK: // our FIN, which is last, is unacknowledged
				count++
			}
		}
	}
	return count, nil
}
