package interop

import (
	"fmt"
	"testing"
)

const memoryLimit = mib

// exactMemory makes resident memory follow allocation. With the collector on, a
// buffer could hide in pages that start-up has freed; with it off, garbage counts
// too. Huge pages would round the figure to 2 MiB.
var exactMemory = []string{"GOGC=off", "GODEBUG=disablethp=1"}

// A carrier starts a backend for a transfer. It gives the manifests that lead
// there, and a function that makes the transfer as a client.
type carrier func(t *testing.T, x *transfer) (manifests, func())

func TestStalledTransferMemory(t *testing.T) {
	over := func(name string, clients, backends []protocol, carrierOf func(client, backend protocol) carrier) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			pairings(t, clients, backends, func(t *testing.T, client, backend protocol) {
				everyStall(t, carrierOf(client, backend), client.http2, backend.http2)
			})
		})
	}
	over("http", allProtocols, allProtocols, httpCarrier)
	over("grpc", http2Protocols, http2Protocols, grpcCarrier)
	over("websocket", http1Protocols, http1Protocols, webSocketCarrier)
	for _, k := range tunnels {
		t.Run(k.name, func(t *testing.T) { everyStall(t, k.carry, false, false) })
	}
}

// everyStall tries both directions. An HTTP/2 receiver has two ways to stop: it
// can withhold its window, or grant a huge one and leave the socket unread.
func everyStall(t *testing.T, carry carrier, http2Client, http2Backend bool) {
	t.Parallel()
	run := func(name string, upload, atSocket bool) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			measureStall(t, carry, &transfer{upload: upload, atSocket: atSocket, valve: newValve(), ended: make(chan error, 2)})
		})
	}
	run("download", false, false)
	run("upload", true, false)
	if http2Client {
		run("download_unread_socket", false, true)
	}
	if http2Backend {
		run("upload_unread_socket", true, true)
	}
}

// measureStall uses a new process, which has no buffers left from other transfers.
func measureStall(t *testing.T, carry carrier, x *transfer) {
	m, run := carry(t, x)
	sluice := serve(t, m, exactMemory...)
	defer x.valve.open()
	x.start(warmUpSize, run)
	must(t, receive(t, "the warm-up", x.ended))
	baseline := sluice.anonymousMemory(t)

	x.start(gib, run)
	x.awaitStall(t)
	cost, sent := sluice.anonymousMemory(t)-baseline, x.sent.Load()
	fmt.Printf("%-66s %4d KiB, with the sender blocked at %4.1f MiB\n", t.Name(), cost/kib, float64(sent)/mib)
	if cost >= memoryLimit {
		t.Errorf("the stalled transfer costs %d KiB", cost/kib)
	}

	// Dropping the transfer, or its bytes, would have been cheap too.
	x.enough.Store(sent + mib)
	x.valve.open()
	must(t, receive(t, "the transfer to resume", x.ended))
}
