package dataplane_test

import (
	"crypto/tls"
	"io"
	"testing"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/loop"
)

// chargedForClients is what a census finds for clients' own connections, beyond an empty socket each.
func (g *gateway) chargedForClients() (total int64) {
	_ = g.OnEachLoop(func(l *loop.Loop) {
		census := l.Census
		l.Census = func() int {
			l.Census = census
			l.EachConn(func(c *loop.Conn) {
				if c.FromClient {
					total += int64(c.Weigh())
				}
			})
			total -= int64(l.InKernel())
			return 0
		}
		l.Grow(1 << 40)
		l.EachConn((*loop.Conn).Wake)
	})
	g.Quiesce()
	return total
}

func TestAQuietTLSTunnelIsChargedByItsLongestRecord(t *testing.T) {
	const carried, keysAndHandshake = 64_000, 12 << 10
	for _, record := range []int64{500, 16_000} {
		r := &routes{}
		g, echo := startGateway(t, r), r.backend(1, serveEcho(listenOn(t, "127.0.0.1:0")))
		g.applyListeners(r, map[string]*config.Listener{"a": {Streams: streamsTo("", echo), TLS: serverTLS("a")}})
		conn, message := g.dialTLS("a", func(c *tls.Config) { c.DynamicRecordSizingDisabled = true }), make([]byte, record)
		for range carried / record {
			must(conn.Write(message))
			must(io.ReadFull(conn, message))
		}
		if charged := g.chargedForClients(); charged < 2*record || charged > keysAndHandshake+2*record {
			t.Errorf("after records of %d bytes it is charged %d", record, charged)
		}
	}
}
