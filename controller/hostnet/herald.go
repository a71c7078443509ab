package hostnet

import (
	"log/slog"
	"net/netip"
	"time"

	"sluice.dev/sluice/controller/hostnet/announce"
	"sluice.dev/sluice/controller/hostnet/election"
)

// A new holder announces in a burst, as packets get lost. The reminders mend
// neighbours' caches after a partition, and tell a deposed holder that it is.
const (
	burstLength      = 3
	burstInterval    = 500 * time.Millisecond
	reminderInterval = 10 * time.Second
)

// herald announces the addresses that the node holds, and passes on to the
// election what other machines announce.
type herald struct {
	election   *election.Election
	log        *slog.Logger
	announcers map[channel]*announce.Announcer
	tenures    map[netip.Addr]*tenure
}

type channel struct {
	device
	ipv6 bool
}

// tenure is an unbroken time of holding an address on one interface.
type tenure struct {
	channel channel
	sent    int
	next    time.Time
	warned  bool
}

func newHerald(e *election.Election, log *slog.Logger) *herald {
	return &herald{e, log, map[channel]*announce.Announcer{}, map[netip.Addr]*tenure{}}
}

// listen opens the channel for an address, so that a node that could not announce never stands.
func (h *herald) listen(link device, address netip.Addr) error {
	c := channel{link, address.Is6()}
	if h.announcers[c] != nil {
		return nil
	}
	announcer, err := announce.Open(link.index, c.ipv6, h.election.Heard)
	if err == nil {
		h.announcers[c] = announcer
	}
	return err
}

// keepOnly takes the addresses listened for, and those of them that the node has.
func (h *herald) keepOnly(onLink map[netip.Addr]device, holding map[netip.Addr]bool) {
	for address, t := range h.tenures {
		if !holding[address] || t.channel.device != onLink[address] {
			delete(h.tenures, address)
			h.log.Info("on-link address given up", "address", address)
		}
	}
	inUse := map[channel]bool{}
	for address, link := range onLink {
		c := channel{link, address.Is6()}
		inUse[c] = true
		if holding[address] && h.tenures[address] == nil {
			h.tenures[address] = &tenure{channel: c}
			h.log.Info("on-link address taken", "address", address)
		}
	}
	h.closeUnused(inUse)
	h.announceDue()
}

func (h *herald) closeUnused(inUse map[channel]bool) {
	for c, announcer := range h.announcers {
		if !inUse[c] {
			announcer.Close()
			delete(h.announcers, c)
		}
	}
}

// announceDue is silent without a current Lease: another node may have the address by now.
func (h *herald) announceDue() {
	for address, t := range h.tenures {
		if time.Now().Before(t.next) || h.election.Standing(address) != election.Confirmed {
			continue
		}
		err := h.announcers[t.channel].Announce(address)
		if err == nil {
			t.sent++
		} else if !t.warned {
			t.warned = true
			h.log.Warn("cannot announce an on-link address", "address", address, "error", err)
		}
		t.next = time.Now().Add(burstInterval)
		if t.sent >= burstLength {
			t.next = time.Now().Add(reminderInterval)
		}
	}
}

func (h *herald) close() {
	clear(h.tenures)
	h.closeUnused(nil)
}
