package demo

import (
	"fmt"
	"net/http"
	"net/netip"
	"time"
)

// slowAnswer is how long /slow takes, which is more than the example allows it.
const slowAnswer = 10 * time.Second

func (d *Demo) startBackend(name string) error {
	listener, address, err := listen(0)
	if err != nil {
		return fmt.Errorf("starting backend %s: %w", name, err)
	}
	server := &http.Server{Handler: backend(name)}
	go func() { _ = server.Serve(listener) }() // until Close
	d.servers, d.Backends[name] = append(d.servers, server), []netip.AddrPort{address}
	return nil
}

// backend answers with its name and the head of the request that it saw.
type backend string

func (name backend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/slow" {
		select {
		case <-time.After(slowAnswer):
		case <-r.Context().Done():
			return
		}
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	fmt.Fprintf(w, "backend: %s\n\n%s %s %s\nHost: %s\n", name, r.Method, r.RequestURI, r.Proto, r.Host)
	_ = r.Header.Write(w) // fails only if the client has gone
}
