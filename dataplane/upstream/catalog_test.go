package upstream

import (
	"maps"
	"math/rand/v2"
	"net/netip"
	"testing"

	"sluice.dev/sluice/dataplane/config"
)

func TestCatalogFollowsAnyChange(t *testing.T) {
	random, catalog := rand.New(rand.NewPCG(1, 1)), NewCatalog(1)
	wanted, before := config.Services{}, Services{}
	for range 500 {
		wanted = editServices(random, wanted)
		kept := maps.Collect(before.All())
		services, retired := catalog.Update(wanted)
		if !maps.Equal(maps.Collect(before.All()), kept) {
			t.Fatal("the previous table was changed")
		}
		if !maps.EqualFunc(maps.Collect(services.All()), maps.Collect(wanted.All()), func(s *Service, source *config.Service) bool { return s.source == source }) {
			t.Fatalf("got %v for %v", services, wanted)
		}
		checkRetired(t, endpointsIn(before), endpointsIn(services), retired)
		before = services
	}
}

// editServices sometimes returns the very map that it was given.
func editServices(random *rand.Rand, services config.Services) config.Services {
	for range random.IntN(3) {
		key, port := config.NewServiceKey("test", "service", uint16(random.IntN(4))), uint16(1+random.IntN(3))
		var service *config.Service
		if random.IntN(3) > 0 {
			service = &config.Service{Endpoints: []config.Endpoint{{Address: netip.AddrPortFrom(netip.IPv6Loopback(), port)}}}
		}
		services = services.With(map[config.ServiceKey]*config.Service{key: service})
	}
	return services
}

func endpointsIn(services Services) map[endpointKey]*Endpoint {
	all := map[endpointKey]*Endpoint{}
	for _, service := range services.All() {
		for _, e := range service.endpoints {
			all[e.key] = e
		}
	}
	return all
}

func checkRetired(t *testing.T, before, now map[endpointKey]*Endpoint, retired []*Endpoint) {
	t.Helper()
	for _, e := range retired {
		if before[e.key] != e || now[e.key] != nil {
			t.Fatalf("%v was retired wrongly", e.key)
		}
		delete(before, e.key)
	}
	for key, e := range before {
		if now[key] != e {
			t.Fatalf("%v was neither kept nor retired", key)
		}
	}
}
