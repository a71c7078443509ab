package upstream

import (
	"bytes"
	"io"
	"net"
	"time"

	"golang.org/x/net/http2"

	"sluice.dev/sluice/bpf"
)

// A question is asked on the fast path, and reports whether the server read it.
type question func(conn net.Conn, pair *bpf.Pair) bool

func send(conn net.Conn, pair *bpf.Pair, text []byte) bool {
	if !pair.Reserve(len(text)) {
		return false
	}
	_, err := conn.Write(text)
	return err == nil
}

func askHTTP1(conn net.Conn, pair *bpf.Pair) bool {
	request := "OPTIONS * HTTP/1.1\r\nHost: " + conn.RemoteAddr().String() +
		"\r\nUser-Agent: sluice-fast-path-probe\r\nConnection: close\r\n\r\n"
	if !send(conn, pair, []byte(request)) {
		return false
	}
	// A server that never saw the request may still say 408 when it tires of waiting.
	var status [len("HTTP/1.1 200")]byte
	if _, err := io.ReadFull(conn, status[:]); err != nil || string(status[:5]) != "HTTP/" || string(status[9:]) == "408" {
		return false
	}
	// Let it finish, or it logs a broken pipe.
	_ = conn.SetDeadline(time.Now().Add(pairingTime))
	_, _ = io.CopyN(io.Discard, conn, 64<<10)
	return true
}

// askHTTP2 waits for the acknowledgement of our settings, as a server may send its
// own without reading anything.
func askHTTP2(conn net.Conn, pair *bpf.Pair) bool {
	greeting := bytes.NewBufferString(http2.ClientPreface)
	framer := http2.NewFramer(greeting, io.LimitReader(conn, 64<<10))
	framer.SetMaxReadFrameSize(16 << 10)
	if framer.WriteSettings() != nil || !send(conn, pair, greeting.Bytes()) {
		return false
	}
	for {
		frame, err := framer.ReadFrame()
		if err != nil {
			return false
		}
		if settings, ok := frame.(*http2.SettingsFrame); ok && settings.IsAck() {
			return true
		}
	}
}
