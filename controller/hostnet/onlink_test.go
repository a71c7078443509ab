package hostnet_test

import (
	"log/slog"
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/vishvananda/netlink"

	"sluice.dev/sluice/controller/hostnet/announce"
	"sluice.dev/sluice/controller/hostnet/election"
	"sluice.dev/sluice/controller/hostnet/leasetest"
)

// startRival has another node stand for the on-link addresses.
func (r *rig) startRival() *election.Election {
	rival := election.New(r.server.NewClient().Leases(leasetest.Namespace), "rival", func() {}, slog.New(slog.DiscardHandler))
	rival.Want(map[netip.Addr]bool{onLink[0]: true, onLink[1]: true})
	go rival.Run(r.t.Context())
	return rival
}

func (r *rig) awaitWin(rival *election.Election) {
	r.t.Helper()
	for _, address := range onLink {
		r.eventually("the rival won", func() bool { return rival.Standing(address) == election.Confirmed })
	}
}

func (r *rig) cachedByNeighbour(address netip.Addr) (hardware string) {
	r.neighbour.Do(r.t, func() {
		entries, err := netlink.NeighList(0, netlink.FAMILY_ALL)
		r.check(err)
		for _, entry := range entries {
			if entry.IP.Equal(address.AsSlice()) {
				hardware = entry.HardwareAddr.String()
			}
		}
	})
	return hardware
}

func TestNewHolderCorrectsItsNeighbours(t *testing.T) {
	withRig(t, func(r *rig) {
		r.neighbour.Do(t, func() {
			for _, address := range onLink {
				r.check(netlink.NeighAdd(&netlink.Neigh{
					LinkIndex: r.linkNamed("eth0").Attrs().Index, State: netlink.NUD_STALE,
					IP: address.AsSlice(), HardwareAddr: net.HardwareAddr{2, 0, 0, 0, 0, 1},
				}))
			}
		})
		r.start(onLink)
		for _, address := range onLink {
			r.eventually("the neighbour heard", func() bool { return r.cachedByNeighbour(address) == r.link.Attrs().HardwareAddr.String() })
		}
		r.expectFenced(onLink)
	})
}

func TestOnlyOnLinkAddressesExpireWithTheProcess(t *testing.T) {
	withRig(t, func(r *rig) {
		r.start(all).Close()
		r.awaitLocal(onLink, false)
		r.expectFenced(routed)
	})
}

func TestHolderOutlastsAnOutageUntilItHearsAnother(t *testing.T) {
	withRig(t, func(r *rig) {
		p := r.start(onLink)
		p.client.SetAccess(leasetest.None)
		r.expectLocalFor(election.LeaseDuration+2*time.Second, onLink, true)
		for _, address := range onLink {
			var other *announce.Announcer
			r.neighbour.Do(t, func() {
				var err error
				other, err = announce.Open(r.linkNamed("eth0").Attrs().Index, address.Is6(), func(netip.Addr) {})
				r.check(err)
				r.check(other.Announce(address))
			})
			other.Close()
		}
		r.awaitLocal(onLink, false)
		r.equal("held", p.Held(), onLink)
		p.client.SetAccess(leasetest.Full)
		r.awaitLocal(onLink, true)
	})
}

func TestUpgradeKeepsEveryAddress(t *testing.T) {
	withRig(t, func(r *rig) {
		old := r.start(onLink)
		r.startRival()
		old.Resign()
		r.open().Sync(all) // with more than the old process knows of
		r.expectLocalFor(3*time.Second, all, true)
		old.Close()
		r.expectLocalFor(election.LeaseDuration+time.Second, all, true)
		r.expectFenced(all)
	})
}

func TestResignedNodeKeepsAnAddressUntilAnotherHoldsIt(t *testing.T) {
	withRig(t, func(r *rig) {
		p := r.start(all)
		p.Resign()
		r.expectLocalFor(election.LeaseDuration+2*time.Second, all, true)
		r.awaitWin(r.startRival())
		r.awaitLocal(onLink, false)
		r.expectFenced(routed)
		p.Sync(nil)
		r.expectNothingLeft()
	})
}

func TestNodeWithoutALinkDoesNotHold(t *testing.T) {
	for name, unplug := range map[string]func(*rig){
		"no carrier": func(r *rig) { r.neighbour.Do(r.t, func() { r.check(netlink.LinkSetDown(r.linkNamed("eth0"))) }) },
		"deleted":    func(r *rig) { r.check(netlink.LinkDel(r.link)) },
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(r *rig) {
				r.start(onLink)
				rival := r.startRival()
				unplug(r)
				r.awaitWin(rival)
				r.awaitLocal(onLink, false)
				r.expectLocalFor(time.Second, onLink, false)
			})
		})
	}
}

func TestOnLinkAddressesAreElsewhereWhileAnotherNodeHoldsThem(t *testing.T) {
	withRig(t, func(r *rig) {
		rival := r.startRival()
		r.awaitWin(rival)
		addresses := r.open()
		addresses.Sync(all)
		if got := addresses.Elsewhere(); len(got) != 2 || !got[onLink[0]] || !got[onLink[1]] {
			t.Errorf("elsewhere: %v", got)
		}
		rival.Resign()
		r.eventually("they moved here", func() bool { return len(addresses.Elsewhere()) == 0 })
		r.awaitLocal(onLink, true)
	})
}
