package load

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/websocket"

	"sluice.dev/sluice/perf/workload"
)

// echoed sends messages, by WebSocket or as datagrams, and expects each one back.
type echoed struct {
	stream io.ReadWriter
	open   call
	buffer []byte
}

func openEcho(conn net.Conn, w workload.Workload) (*echoed, error) {
	e := &echoed{stream: conn, buffer: make([]byte, w.ResponseSize+1)} // so that a longer answer shows
	if w.Protocol == workload.UDP {
		return e, nil
	}
	config, err := websocket.NewConfig("ws://"+workload.Host+w.Requests[0].URI, "http://"+workload.Host)
	if err == nil {
		e.stream, err = websocket.NewClient(config, conn)
	}
	return e, err
}

func (e *echoed) send(c call) error {
	e.open = c
	_, err := e.stream.Write(c.payload)
	return err
}

func (e *echoed) receive() (call, error) {
	n, err := io.ReadAtLeast(e.stream, e.buffer, len(e.buffer)-1)
	if err != nil {
		return call{}, fmt.Errorf("waiting for an echo: %w", err)
	}
	answered := e.open
	if e.open = (call{}); answered.exchange == nil {
		return call{}, errors.New("a message came back twice")
	}
	rest := answered.want
	_, err = rest.Write(e.buffer[:n])
	return answered, err
}

// CheckEcho has one message echoed over a new connection, and closes it.
func CheckEcho(conn net.Conn, w workload.Workload) error {
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(patience)) // fails only on a closed connection, as the write then does
	e, err := openEcho(conn, w)
	if err != nil {
		return err
	}
	if err := e.send(call{exchange: &prepare(w)[0]}); err != nil {
		return err
	}
	_, err = e.receive()
	return err
}

const echoFlag = "--be-the-echo"

// EchoArgs has this program serve as the backend for WebSocket and UDP, which nginx cannot.
func EchoArgs(address string) []string { return []string{echoFlag, address} }

// serveEcho opens its TCP port last, so that UDP is ready when that is.
func serveEcho(address string) error {
	packets, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	failed := make(chan error)
	go func() { failed <- echoPackets(packets.(*net.UDPConn)) }()
	go func() { failed <- http.ListenAndServe(address, websocket.Handler(echoMessages)) }()
	return <-failed
}

func echoMessages(conn *websocket.Conn) { _, _ = io.Copy(conn, conn) }

func echoPackets(conn *net.UDPConn) error {
	for buffer := make([]byte, 2048); ; {
		n, from, err := conn.ReadFromUDPAddrPort(buffer)
		if err != nil {
			return err
		}
		if _, err := conn.WriteToUDPAddrPort(buffer[:n], from); err != nil {
			return err
		}
	}
}
