// Package upstream chooses endpoints and keeps connections to them.
//
// Connections belong to one loop. What is known of an endpoint (its requests in
// flight, its health, its fitness for the fast path) is shared through atomics,
// because a loop that saw only its own share would balance badly and learn of
// each failure by losing time to it again.
package upstream

import (
	"crypto/sha256"
	"encoding/hex"
	"net/netip"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/matcher/cow"
)

// Services is an immutable table that goes with one snapshot.
type Services = cow.Map[config.ServiceKey, *Service]

// Catalog carries endpoints, with their pools and health, from one snapshot to
// the next. One goroutine at a time may use it.
type Catalog struct {
	loops     int
	wanted    config.Services // what services was made from
	services  Services
	endpoints map[endpointKey]*Endpoint
}

type endpointKey struct {
	address netip.AddrPort
	uid     string
}

func (k endpointKey) digest() string {
	sum := sha256.Sum256([]byte(k.address.String() + " " + k.uid))
	return hex.EncodeToString(sum[:10])
}

// NewCatalog returns an empty catalog for that many loops.
func NewCatalog(loops int) *Catalog {
	return &Catalog{loops: loops, endpoints: map[endpointKey]*Endpoint{}}
}

// Update returns the table for a snapshot's Services, and the endpoints that are
// no longer in any. Each loop should pass those to Dialer.Evict.
func (c *Catalog) Update(wanted config.Services) (Services, []*Endpoint) {
	before, changes := c.services, map[config.ServiceKey]*Service{}
	for key, source := range wanted.Since(c.wanted) {
		if changes[key] = nil; source != nil {
			changes[key] = c.newService(source)
		}
	}
	c.wanted, c.services = wanted, before.With(changes)
	var retired []*Endpoint
	for key := range changes {
		if old := before.Get(key); old != nil {
			retired = c.release(old, retired)
		}
	}
	return c.services, retired
}

func (c *Catalog) newService(source *config.Service) *Service {
	s := &Service{source: source}
	for _, wanted := range source.Endpoints {
		key := endpointKey{wanted.Address, wanted.UID}
		e := c.endpoints[key]
		if e == nil {
			e = &Endpoint{key: key, digest: key.digest(), elsewhere: wanted.Locality == config.OtherNode, pools: make([][]*pool, c.loops)}
			c.endpoints[key] = e
		}
		e.services++
		s.endpoints = append(s.endpoints, e)
		if wanted.Locality == config.ThisNode {
			s.local = append(s.local, e)
		}
	}
	return s
}

func (c *Catalog) release(s *Service, retired []*Endpoint) []*Endpoint {
	for _, e := range s.endpoints {
		if e.services--; e.services == 0 {
			delete(c.endpoints, e.key)
			e.retired.Store(true)
			retired = append(retired, e)
		}
	}
	return retired
}
