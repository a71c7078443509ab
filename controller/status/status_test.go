package status

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/translate"
)

func TestWritesOnceAndNotAgainAfterARestart(t *testing.T) {
	withServer(t, func(t *testing.T, s *fakeServer) {
		s.put(route("a"))
		s.put(gateway())
		for range 2 {
			s.Want(routeStatus("a", bad(accepted, "NoMatchingParent")))
			s.expectTries(t, time.Hour, routeID("a"), 1)
			s.Want(gatewayStatus(1, good(programmed)))
			s.expectTries(t, time.Hour, gatewayID, 1)
			s.restart(t)
		}
		s.expectEvents(t, "Warning NoMatchingParent", "Normal Programmed")
	})
}

func TestWithdrawsStaleEntriesInSilence(t *testing.T) {
	withServer(t, func(t *testing.T, s *fakeServer) {
		s.put(route("stale", parent(translate.ControllerName, "gone", bad(accepted, "Old"))))
		s.put(route("theirs", parent("example.com/other", "edge", good(accepted))))
		s.Want(translate.Status{ID: routeID("stale")})
		s.Want(translate.Status{ID: routeID("theirs")})
		if got := s.expectTries(t, time.Hour, routeID("stale"), 1).Route.Parents; got == nil || len(got) > 0 {
			t.Errorf("got %#v, want the empty list that the API requires", got)
		}
		s.expectTries(t, 0, routeID("theirs"), 0)
		s.expectEvents(t)
	})
}

func TestNeverWritesForAnotherGenerationOrUID(t *testing.T) {
	for _, other := range []metav1.ObjectMeta{{Name: "a", Generation: 2}, {Name: "a", UID: "new"}} {
		withServer(t, func(t *testing.T, s *fakeServer) {
			s.put(route("a"))
			s.Want(routeStatus("a", good(accepted)))
			time.Sleep(writeLatency / 2)
			if unjudged := s.put(&gatewayv1.HTTPRoute{ObjectMeta: other}); len(unjudged) != 1 {
				t.Errorf("See asked for %v", unjudged)
			}
			if got := s.expectTries(t, time.Hour, routeID("a"), 1).Route.Parents; len(got) > 0 {
				t.Errorf("wrote %v", got)
			}
			s.Want(routeStatus("a", good(accepted)))
			s.expectTries(t, time.Hour, routeID("a"), 2)
		})
	}
}

func TestRetriesAConflictFromTheWatchedCopy(t *testing.T) {
	withServer(t, func(t *testing.T, s *fakeServer) {
		s.put(route("a"))
		s.Want(routeStatus("a", good(accepted)))
		time.Sleep(writeLatency / 2)
		s.put(route("a", parent("example.com/other", "edge", good(accepted))))
		if got := s.expectTries(t, time.Second, routeID("a"), 2).Route.Parents; len(got) != 2 {
			t.Errorf("got %v, want both controllers' entries", got)
		}
	})
}

func TestAPrunedFieldIsWrittenOnce(t *testing.T) {
	withServer(t, func(t *testing.T, s *fakeServer) {
		s.admit = func(o objects.Object) error {
			o.(*gatewayv1.Gateway).Status.AttachedListenerSets = nil
			return nil
		}
		s.put(gateway())
		s.Want(gatewayStatus(0, good(programmed)))
		s.expectTries(t, time.Hour, gatewayID, 1)
		s.restart(t)
		s.Want(gatewayStatus(0, good(programmed)))
		s.expectTries(t, time.Hour, gatewayID, 1)

		unforeseen := gatewayStatus(0, good(programmed))
		unforeseen.Gateway.AttachedListenerSets = new(int32(1))
		s.Want(unforeseen)
		s.expectTries(t, time.Hour, gatewayID, 2)
	})
}

func TestPutsBackAnOverwrittenStatusWithoutAFight(t *testing.T) {
	withServer(t, func(t *testing.T, s *fakeServer) {
		s.put(route("a"))
		s.Want(routeStatus("a", good(accepted)))
		s.expectTries(t, time.Second, routeID("a"), 1)
		s.put(route("a"))
		s.expectTries(t, 2*writeLatency, routeID("a"), 2)
		for range 600 {
			if stored, _ := s.after(100*time.Millisecond, routeID("a")); len(stored.Route.Parents) > 0 {
				s.put(route("a"))
			}
		}
		if stored, tries := s.after(longestRestore, routeID("a")); tries > 10 || len(stored.Route.Parents) != 1 {
			t.Errorf("a minute's quarrel took %d writes and left %v", tries, stored.Route)
		}
	})
}

func TestObjectsThatFailHoldUpNoOther(t *testing.T) {
	withServer(t, func(t *testing.T, s *fakeServer) {
		mended := time.Now().Add(time.Minute)
		s.admit = func(o objects.Object) error {
			if o.GetName() != "49" && time.Now().Before(mended) {
				return errors.New("denied by a webhook")
			}
			return nil
		}
		for i := range 50 {
			s.put(route(fmt.Sprint(i)))
			s.Want(routeStatus(fmt.Sprint(i), good(accepted)))
		}
		s.expectTries(t, 200*time.Millisecond, routeID("49"), 1)
		if stored, tries := s.after(2*time.Minute, routeID("0")); tries > 15 || len(stored.Route.Parents) != 1 {
			t.Errorf("%d tries left %v", tries, stored.Route)
		}
	})
}

func TestAGatewayIsCountedPromptlyAndSeldom(t *testing.T) {
	withServer(t, func(t *testing.T, s *fakeServer) {
		s.put(gateway())
		for i := range int32(1000) {
			s.put(route(fmt.Sprint(i)))
			s.Want(routeStatus(fmt.Sprint(i), good(accepted)))
			s.Want(gatewayStatus(i+1, good(programmed)))
			time.Sleep(time.Millisecond)
		}
		stored, tries := s.after(250*time.Millisecond, gatewayID)
		if got := stored.Gateway.Listeners[0].AttachedRoutes; got != 1000 || tries > 7 || s.Queued() == 0 {
			t.Errorf("%d writes counted %d routes, with %d still queued", tries, got, s.Queued())
		}
	})
}

func TestWaitingForNodesIsWrittenOnlyIfItLasts(t *testing.T) {
	withServer(t, func(t *testing.T, s *fakeServer) {
		s.put(gateway())
		for edit := range 3 {
			s.Want(gatewayStatus(int32(edit), bad(programmed, pending)))
			s.expectTries(t, nodesGrace-time.Millisecond, gatewayID, edit)
			s.Want(gatewayStatus(int32(edit), good(programmed)))
			s.expectTries(t, time.Second, gatewayID, edit+1)
		}
		s.Want(gatewayStatus(2, bad(programmed, pending)))
		if stored := s.expectTries(t, nodesGrace+writeLatency, gatewayID, 4); !meta.IsStatusConditionFalse(stored.Gateway.Conditions, programmed) {
			t.Errorf("got %v", stored.Gateway.Conditions)
		}
		s.expectEvents(t, "Normal Programmed")
	})
}
