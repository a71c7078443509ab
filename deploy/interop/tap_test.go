package interop

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"testing"

	"golang.org/x/net/http2"
)

// tap relays connections to a port unchanged, apart from decrypting and
// encrypting them again. As each ends, it gives all that the server sent.
func tap(t *testing.T, p protocol, server port) (port, <-chan *bytes.Buffer) {
	at, recordings := newPort(), make(chan *bytes.Buffer, h2loadConnections)
	l := at.listen(t)
	if p.tls {
		l = tls.NewListener(l, gatewayCertificate.serverTLS(p.alpn()))
	}
	go acceptEach(l, func(client net.Conn) { recordings <- record(client, p, server) })
	return at, recordings
}

// record leaves errors to show as responses that are missing.
func record(client net.Conn, p protocol, to port) *bytes.Buffer {
	recording := new(bytes.Buffer)
	server, err := net.Dial("tcp", to.address())
	if err != nil {
		return recording
	}
	if p.tls {
		server = tls.Client(server, clientTLS(loopback, p.alpn()))
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	}()
	_, _ = io.Copy(client, io.TeeReader(server, recording))
	return recording
}

// bodyHashes gives the hash of each response's body in a recording.
func bodyHashes(t *testing.T, p protocol, recording *bytes.Buffer) (hashes []string) {
	if p.http2 {
		for _, body := range streamBodies(t, recording) {
			hashes = append(hashes, hashOf(bytes.NewReader(body)))
		}
		return hashes
	}
	for reader := bufio.NewReader(recording); recording.Len()+reader.Buffered() > 0; {
		response, err := http.ReadResponse(reader, nil)
		must(t, err)
		hashes = append(hashes, hashOf(response.Body))
		response.Body.Close()
	}
	return hashes
}

func streamBodies(t *testing.T, recording *bytes.Buffer) map[uint32][]byte {
	bodies := map[uint32][]byte{}
	for framer := http2.NewFramer(nil, recording); recording.Len() > 0; {
		frame, err := framer.ReadFrame()
		must(t, err)
		if data, ok := frame.(*http2.DataFrame); ok {
			bodies[data.StreamID] = append(bodies[data.StreamID], data.Data()...)
		}
	}
	return bodies
}
