package status

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/translate"
)

func good(kind string) metav1.Condition {
	return metav1.Condition{Type: kind, Status: metav1.ConditionTrue, Reason: kind}
}

func bad(kind, reason string) metav1.Condition {
	return metav1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: reason, Message: "because of " + reason}
}

func parent(controller, name string, conditions ...metav1.Condition) gatewayv1.RouteParentStatus {
	return gatewayv1.RouteParentStatus{
		ControllerName: gatewayv1.GatewayController(controller), Conditions: conditions,
		ParentRef: gatewayv1.ParentReference{Name: gatewayv1.ObjectName(name)},
	}
}

func route(name string, parents ...gatewayv1.RouteParentStatus) *gatewayv1.HTTPRoute {
	r := &gatewayv1.HTTPRoute{ObjectMeta: metav1.ObjectMeta{Name: name}}
	r.Status.Parents = parents
	return r
}

func routeID(name string) translate.ID { return translate.ID{Kind: "HTTPRoute", Name: name} }

func routeStatus(name string, conditions ...metav1.Condition) translate.Status {
	parents := []gatewayv1.RouteParentStatus{parent(translate.ControllerName, "edge", conditions...)}
	return translate.Status{ID: routeID(name), Route: &gatewayv1.RouteStatus{Parents: parents}}
}

var gatewayID = translate.ID{Kind: "Gateway", Name: "edge"}

func gateway() *gatewayv1.Gateway {
	return &gatewayv1.Gateway{ObjectMeta: metav1.ObjectMeta{Name: "edge"}, Status: gatewayv1.GatewayStatus{Conditions: unclaimed()}}
}

func gatewayStatus(routes int32, condition metav1.Condition) translate.Status {
	return translate.Status{ID: gatewayID, Gateway: &gatewayv1.GatewayStatus{
		Conditions: []metav1.Condition{good(accepted), condition}, AttachedListenerSets: new(int32(0)),
		Listeners: []gatewayv1.ListenerStatus{{Name: "http", AttachedRoutes: routes, Conditions: []metav1.Condition{good(accepted)}}},
	}}
}

// withStatus gives a copy of object that has been through JSON, as on a server.
func withStatus(object objects.Object, status any) objects.Object {
	object = object.DeepCopyObject().(objects.Object)
	field := reflect.ValueOf(object).Elem().FieldByName("Status")
	field.SetZero()
	text, err := json.Marshal(status)
	if err == nil {
		err = json.Unmarshal(text, field.Addr().Interface())
	}
	if err != nil {
		panic(err)
	}
	return object
}

const (
	writeLatency = 10 * time.Millisecond
	watchLatency = 5 * time.Millisecond
)

// A fakeServer and its Writer live in a synctest bubble, where time is exact.
type fakeServer struct {
	*Writer
	admit func(objects.Object) error // may refuse or prune

	mu      sync.Mutex
	stored  map[translate.ID]objects.Object
	version int
	tries   map[translate.ID]int
	events  []string
}

func withServer(t *testing.T, test func(*testing.T, *fakeServer)) {
	synctest.Test(t, func(t *testing.T) {
		s := &fakeServer{stored: map[translate.ID]objects.Object{}, tries: map[translate.ID]int{}, admit: func(objects.Object) error { return nil }}
		s.restart(t)
		t.Cleanup(func() { time.Sleep(time.Second) }) // for the writes under way
		test(t, s)
	})
}

// restart puts a new Writer before the same objects.
func (s *fakeServer) restart(t *testing.T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Writer = New(s, slog.New(slog.DiscardHandler))
	go s.Run(t.Context())
	for _, object := range s.stored {
		s.See([]objects.Change{{Object: object}})
	}
}

// put stores an object as somebody else, and shows it to the Writer at once.
func (s *fakeServer) put(object objects.Object) []translate.ID {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.store(object)
	return s.See([]objects.Change{{Object: object}})
}

func (s *fakeServer) store(object objects.Object) {
	s.version++
	object.SetResourceVersion(fmt.Sprint(s.version))
	stored, _ := storedIn(object)
	s.stored[stored.ID] = object
}

func (s *fakeServer) Replace(_ context.Context, target Target, status any) (string, error) {
	time.Sleep(writeLatency)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tries[target.ID]++
	before := s.stored[target.ID]
	if before.GetResourceVersion() != target.ResourceVersion {
		return "", apierrors.NewConflict(schema.GroupResource{}, target.Name, nil)
	}
	after := withStatus(before, status)
	if err := s.admit(after); err != nil {
		return "", err
	}
	if !reflect.DeepEqual(before, after) {
		s.store(after)
		time.AfterFunc(watchLatency, func() { s.show(target.ID) })
	}
	return after.GetResourceVersion(), nil
}

func (s *fakeServer) show(id translate.ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.See([]objects.Change{{Object: s.stored[id]}})
}

func (s *fakeServer) Announce(_ Target, eventType, reason, _ string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.events = append(s.events, eventType+" "+reason)
}

// after lets time pass, and gives an object's status and the count of writes that were tried on it.
func (s *fakeServer) after(d time.Duration, id translate.ID) (translate.Status, int) {
	time.Sleep(d)
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	stored, _ := storedIn(s.stored[id])
	return stored, s.tries[id]
}

func (s *fakeServer) expectTries(t *testing.T, d time.Duration, id translate.ID, want int) translate.Status {
	t.Helper()
	stored, got := s.after(d, id)
	if got != want {
		t.Fatalf("%v was written %d times, want %d", id, got, want)
	}
	return stored
}

func (s *fakeServer) expectEvents(t *testing.T, want ...string) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.events, want) {
		t.Errorf("got Events %q, want %q", s.events, want)
	}
}
