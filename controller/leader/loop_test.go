package leader

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/yaml"

	"sluice.dev/sluice/controller/address"
	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/status"
	"sluice.dev/sluice/controller/translate"
)

// A stage is a loop's source, provisioner and server.
type stage struct {
	*loop
	batches chan []objects.Change

	mu      sync.Mutex
	steps   int
	demands map[types.NamespacedName]*translate.Demand
	due     []types.NamespacedName
	seen    translate.Observation
	written map[string][]any // statuses, by the object's name
}

type stagedSource chan []objects.Change

func (s stagedSource) Run(ctx context.Context, deliver func([]objects.Change)) error {
	for {
		select {
		case batch := <-s:
			deliver(batch)
		case <-ctx.Done():
			return nil
		}
	}
}

func onStage(t *testing.T, test func(*testing.T, *stage)) {
	synctest.Test(t, func(t *testing.T) {
		s := &stage{batches: make(chan []objects.Change), demands: map[types.NamespacedName]*translate.Demand{}, written: map[string][]any{}}
		s.loop = newLoop(translate.New(translate.Options{Plan: address.Plan{Mode: address.Service}, StatusOnly: true}), status.New(s, slog.New(slog.DiscardHandler)))
		s.provisioner = s
		go func() { _ = s.run(t.Context(), stagedSource(s.batches)) }()
		test(t, s)
	})
}

func (*stage) Run(context.Context)                                        {}
func (*stage) Announce(status.Target, string, string, string)             {}
func (s *stage) See([]objects.Change)                                     { s.steps++ }
func (s *stage) Settle() []types.NamespacedName                           { return s.due }
func (s *stage) ObservationOf(types.NamespacedName) translate.Observation { return s.seen }

func (s *stage) Demand(name types.NamespacedName, demand *translate.Demand) {
	s.demands[name], s.due = demand, append(s.due, name)
}

func (s *stage) Replace(_ context.Context, target status.Target, body any) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.written[target.Name] = append(s.written[target.Name], body)
	return target.ResourceVersion, nil // as if it had pruned everything, so that no watch is needed
}

func (s *stage) deliver(all ...objects.Object) {
	var batch []objects.Change
	for _, object := range all {
		batch = append(batch, objects.Change{Object: object})
	}
	s.batches <- batch
	quiesce()
}

func quiesce() {
	time.Sleep(time.Minute)
	synctest.Wait()
}

func (s *stage) expectWrites(t *testing.T, want string) {
	t.Helper()
	counts := map[string]int{}
	for name, statuses := range s.written {
		counts[name] = len(statuses)
	}
	if got := fmt.Sprint(counts); got != want {
		t.Fatalf("got writes %s, want %s", got, want)
	}
}

func decode[T objects.Object](object T, name, body string) T {
	if err := yaml.UnmarshalStrict(fmt.Appendf(nil, `{metadata: {name: %s, resourceVersion: "1"}, %s}`, name, body), object); err != nil {
		panic(err)
	}
	if name != "class" {
		object.SetNamespace("ns")
	}
	return object
}

func webRoute() *gatewayv1.HTTPRoute {
	return decode(&gatewayv1.HTTPRoute{}, "route", "spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: web, port: 80}]}]}")
}

func site() []objects.Object {
	return []objects.Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "ns"}},
		decode(&gatewayv1.GatewayClass{}, "class", "spec: {controllerName: "+translate.ControllerName+"}"),
		decode(&gatewayv1.Gateway{}, "edge", "spec: {gatewayClassName: class, listeners: [{name: http, port: 80, protocol: HTTP}]}"),
		decode(&corev1.Service{}, "web", "spec: {ports: [{port: 80}]}"),
		webRoute(),
	}
}

func TestNothingIsSettledBeforeTheFirstBatch(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.wake()
		if quiesce(); s.steps > 0 {
			t.Error("the provisioner would have swept every object away")
		}
	})
}

func TestDemandsGoOutAndObservationsComeBack(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.deliver(site()...)
		s.expectWrites(t, "map[class:1 edge:1 route:1]")
		if demand := s.demands[types.NamespacedName{Namespace: "ns", Name: "edge"}]; demand == nil || len(demand.Ports) != 1 {
			t.Errorf("got demand %+v", demand)
		}

		s.seen.Unassigned = "the pool is empty"
		s.wake()
		quiesce()
		s.expectWrites(t, "map[class:1 edge:2 route:1]")
		conditions := s.written["edge"][1].(*gatewayv1.GatewayStatus).Conditions
		if got := meta.FindStatusCondition(conditions, "Programmed"); got.Reason != "AddressNotAssigned" {
			t.Errorf("got %+v", got)
		}
	})
}

func TestObjectsThatTheTranslatorPassesOverAreJudged(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		stale := decode(&gatewayv1.TCPRoute{}, "stale", "status: {parents: [{controllerName: "+translate.ControllerName+"}]}")
		s.deliver(append(site(), stale, decode(&gatewayv1.Gateway{}, "theirs", "spec: {gatewayClassName: other}"))...)
		twin := webRoute()
		twin.UID = "made again within the second"
		s.deliver(twin)
		s.expectWrites(t, "map[class:1 edge:1 route:2 stale:1]")
	})
}

// The controller does not watch them, so a status that did would be wrong.
func TestNoStatusDependsOnEndpoints(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.deliver(site()...)
		slice := decode(&discoveryv1.EndpointSlice{}, "web", "addressType: IPv4, ports: [{port: 80}], endpoints: [{addresses: [10.0.0.1]}]")
		slice.Labels = map[string]string{discoveryv1.LabelServiceName: "web"}
		if touched := s.translator.Apply([]objects.Change{{Object: slice}}); len(touched) > 0 {
			t.Errorf("endpoints touched %v", touched)
		}
		if conditions := s.written["route"][0].(*gatewayv1.RouteStatus).Parents[0].Conditions; !meta.IsStatusConditionTrue(conditions, "ResolvedRefs") {
			t.Errorf("without endpoints, got %+v", conditions)
		}
	})
}
