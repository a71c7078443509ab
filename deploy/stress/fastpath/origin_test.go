//go:build e2e

package fastpath

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"
)

// serveGo runs net/http, for HTTP/1.1 and h2c, until the test ends.
func serveGo(t *testing.T, listener net.Listener, handler http.HandlerFunc) *http.Server {
	server := &http.Server{Handler: handler, Protocols: new(http.Protocols)}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	go func() { _ = server.Serve(listener) }() // until Close
	t.Cleanup(func() { server.Close() })
	return server
}

func respond(w http.ResponseWriter, r *http.Request) {
	s, err := parseStep(r.Header.Get)
	if err == nil && r.Method == http.MethodPost {
		err = s.checkUpload(r.Body)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.writeHead(w, r)
	control := http.NewResponseController(w)
	s.writeBody(func(piece []byte) error {
		_, _ = w.Write(piece) // Flush has the error too
		return control.Flush()
	})
	s.end(control)
}

func (s step) checkUpload(body io.Reader) error {
	got, err := io.ReadAll(body)
	if err == nil && !bytes.Equal(got, s.part()) {
		return errors.New("the upload differs")
	}
	return err
}

func (s step) writeHead(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Pad", s.pad)
	switch {
	case s.ending == unframed || s.ending == unframedReset:
		w.Header().Set("Transfer-Encoding", "identity")
	case s.ending == closing && r.ProtoMajor == 1:
		w.Header().Set("Connection", "close")
		fallthrough
	default:
		w.Header().Set("Content-Length", strconv.Itoa(s.size))
	}
	w.WriteHeader(http.StatusPartialContent)
}

func (s step) writeBody(write func([]byte) error) {
	for i, half := range [][]byte{s.part()[:s.size/2], s.part()[s.size/2:]} {
		for piece := range slices.Chunk(half, s.piece) {
			if write(piece) != nil {
				return
			}
		}
		if i > 0 {
			return
		}
		if time.Sleep(s.stall); s.ending.fails() {
			return
		}
	}
}

func (s step) end(control *http.ResponseController) {
	if !s.ending.fails() {
		return
	}
	conn, _, err := control.Hijack()
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	if s.ending != cut {
		_ = conn.(interface{ SetLinger(int) error }).SetLinger(0) // fails only once closed
	}
	conn.Close()
}

func serveEach(listener net.Listener, serve func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			serve(conn)
		}()
	}
}

// forward uses io.Copy, which splices between TCP connections. Any end is passed on as a close.
func forward(front net.Conn, to string) {
	back, err := net.Dial("tcp", to)
	if err != nil {
		return
	}
	defer back.Close()
	go func() {
		_, _ = io.Copy(back, front)
		_ = back.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(front, back)
}
