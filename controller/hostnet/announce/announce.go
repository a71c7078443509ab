// Package announce tells a link's neighbours which machine has an address, by
// gratuitous ARP or unsolicited neighbour advertisement, and hears others do so.
// It needs CAP_NET_RAW.
package announce

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"sync"
	"sync/atomic"
)

// protocol is ARP or NDP on one interface.
type protocol interface {
	announce(netip.Addr) error
	// read waits for a packet. If it is no announcement, the address is zero.
	read() (netip.Addr, net.HardwareAddr, error)
	Close() error
}

// Announcer serves one address family on one interface.
type Announcer struct {
	protocol protocol
	closed   atomic.Bool
	reading  sync.WaitGroup
}

// Open returns an announcer that calls heard, on a goroutine of its own, for each
// announcement by another machine.
func Open(index int, ipv6 bool, heard func(netip.Addr)) (*Announcer, error) {
	device, err := net.InterfaceByIndex(index)
	if err != nil {
		return nil, err
	}
	open, a := openARP, &Announcer{}
	if ipv6 {
		open = openNDP
	}
	a.protocol, err = open(device)
	if errors.Is(err, os.ErrPermission) {
		err = fmt.Errorf("CAP_NET_RAW is needed: %w", err)
	}
	if err != nil {
		return nil, fmt.Errorf("announce on %s: %w", device.Name, err)
	}
	a.reading.Go(func() { a.listen(device.HardwareAddr, heard) })
	return a, nil
}

// listen carries on after an error, which is a malformed packet or the link going down.
func (a *Announcer) listen(own net.HardwareAddr, heard func(netip.Addr)) {
	for !a.closed.Load() {
		if address, owner, err := a.protocol.read(); err == nil && address.IsValid() && !bytes.Equal(owner, own) {
			heard(address)
		}
	}
}

// Announce sends one announcement.
func (a *Announcer) Announce(address netip.Addr) error {
	return a.protocol.announce(address)
}

// Close returns once heard can no longer be called.
func (a *Announcer) Close() {
	a.closed.Store(true)
	a.protocol.Close()
	a.reading.Wait()
}
