package backend

import (
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"sluice.dev/sluice/deploy/stress/wire"
)

func (s *Server) serveHTTP(w http.ResponseWriter, r *http.Request) {
	for Fault(s.fault.Load()) == Hung && s.alive.Err() == nil {
		time.Sleep(20 * time.Millisecond)
	}
	switch fault := Fault(s.fault.Load()); {
	case fault != Healthy:
		s.misbehave(fault, w, r)
	case strings.HasPrefix(r.Header.Get("Content-Type"), "application/grpc"):
		s.grpc.ServeHTTP(w, r)
	case r.Header.Get("Upgrade") != "":
		s.serveWebSocket(w, r)
	case r.Header.Get(wire.RequestField) != "":
		s.serveRequest(w, r)
	case r.URL.Path == "/ledger":
		_ = s.ledger.Export(w) // the client sees a cut body
	default: // for probes
		_, _ = io.WriteString(w, s.name)
	}
}

func (s *Server) serveRequest(w http.ResponseWriter, r *http.Request) {
	w.Header().Set(wire.BackendField, s.name)
	request, err := wire.Parse(r.Header.Get(wire.RequestField))
	if err == nil {
		err = s.receive(r.Context(), request, r.Body, wire.ExpectAll)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if request.ID%4 != 0 { // the rest are chunked
		w.Header().Set("Content-Length", strconv.FormatInt(request.Down, 10))
	}
	_, _ = io.Copy(w, request.Reply()) // the client sees a cut body
}

func (s *Server) misbehave(fault Fault, w http.ResponseWriter, r *http.Request) {
	if request, err := wire.Parse(r.Header.Get(wire.RequestField)); err == nil {
		s.ledger.Record(request.ID, wire.Entry{Arrivals: 1})
	}
	if fault == Resets {
		conn := r.Context().Value(connKey{}).(*net.TCPConn)
		_ = conn.SetLinger(0) // fails only if it is closed already
		conn.Close()
		return
	}
	w.Header().Set(wire.BackendField, s.name)
	http.Error(w, "failing on purpose", http.StatusServiceUnavailable)
}
