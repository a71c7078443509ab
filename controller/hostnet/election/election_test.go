package election

import (
	"context"
	"fmt"
	"log/slog"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"sluice.dev/sluice/controller/hostnet/leasetest"
)

var address = netip.MustParseAddr("192.0.2.1")

type process struct {
	*Election
	*leasetest.Client
	kill func()
}

// cluster runs on a simulated clock. It begins with the address held by "a", and "b" standing by.
type cluster struct {
	*leasetest.Server
	t    *testing.T
	a, b *process
}

func withCluster(t *testing.T, body func(*cluster)) {
	synctest.Test(t, func(t *testing.T) {
		c := &cluster{Server: leasetest.NewServer(), t: t}
		c.a = c.start("a", address)
		time.Sleep(time.Second)
		c.b = c.start("b", address)
		c.expectFor(time.Second, "a")
		c.expectStandings(Confirmed, Out)
		body(c)
	})
}

func (c *cluster) start(node string, addresses ...netip.Addr) *process {
	client := c.NewClient()
	e := New(client.Leases(leasetest.Namespace), node, func() {}, slog.New(slog.DiscardHandler))
	eligible := map[netip.Addr]bool{}
	for _, address := range addresses {
		eligible[address] = true
	}
	e.Want(eligible)
	ctx, cancel := context.WithCancel(c.t.Context())
	go e.Run(ctx)
	return &process{e, client, cancel}
}

func (c *cluster) expectFor(duration time.Duration, want string) {
	c.t.Helper()
	for start := time.Now(); time.Since(start) < duration; {
		time.Sleep(50 * time.Millisecond)
		if got, _ := c.Holder(leaseName(address)); got != want {
			c.t.Fatalf("after %v the holder is %q, not %q", time.Since(start), got, want)
		}
	}
}

func (c *cluster) expectWithin(duration time.Duration, want string) {
	c.t.Helper()
	time.Sleep(duration)
	c.expectFor(time.Millisecond, want)
}

func (c *cluster) expectStandings(a, b Standing) {
	c.t.Helper()
	synctest.Wait()
	if gotA, gotB := c.a.Standing(address), c.b.Standing(address); gotA != a || gotB != b {
		c.t.Fatalf("the standings are %d and %d, not %d and %d", gotA, gotB, a, b)
	}
}

func TestStandbyOnlyWatches(t *testing.T) {
	withCluster(t, func(c *cluster) {
		c.expectFor(time.Minute, "a")
		if actions := c.b.Actions(); len(actions) != 2 {
			c.t.Errorf("want a list and a watch, got %v", actions)
		}
	})
}

func TestDeadHolderIsReplaced(t *testing.T) {
	withCluster(t, func(c *cluster) {
		c.a.kill()
		c.expectFor(LeaseDuration-renewEvery, "a")
		c.expectWithin(renewEvery+time.Second, "b")
	})
}

func TestOutageMovesNothing(t *testing.T) {
	for _, access := range []leasetest.Access{leasetest.None, leasetest.ReadOnly} {
		for length := 10 * time.Second; length < 17*time.Second; length += 700 * time.Millisecond {
			withCluster(t, func(c *cluster) {
				c.a.SetAccess(access)
				c.b.SetAccess(access)
				c.expectFor(length, "a")
				c.expectStandings(Presumed, Out)
				c.b.SetAccess(leasetest.Full)
				c.expectFor(4*time.Second, "a") // the holder is slower to reconnect
				c.a.SetAccess(leasetest.Full)
				c.expectFor(20*time.Second, "a")
				c.expectStandings(Confirmed, Out)
			})
		}
	}
}

func TestHolderThatDiedInAnOutageIsReplaced(t *testing.T) {
	for _, access := range []leasetest.Access{leasetest.None, leasetest.ReadOnly} {
		withCluster(t, func(c *cluster) {
			c.a.kill()
			c.b.SetAccess(access)
			c.expectFor(time.Minute, "a")
			c.b.SetAccess(leasetest.Full)
			c.expectWithin(LeaseDuration+3*time.Second, "b")
		})
	}
}

func TestOnlyAHolderThatCannotRenewGivesWay(t *testing.T) {
	withCluster(t, func(c *cluster) {
		c.a.Heard(address)
		c.expectStandings(Confirmed, Out)
		c.a.SetAccess(leasetest.None)
		c.expectWithin(LeaseDuration+time.Second, "b")
		c.expectStandings(Presumed, Confirmed)
		c.a.Heard(address)
		c.expectStandings(Out, Confirmed)
		c.a.SetAccess(leasetest.Full)
		c.expectFor(20*time.Second, "b")
		c.expectStandings(Out, Confirmed)
	})
}

func TestSuccessorCarriesOn(t *testing.T) {
	withCluster(t, func(c *cluster) {
		successor := c.start("a", address)
		c.expectFor(20*time.Second, "a")
		c.a.Resign()
		c.a.ClearActions()
		c.expectFor(20*time.Second, "a")
		c.expectStandings(Unsure, Out)
		successor.kill()
		c.expectWithin(LeaseDuration+time.Second, "b")
		c.expectStandings(Out, Confirmed)
		for _, action := range c.a.Actions() {
			if !slices.Contains([]string{"list", "watch"}, action.GetVerb()) {
				c.t.Errorf("after resigning: %v", action)
			}
		}
	})
}

func TestIneligibleHolderReleases(t *testing.T) {
	withCluster(t, func(c *cluster) {
		c.a.Want(map[netip.Addr]bool{address: false})
		c.expectWithin(time.Second, "b")
		c.b.kill()
		c.expectFor(20*time.Second, "b")
	})
}

func TestDeletedLeaseIsRemadeByItsHolder(t *testing.T) {
	withCluster(t, func(c *cluster) {
		if err := c.b.Leases(leasetest.Namespace).Delete(c.t.Context(), leaseName(address), metav1.DeleteOptions{}); err != nil {
			c.t.Fatal(err)
		}
		c.expectStandings(Confirmed, Out)
		c.expectWithin(renewEvery+time.Second, "a")
	})
}

func TestLeaseIsDeletedOnceNobodyWantsIt(t *testing.T) {
	withCluster(t, func(c *cluster) {
		other := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: "sluice-controller", Labels: map[string]string{managedLabel: ourValue}}}
		if _, err := c.b.Leases(leasetest.Namespace).Create(c.t.Context(), other, metav1.CreateOptions{}); err != nil {
			c.t.Fatal(err)
		}
		c.b.Want(nil)
		c.expectFor(20*time.Second, "a")
		c.a.Want(nil)
		time.Sleep(3 * LeaseDuration)
		_, kept := c.Holder(leaseName(address))
		if _, otherKept := c.Holder(other.Name); kept || !otherKept {
			c.t.Errorf("the address's Lease kept: %t; the other: %t", kept, otherKept)
		}
	})
}

func TestAddressesAreSpread(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &cluster{Server: leasetest.NewServer(), t: t}
		var addresses []netip.Addr
		for i := range 30 {
			addresses = append(addresses, netip.MustParseAddr(fmt.Sprintf("2001:db8::%x:0", i)))
		}
		for _, node := range []string{"a", "b", "c"} {
			c.start(node, addresses...)
			time.Sleep(stepEvery / 3) // or the scheduler would settle ties
		}
		time.Sleep(5 * time.Second)
		held := map[string]int{}
		for _, address := range addresses {
			holder, _ := c.Holder(leaseName(address))
			held[holder]++
			if faults := validation.IsDNS1123Subdomain(leaseName(address)); faults != nil {
				t.Error(strings.Join(faults, "; "))
			}
		}
		if held[""] != 0 || len(held) != 3 || max(held["a"], held["b"], held["c"]) > len(addresses)*2/3 {
			t.Errorf("addresses by holder: %v", held)
		}
	})
}
