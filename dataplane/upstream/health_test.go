package upstream

import (
	"net/netip"
	"testing"
	"time"

	"sluice.dev/sluice/dataplane/config"
)

func serviceOf(size int) *Service {
	source := &config.Service{}
	for i := range size {
		source.Endpoints = append(source.Endpoints, config.Endpoint{Address: netip.AddrPortFrom(netip.IPv6Loopback(), uint16(1+i))})
	}
	return NewCatalog(1).newService(source)
}

// share counts how many of a hundred brief requests go to an endpoint.
func share(s *Service, e *Endpoint, now time.Duration) (count int) {
	for range 100 {
		got := s.Acquire(Request, now, nil)
		if s.Release(Request, got); got == e {
			count++
		}
	}
	return count
}

func TestAnAvoidedEndpointReturnsByOneTrial(t *testing.T) {
	s := serviceOf(4)
	e := s.endpoints[0]
	expect := func(now time.Duration, want int) {
		t.Helper()
		if got := share(s, e, now); got != want {
			t.Fatalf("at %v it got %d requests, want %d", now, got, want)
		}
	}
	e.Unreachable(time.Second, time.Second)
	e.Succeeded(0) // begun earlier, so no news
	expect(1500*time.Millisecond, 0)
	expect(2*time.Second, 1)
	e.Failed(2*time.Second, 2*time.Second)
	expect(3500*time.Millisecond, 0)
	expect(4*time.Second, 1)
	expect(4*time.Second+trialLength, 1) // the trial gave no verdict
	e.Succeeded(4*time.Second + trialLength)
	expect(4*time.Second+trialLength, 25)
}

func TestSymptomsTakeAtMostHalfTheEndpoints(t *testing.T) {
	for size := 1; size <= 9; size++ {
		s, avoided := serviceOf(size), 0
		for _, e := range s.endpoints {
			for range 3 * errorsToAvoid {
				s.Suspect(e, ServerError, time.Second, time.Second)
			}
			if e.avoided(time.Second) {
				avoided++
			}
			if s.Find(e.digest, time.Second) != e {
				t.Errorf("errors moved a session")
			}
		}
		if avoided != size/2 {
			t.Errorf("%d of %d are avoided", avoided, size)
		}
	}
}

func TestOccasionalErrorsAvoidNothing(t *testing.T) {
	s := serviceOf(4)
	for i := range 100 {
		if i%errorsToAvoid == 0 {
			s.endpoints[0].Succeeded(time.Second)
		} else if s.Suspect(s.endpoints[0], ServerError, time.Second, time.Second) {
			t.Fatalf("avoided after %d responses", i)
		}
	}
}

func TestTunnelsDoNotRepelRequests(t *testing.T) {
	s := serviceOf(4)
	if got := share(s, s.Acquire(Tunnel, 0, nil), 0); got != 25 {
		t.Errorf("the endpoint with a tunnel got %d requests of 100", got)
	}
}

func TestASuccessEndsAnAvoidanceThatCrossedAnother(t *testing.T) {
	s := serviceOf(4)
	e := s.endpoints[0]
	e.count(time.Second, time.Second, 1)
	e.Succeeded(time.Second) // on another loop
	e.avoid(time.Second, firstAvoidance, true)
	e.Succeeded(2 * time.Second)
	if got := share(s, e, 2*time.Second); got != 25 {
		t.Errorf("it got %d requests of 100", got)
	}
}

func TestAnEndpointThatNeverRepliesGetsFlowsAgain(t *testing.T) {
	s, got := serviceOf(4), 0
	e := s.endpoints[0]
	e.Unreachable(time.Second, time.Second)
	for range 100 {
		if s.Acquire(Flow, time.Second+firstAvoidance, nil) == e {
			got++
		}
	}
	if got != 25 {
		t.Errorf("it got %d flows of 100", got)
	}
}
