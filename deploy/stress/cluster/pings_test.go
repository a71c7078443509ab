//go:build e2e

package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sluice.dev/sluice/deploy/stress/rig"
)

const pingEvery = 20 * time.Millisecond

// pings are a UDP flow through each node. Each keeps its source port, so that an entry
// for an old pod in the node's connection tracking would silence it for good.
type pings struct {
	flows   []*pingFlow
	halt    context.CancelFunc
	senders sync.WaitGroup
}

type pingFlow struct {
	conn         net.Conn
	sent, echoed atomic.Int64
}

func (in *installation) startPings(t *testing.T) *pings {
	ctx, halt := context.WithCancel(t.Context())
	p := &pings{halt: halt}
	for _, node := range in.Nodes {
		conn, err := in.through[node](ctx, "udp", ":8053")
		rig.Must(t, err)
		t.Cleanup(func() { conn.Close() })
		flow := &pingFlow{conn: conn}
		p.flows = append(p.flows, flow)
		p.senders.Go(func() { flow.send(ctx) })
		go flow.receive()
	}
	p.awaitEchoes(t)
	return p
}

func (f *pingFlow) send(ctx context.Context) {
	for ; ctx.Err() == nil; time.Sleep(pingEvery) {
		_, _ = fmt.Fprint(f.conn, f.sent.Add(1)) // a refusal counts as a loss
	}
}

func (f *pingFlow) receive() {
	for datagram := make([]byte, 64); ; {
		if _, err := f.conn.Read(datagram); err == nil {
			f.echoed.Add(1)
		} else if errors.Is(err, net.ErrClosed) {
			return
		}
	}
}

func (p *pings) awaitEchoes(t *testing.T) {
	t.Helper()
	for _, flow := range p.flows {
		before := flow.echoed.Load()
		await(t, func() error {
			if flow.echoed.Load() == before {
				return fmt.Errorf("the UDP flow to %s gets no answer", flow.conn.RemoteAddr())
			}
			return nil
		})
	}
}

// stop gives the last echoes a few seconds.
func (p *pings) stop() (sent, lost int64) {
	p.halt()
	p.senders.Wait()
	deadline := time.Now().Add(3 * time.Second)
	for _, flow := range p.flows {
		for flow.echoed.Load() < flow.sent.Load() && time.Now().Before(deadline) {
			time.Sleep(pingEvery)
		}
		sent, lost = sent+flow.sent.Load(), lost+flow.sent.Load()-flow.echoed.Load()
	}
	return sent, lost
}
