package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/address"
	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/translate"
	"sluice.dev/sluice/dataplane/config"
)

// machine is the source, engine, host and API server of a Node. A test touches it only
// while the Node is blocked.
type machine struct {
	*Node
	t       *testing.T
	batches chan []objects.Change
	server  client.Client

	served      *config.Snapshot
	unavailable map[config.Address]error
	held        []netip.Addr
	refused     map[netip.Addr]error
	outage      error
	writes      int
}

func (m *machine) Apply(snapshot *config.Snapshot)       { m.served = snapshot }
func (m *machine) Unavailable() map[config.Address]error { return m.unavailable }
func (m *machine) Sync(wanted []netip.Addr)              { m.held = wanted }
func (m *machine) Refused() map[netip.Addr]error         { return m.refused }
func (m *machine) Elsewhere() map[netip.Addr]bool        { return nil }
func (m *machine) Held() []netip.Addr                    { return m.held }

func (m *machine) Run(ctx context.Context, deliver func([]objects.Change)) error {
	for {
		select {
		case batch := <-m.batches:
			deliver(batch)
		case <-ctx.Done():
			return nil
		}
	}
}

var (
	poolIP    = netip.MustParseAddr("192.0.2.1")
	reportKey = client.ObjectKey{Namespace: "ours", Name: "pod"}
	edge      = api.GatewayRef{Namespace: "shop", Name: "edge"}
	gateway   = objects.Change{Object: &gatewayv1.Gateway{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "edge"},
		Spec:       gatewayv1.GatewaySpec{Listeners: []gatewayv1.Listener{{Name: "http", Port: 80, Protocol: gatewayv1.HTTPProtocolType}}},
	}}
	placement = objects.Change{Object: &api.Placement{
		ObjectMeta: metav1.ObjectMeta{Name: api.LocalName(edge.Key())},
		Spec:       api.PlacementSpec{Gateway: edge, Addresses: []string{poolIP.String()}},
	}}
)

const (
	nothing = "0 ports on [], 0 held:"
	serving = "1 ports on [192.0.2.1], 1 held: edge [80/TCP] [] []"
)

func start(t *testing.T) *machine {
	m := &machine{Node: New(), t: t, batches: make(chan []objects.Change)}
	scheme := runtime.NewScheme()
	if err := api.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	store := fake.NewClientBuilder().WithScheme(scheme).Build()
	write := func(do func() error) error {
		if m.outage != nil {
			return m.outage
		}
		m.writes++
		return do()
	}
	m.server = store
	counted := interceptor.NewClient(store, interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, o client.Object, _ ...client.CreateOption) error {
			return write(func() error { return c.Create(ctx, o) })
		},
		Update: func(ctx context.Context, c client.WithWatch, o client.Object, _ ...client.UpdateOption) error {
			return write(func() error { return c.Update(ctx, o) })
		},
	})
	log := slog.New(slog.DiscardHandler)
	plan := address.Plan{Mode: address.Pool, Pools: address.Prefixes{netip.PrefixFrom(poolIP, 32)}}
	parts := Parts{
		Source: m, Engine: m, Host: m, Log: log, Options: translate.Options{AnyClass: true, Plan: plan},
		Reporter: NewReporter(counted, Pod{Namespace: reportKey.Namespace, Name: reportKey.Name, UID: "uid"}, log),
	}
	go func() { _ = m.Node.Run(t.Context(), parts) }() // the source never fails
	return m
}

func pass(duration time.Duration) {
	time.Sleep(duration)
	synctest.Wait()
}

func (m *machine) deliver(changes ...objects.Change) {
	m.batches <- changes
	pass(time.Second)
}

func (m *machine) expect(want string, writes int) {
	m.t.Helper()
	var report api.NodeReport
	if err := m.server.Get(m.t.Context(), reportKey, &report); err != nil {
		m.t.Fatal(err)
	}
	got := fmt.Sprintf("%d ports on %v, %d held:", len(m.served.Ports), m.held, report.Spec.HeldAddresses)
	for _, g := range report.Spec.Gateways {
		got += fmt.Sprintf(" %s %v %v %v", g.Gateway.Name, g.Ports, g.RefusedPorts, g.RefusedAddresses)
	}
	if got != want || m.writes != writes {
		m.t.Fatalf("after %d writes: %s\nwant after %d: %s", m.writes, got, writes, want)
	}
}

func TestServesAndReportsAGatewayWhileItIsPlaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := start(t)
		m.Recheck()
		if pass(time.Hour); m.served != nil || m.writes > 0 {
			t.Fatal("the node acted before its first sync")
		}
		m.deliver(gateway)
		m.expect(nothing, 1)
		m.deliver(placement)
		m.deliver(gateway, placement)
		pass(time.Hour)
		m.expect(serving, 2)
		m.deliver(objects.Change{Object: placement.Object, Deleted: true})
		m.expect(nothing, 3)
	})
}

func TestReportsWhatItCannotTakeUntilItCan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := start(t)
		m.refused = map[netip.Addr]error{poolIP: errors.New("the host's own")}
		m.deliver(gateway, placement)
		m.expect("0 ports on [192.0.2.1], 1 held: edge [] [] [{192.0.2.1 the host's own}]", 1)
		m.refused, m.unavailable = nil, map[config.Address]error{{IP: poolIP, Port: 80}: errors.New("busy")}
		m.Recheck()
		pass(time.Second)
		m.expect("1 ports on [192.0.2.1], 1 held: edge [] [80/TCP] []", 2)
		m.unavailable = nil
		m.Recheck()
		pass(time.Second)
		m.expect(serving, 3)
	})
}

func TestReportOutlastsAnOutageAndADeletion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := start(t)
		m.outage = errors.New("away")
		m.deliver(gateway, placement)
		pass(time.Hour)
		m.outage = nil
		pass(2 * longestRetry)
		m.expect(serving, 1)
		if err := m.server.DeleteAllOf(t.Context(), &api.NodeReport{}, client.InNamespace(reportKey.Namespace)); err != nil {
			t.Fatal(err)
		}
		pass(2 * reportAudit)
		m.expect(serving, 2)
	})
}
