//go:build e2e

package overload

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"sluice.dev/sluice/deploy/stress/rig"
)

const udpAddress = "127.0.0.1:8053"

// addAwkwardBackends routes the hosts deaf, sink and source, as described below, and UDP
// to an echo. The host mirrored leads to sink, with a mirror to deaf.
func (s *scene) addAwkwardBackends() {
	s.serve("deaf", "127.0.2.1", func(net.Conn) {}) // reads nothing
	s.serve("sink", "127.0.2.2", func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	s.serve("source", "127.0.2.3", answerEndlessly)
	s.route("mirrored", "sink", "{type: RequestMirror, requestMirror: {backendRef: {name: deaf, port: 80}}}")
	s.echoDatagrams("127.0.2.4")
}

func (s *scene) route(host, service, filters string) {
	s.Write("route-"+host+".yaml", fmt.Sprintf(`apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: %[1]s}
spec:
  parentRefs: [{name: stress}]
  hostnames: [%[1]s.stress.test]
  rules: [{backendRefs: [{name: %[2]s, port: 80}], filters: [%[3]s]}]
`, host, service, filters))
}

func (s *scene) serve(name, address string, handle func(net.Conn)) {
	s.SetEndpoints(name, address)
	s.route(name, name, "")
	listener, err := net.Listen("tcp", net.JoinHostPort(address, rig.BackendHTTPPort))
	rig.Must(s.t, err)
	s.t.Cleanup(func() { listener.Close() })
	go func() {
		var open []net.Conn // or the collector would close them
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.(*net.TCPConn).SetWriteBuffer(64 << 10) // spares the machine's memory
			open = append(open, conn)
			go handle(conn)
		}
		for _, conn := range open {
			conn.Close()
		}
	}()
}

var filler = []byte(strings.Repeat("x", 1<<20))

// answerEndlessly sends a gigabyte. For /last it sends a megabyte, which fits a socket's
// buffer, and for /head a head that is too large.
func answerEndlessly(conn net.Conn) {
	defer conn.Close()
	request, err := http.ReadRequest(bufio.NewReader(conn))
	if err != nil {
		return
	}
	megabytes := 1 << 10
	if request.URL.Path == "/last" {
		megabytes = 1
	}
	_, err = fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %d\r\n", megabytes<<20)
	if request.URL.Path != "/head" {
		_, err = io.WriteString(conn, "\r\n")
	}
	for i := 0; i < megabytes && err == nil; i++ {
		_, err = conn.Write(filler)
	}
}

func (s *scene) echoDatagrams(address string) {
	s.Write("udp.yaml", `{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: udp},
  spec: {gatewayClassName: sluice, listeners: [{name: udp, protocol: UDP, port: 8053}]}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: UDPRoute, metadata: {name: udp},
  spec: {parentRefs: [{name: udp}], rules: [{backendRefs: [{name: udp, port: 53}]}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: udp}, spec: {ports: [{port: 53, protocol: UDP}]}}
---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: udp, labels: {kubernetes.io/service-name: udp}},
  addressType: IPv4, ports: [{port: 7053, protocol: UDP}], endpoints: [{addresses: [`+address+`]}]}
`)
	conn, err := net.ListenPacket("udp", address+":7053")
	rig.Must(s.t, err)
	s.t.Cleanup(func() { conn.Close() })
	go func() {
		for buffer := make([]byte, 64); ; {
			_, from, err := conn.ReadFrom(buffer)
			if err != nil {
				return
			}
			_, _ = conn.WriteTo([]byte(from.String()), from) // which names the flow
		}
	}()
}
