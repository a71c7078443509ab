package upstream

import (
	"errors"
	"net/http"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/bpf"
	"sluice.dev/sluice/dataplane/http1"
	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/dataplane/socket"
)

var outOfSockets = message.Failure{Status: http.StatusServiceUnavailable, Reason: "the gateway has reached its descriptor limit"}

// Dialer hands out one loop's connections.
type Dialer struct {
	Loop   *loop.Loop
	Index  int // of the loop, below the Catalog's count
	Codec  *http1.Codec
	Prover *Prover // nil without the fast path
}

// Need says what kind of connection a request can take.
type Need struct {
	// Plain rules out the fast path.
	Plain bool
	// Fresh rules out pooled connections.
	Fresh bool
}

// Open links peer to a connection to e, which may still be connecting.
func (d *Dialer) Open(e *Endpoint, need Need, peer message.Stream) (message.Stream, message.Failure) {
	var proof *bpf.ServerID
	if !need.Plain && d.Prover != nil {
		proof = d.Prover.proofOf(e, d.Loop.Now())
	}
	c := d.pool(e, proof).top
	if c != nil && !need.Fresh {
		c.leavePool()
	} else {
		var err error
		if c, err = d.dial(e, proof); err != nil {
			return nil, dialFailure(err)
		}
	}
	c.Link(peer)
	return &c.Upstream, message.Failure{}
}

func (d *Dialer) pool(e *Endpoint, proof *bpf.ServerID) *pool {
	if e.pools[d.Index] == nil {
		e.pools[d.Index] = new(pools)
	}
	if proof != nil {
		return &e.pools[d.Index].mapped
	}
	return &e.pools[d.Index].plain
}

func (d *Dialer) dial(e *Endpoint, proof *bpf.ServerID) (*connection, error) {
	fd, err := socket.New(e.key.address.Addr())
	if err != nil {
		return nil, err
	}
	c := &connection{endpoint: e, home: d.pool(e, nil)}
	if proof != nil {
		d.register(c, fd, proof)
	}
	if err = socket.Connect(fd, e.key.address); err != nil {
		unix.Close(fd)
	} else {
		err = c.Connect(d.Codec, fd, c)
	}
	if err != nil {
		c.Gone()
		return nil, err
	}
	return c, nil
}

// register puts c on the fast path. If that has no room, c stays plain TCP.
func (d *Dialer) register(c *connection, fd int, proof *bpf.ServerID) {
	pair, err := d.Prover.path.Register(fd, *proof)
	if err != nil {
		c.endpoint.doubt(proof)
		return
	}
	c.pair, c.proof, c.home = pair, proof, d.pool(c.endpoint, proof)
	c.Conn().Meter = c
}

func dialFailure(err error) message.Failure {
	if errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE) {
		return outOfSockets
	}
	return message.ConnectFailed
}

// Evict closes this loop's idle connections to retired endpoints. Busy ones
// close when their exchanges end.
func (d *Dialer) Evict(retired []*Endpoint) {
	for _, e := range retired {
		if pools := e.pools[d.Index]; pools != nil {
			pools.plain.closeAll()
			pools.mapped.closeAll()
		}
	}
}
