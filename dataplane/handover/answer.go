package handover

import (
	"context"
	"net"
	"time"

	"sluice.dev/sluice/dataplane/config"
)

// acceptPause follows a lack of descriptors or memory.
const acceptPause = 50 * time.Millisecond

func (p *Peers) accept(ctx context.Context, listener *net.UnixListener) {
	p.running.Go(func() {
		<-ctx.Done()
		listener.Close()
	})
	for ctx.Err() == nil {
		if conn, err := listener.AcceptUnix(); err != nil {
			select {
			case <-ctx.Done():
			case <-time.After(acceptPause):
			}
		} else if c, err := authenticate(conn); err == nil {
			p.running.Go(func() { p.answer(ctx, c) })
		}
	}
}

// visitor is a process that has called us.
type visitor struct {
	*Peers
	channel channel
	holds   map[config.Address]bool
}

func (p *Peers) answer(ctx context.Context, c channel) {
	defer context.AfterFunc(ctx, func() { c.Close() })()
	v := visitor{p, c, map[config.Address]bool{}}
	for {
		m, fd, err := c.receive()
		if discard(fd); err != nil || v.handle(m) != nil {
			break
		}
	}
	c.Close()
	for address := range v.holds {
		v.setHeld(address, false)
	}
}

// handle ignores a verb from a later version, which must therefore be a notice.
func (v visitor) handle(m message) error {
	switch m.Verb {
	case verbServes:
		if v.owner.Serves(m.Address) {
			_ = v.channel.send(message{Verb: verbHave}) // the end would fail too
		}
		return v.channel.send(message{Verb: verbEnd})
	case verbLend:
		return v.lend(v.owner.Lend(m.Address))
	case verbHold, verbRelease:
		v.setHeld(m.Address, m.Verb == verbHold)
	case verbDismiss:
		v.owner.Dismissed()
	}
	return nil
}

func (v visitor) lend(fds []int) error {
	defer discard(fds...)
	for _, fd := range fds {
		if err := v.channel.send(message{Verb: verbHave}, fd); err != nil {
			return err
		}
	}
	return v.channel.send(message{Verb: verbEnd})
}

func (v visitor) setHeld(address config.Address, held bool) {
	if v.holds[address] == held {
		return
	}
	v.mu.Lock()
	if held {
		v.holds[address] = true
		v.held[address]++
	} else {
		delete(v.holds, address)
		if v.held[address]--; v.held[address] == 0 {
			delete(v.held, address)
		}
	}
	v.mu.Unlock()
	v.owner.Reconsider(address)
}

// Superseded reports whether a living successor reads the socket at the address.
func (p *Peers) Superseded(address config.Address) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.held[address] > 0
}
