package dataplane_test

import (
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"
	"time"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
)

func TestPanicsDuringAuthenticationOpenAndLeakNothing(t *testing.T) {
	forEachVersion(t, func(t *testing.T, d dialect) {
		r, server, app := &routes{}, listenOn(t, "127.0.0.1:0"), listenOn(t, "127.0.0.1:0")
		d.serve(t, server, func(w http.ResponseWriter, request *http.Request) {
			if request.Header.Get("Tag") == "0" {
				w.WriteHeader(http.StatusForbidden)
			}
		})
		d.serve(t, app, func(w http.ResponseWriter, request *http.Request) {
			if tagged(w, request); request.Header.Get("Tag") == "0" {
				t.Error("a refused request reached the backend")
			}
		})
		auth := r.authServer(&witness{address: addressOf(server)})
		auth.RequestHeaders, auth.BodyBytes = []string{"Tag"}, 65535
		rule := authenticatedBy(auth)
		rule.Backends = []config.Backend{r.backend(1, addressOf(app))}
		r.prefix("/", rule)
		rule.Timeouts = config.Timeouts{Set: true, Request: 200 * time.Microsecond}
		g, field := d.startGuarded(t, d.spokenBy(r.prefix("/late", rule))), &minefield{random: rand.New(rand.NewPCG(1, 2))}
		spare := g.SpareDescriptors()
		g.Interpose(func(h message.Handler) message.Handler { field.Handler = h; return field })
		field.armed.Store(true)
		var clients sync.WaitGroup
		for seed := range uint64(4) {
			clients.Go(func() {
				for random, passed := rand.New(rand.NewPCG(seed, 3)), 0; (g.stats().Panics < 50 || passed < 10) && !t.Failed(); {
					if g.attemptTransfer(random) {
						passed++
					}
					_ = g.OnEachLoop(func(l *loop.Loop) { l.EachConn(func(c *loop.Conn) { c.Meter = field }) })
				}
			})
		}
		clients.Wait()
		field.armed.Store(false)
		g.apply(everythingTo())
		eventually(t, "every descriptor is back", func() bool {
			g.client.CloseIdleConnections()
			return g.SpareDescriptors() == spare
		})
	})
}
