package admin

import (
	"net"
	"net/http"
	"net/http/pprof"
)

// WithProfiles adds /debug/pprof/ to a handler, on a Unix socket. It leaves out the
// command line.
func WithProfiles(handler http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", handler)
	mux.Handle("GET /debug/pprof/", private(namedProfile))
	mux.Handle("GET /debug/pprof/profile", private(pprof.Profile))
	mux.Handle("GET /debug/pprof/trace", private(pprof.Trace))
	return mux
}

func namedProfile(w http.ResponseWriter, r *http.Request) {
	if level := r.FormValue("debug"); level != "" && level != "0" && level != "1" {
		http.Error(w, "debug must be 0 or 1: more would show the arguments of functions", http.StatusBadRequest)
		return
	}
	pprof.Index(w, r)
}

// private trusts no TCP peer, not even on loopback. That may be any pod on the host
// network, a browser, or the engine itself following a route to this port.
func private(page http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if _, ok := r.Context().Value(http.LocalAddrContextKey).(*net.UnixAddr); !ok {
			http.Error(w, `this page is served only on --probe-socket: see "sluice probe --help"`, http.StatusForbidden)
			return
		}
		page(w, r)
	}
}

// local is for a page that holds no secret, and is of use only on this machine.
func local(page http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if at, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr); ok && !at.IP.IsLoopback() {
			http.Error(w, "this page is served only on loopback and on --probe-socket", http.StatusForbidden)
			return
		}
		page(w, r)
	}
}
