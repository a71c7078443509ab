package dataplane_test

import (
	"fmt"
	"net/http"
	"testing"
)

// forwards is a script in which the backend gets one request and answers plainly.
func forwards(sent, received string) script {
	return script{client.sends(sent), backend.gets(received)}.then(plainResponse...).then(oneMore...)
}

// relays is a script in which the client gets one response to a plain request.
func relays(sent, received string) script {
	return plainRequest.then(backend.sends(sent), client.gets(received)).then(oneMore...)
}

func TestRequestFramingForEachMethod(t *testing.T) {
	scripts := map[string]script{}
	for _, method := range []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "PROPFIND", "get"} {
		line := method + " /p?q HTTP/1.1|Host: a|"
		response := plainResponse.then(oneMore...)
		if method == "HEAD" {
			response = script{backend.sends("HTTP/1.1 200 OK|Content-Length: 2||"), client.gets("HTTP/1.1 200 OK|Content-Length: 2||")}.then(oneMore...)
		}
		scripts[method+" without a body"] = script{client.sends(line + "|"), backend.gets(line + "<forwarded>|")}.then(response...)
		scripts[method+" empty"] = script{
			client.sends(line + "Content-Length: 0||"), backend.gets(line + "<forwarded>Content-Length: 0||"),
		}.then(response...)
		scripts[method+" counted"] = script{
			client.sends(line + "Content-Length: 5||hello"), backend.gets(line + "<forwarded>Content-Length: 5||hello"),
		}.then(response...)
		scripts[method+" chunked"] = script{
			client.sends(line + "Transfer-Encoding: chunked||2|he|3|llo|0||"),
			backend.gets(line + "<forwarded>Transfer-Encoding: chunked||"), backend.getsChunked("hello"), backend.gets("|"),
		}.then(response...)
	}
	runAll(t, scripts)
}

func TestResponseFramingForEachStatus(t *testing.T) {
	listener := listenOn(t, "127.0.0.1:0")
	g := startGateway(t, everythingTo(addressOf(listener)))
	for status := 200; status < 600; status++ {
		line := fmt.Sprintf("HTTP/1.1 %d Any|", status)
		scripts := []script{
			relays(line+"Content-Length: 5||hello", line+"Content-Length: 5||hello"),
			relays(line+"Content-Length: 0||", line+"Content-Length: 0||"),
			plainRequest.then(backend.sends(line+"Transfer-Encoding: chunked||5|hello|0||"),
				client.gets(line+"Transfer-Encoding: chunked||"), client.getsChunked("hello"), client.gets("|")).then(oneMore...),
			plainRequest.then(backend.sends(line+"|hello"), backend.closes(),
				client.gets(line+"Transfer-Encoding: chunked||"), client.getsChunked("hello"), client.gets("|")).then(oneMore...),
		}
		switch status {
		case http.StatusNoContent:
			scripts = []script{
				relays(line+"|", line+"|"),
				relays(line+"Content-Length: 0||", line+"|"),
				plainRequest.then(backend.sends(line+"Content-Length: 5||hello"), client.gets(line+"|"), backend.isDropped()).then(oneMore...),
			}
		case http.StatusNotModified:
			scripts = []script{
				relays(line+"|", line+"|"),
				relays(line+"Content-Length: 5||", line+"Content-Length: 5||"),
				relays(line+"Transfer-Encoding: chunked||", line+"|"),
			}
		}
		for _, s := range scripts {
			if status%100 == 0 || status == http.StatusNoContent || status == http.StatusNotModified {
				s.runOn(t, g, listener)
			} else {
				s.play(t, g, listener, 1+status%40)
			}
		}
	}
}

func TestResponsesToHEAD(t *testing.T) {
	head := script{client.sends("HEAD / HTTP/1.1|Host: a||"), backend.gets("HEAD / HTTP/1.1|Host: a|<forwarded>|")}
	runAll(t, map[string]script{
		"chunked":   head.then(backend.sends("HTTP/1.1 200 OK|Transfer-Encoding: chunked||"), client.gets("HTTP/1.1 200 OK||")).then(oneMore...),
		"no length": head.then(backend.sends("HTTP/1.1 404 Not Found||"), client.gets("HTTP/1.1 404 Not Found||")).then(oneMore...),
		"a body that should not be there": head.then(backend.sends("HTTP/1.1 200 OK|Content-Length: 2||ok"),
			client.gets("HTTP/1.1 200 OK|Content-Length: 2||"), backend.isDropped()).then(oneMore...),
	})
}

func TestRequestHeads(t *testing.T) {
	runAll(t, map[string]script{
		"fields keep their case and order": forwards(
			"GET / HTTP/1.1|x-b: 1|Host: a|X_A:\t two words |x-b: 2|Empty:|Obs: \xe9\t!||",
			"GET / HTTP/1.1|Host: a|x-b: 1|X_A: two words|x-b: 2|Empty: |Obs: \xe9\t!|<forwarded>|"),
		"hop-by-hop fields go": forwards(
			"GET / HTTP/1.1|Host: a|X-Hop: 1|Connection: keep-alive, x-hop|Keep-Alive: 5|Proxy-Connection: x|Proxy-Authorization: x|TE: gzip||",
			"GET / HTTP/1.1|Host: a|<forwarded>|"),
		"Connection cannot name framing or our own fields": forwards(
			"POST / HTTP/1.1|Host: a|Connection: Content-Length, Host, X-Forwarded-For|Content-Length: 1||x",
			"POST / HTTP/1.1|Host: a|<forwarded>Content-Length: 1||x"),
		"TE trailers stays": forwards(
			"GET / HTTP/1.1|Host: a|TE: gzip, Trailers||",
			"GET / HTTP/1.1|Host: a|<forwarded>Connection: TE|TE: trailers||"),
		"claims of identity go": forwards(
			"GET / HTTP/1.1|Host: a|Forwarded: x|x-forwarded-for: x|X_Forwarded_Port: x|X-Real_Ip: x|Proxy: x|X-Forwarded: y||",
			"GET / HTTP/1.1|Host: a|X-Forwarded: y|<forwarded>|"),
		"another upgrade is dropped": forwards(
			"GET / HTTP/1.1|Host: a|Connection: Upgrade, HTTP2-Settings|Upgrade: h2c|HTTP2-Settings: AA||",
			"GET / HTTP/1.1|Host: a|<forwarded>|"),
		"dot segments alone are resolved": forwards(
			"GET /a//%7e/./x/%2e%2E/b%2Fc?/../%zz HTTP/1.1|Host: a||",
			"GET /a//%7e/b%2Fc?/../%zz HTTP/1.1|Host: a|<forwarded>|"),
		"an empty query stays":          forwards("GET /a? HTTP/1.1|Host: a||", "GET /a? HTTP/1.1|Host: a|<forwarded>|"),
		"the absolute form sets a host": forwards("GET http://a?q HTTP/1.1|Host: b||", "GET /?q HTTP/1.1|Host: a|<forwarded>|"),
		"blank lines first, lone LFs":   forwards("|\nGET / HTTP/1.1\nHost: a\n\n", "GET / HTTP/1.1|Host: a|<forwarded>|"),
		"equal lengths are one": forwards(
			"PUT / HTTP/1.1|Host: a|Content-Length: 1|Content-Length: 01||x", "PUT / HTTP/1.1|Host: a|<forwarded>Content-Length: 1||x"),
		"OPTIONS * is ours": script{client.sends("OPTIONS * HTTP/1.1|Host: a||"), answered(200, "")}.then(oneMore...),
	})
}

func TestResponseHeads(t *testing.T) {
	runAll(t, map[string]script{
		"hop-by-hop fields go": relays(
			"HTTP/1.1 200 Fine|Connection: X-Hop|X-Hop: 1|Keep-Alive: timeout=60|Set-Cookie: a|Set-Cookie: b|Content-Length: 0||",
			"HTTP/1.1 200 Fine|Set-Cookie: a|Set-Cookie: b|Content-Length: 0||"),
		"426 keeps its offer": relays("HTTP/1.1 426 Upgrade Required|Connection: upgrade|Upgrade: websocket|Content-Length: 0||",
			"HTTP/1.1 426 Upgrade Required|Connection: Upgrade|Upgrade: websocket|Content-Length: 0||"),
		"no reason":               relays("HTTP/1.1 200|Content-Length: 0||", "HTTP/1.1 200 OK|Content-Length: 0||"),
		"blanks before the colon": relays("HTTP/1.1 200 OK|A : b|Content-Length: 0||", "HTTP/1.1 200 OK|A: b|Content-Length: 0||"),
		"interim responses": relays(
			"HTTP/1.1 103 Early Hints|Link: </a>||HTTP/1.1 102 Processing||HTTP/1.1 204 No Content||",
			"HTTP/1.1 103 Early Hints|Link: </a>||HTTP/1.1 102 Processing||HTTP/1.1 204 No Content||"),
		"the backend's close is not the client's": plainRequest.then(backend.sends("HTTP/1.1 204 No Content|Connection: close||"),
			client.gets("HTTP/1.1 204 No Content||"), backend.isDropped()).then(oneMore...),
		"an HTTP/1.0 backend": plainRequest.then(backend.sends("HTTP/1.0 200 OK|Content-Length: 1||x"),
			client.gets("HTTP/1.1 200 OK|Content-Length: 1||x"), backend.isDropped()).then(oneMore...),
	})
}

func TestBodies(t *testing.T) {
	const post, posted = "POST / HTTP/1.1|Host: a|", "POST / HTTP/1.1|Host: a|<forwarded>"
	expects := script{
		client.sends(post + "Expect: 100-continue|Content-Length: 2||"),
		backend.gets(post + "Expect: 100-continue|<forwarded>Content-Length: 2||"),
	}
	runAll(t, map[string]script{
		"trailers pass, and extensions do not": script{
			client.sends(post + "Transfer-Encoding: Chunked||0A ;x=\"y\"|0123456789|0|Sum: 1|Host: b|X-Real-IP: x||"),
			backend.gets(posted + "Transfer-Encoding: chunked||"), backend.getsChunked("0123456789"), backend.gets("Sum: 1||"),
			backend.sends("HTTP/1.1 200 OK|Trailer: Sum|Transfer-Encoding: chunked||1|x|0|Sum: 2||"),
			client.gets("HTTP/1.1 200 OK|Trailer: Sum|Transfer-Encoding: chunked||"), client.getsChunked("x"), client.gets("Sum: 2||"),
		}.then(oneMore...),
		"both ways at once": script{
			client.sends(post + "Content-Length: 4||ab"), backend.gets(posted + "Content-Length: 4||ab"),
			backend.sends("HTTP/1.1 200 OK|Content-Length: 4||AB"), client.gets("HTTP/1.1 200 OK|Content-Length: 4||AB"),
			client.sends("cd"), backend.gets("cd"), backend.sends("CD"), client.gets("CD"),
		}.then(oneMore...),
		"an early response does not end the request": script{client.sends(post + "Content-Length: 4||ab"), backend.gets(posted + "Content-Length: 4||ab")}.
			then(plainResponse...).then(client.sends("cd"), backend.gets("cd"), backend.isDropped()).then(oneMore...),
		"an early response and a close": script{client.sends(post + "Content-Length: 4||ab"), backend.gets(posted + "Content-Length: 4||ab")}.
			then(plainResponse...).then(backend.resets(), client.sends("cd")).then(oneMore...),
		"the backend says continue": expects.then(backend.sends("HTTP/1.1 100 Continue||"), client.gets("HTTP/1.1 100 Continue||"),
			client.sends("hi"), backend.gets("hi")).then(plainResponse...).then(oneMore...),
		"the backend does not": expects.then(backend.sends("HTTP/1.1 401 No|Content-Length: 0||"),
			client.gets("HTTP/1.1 401 No|Connection: close|Content-Length: 0||"), client.seesEOF(), client.closes(), backend.isDropped()),
	})
}

func TestClientConnections(t *testing.T) {
	const received = "GET / HTTP/1.1|Host: a|<forwarded>|"
	runAll(t, map[string]script{
		"pipelining": script{client.sends("GET / HTTP/1.1|Host: a||PUT / HTTP/1.1|Host: a|Content-Length: 1||xGET / HTTP/1.1|Host: a||")}.
			then(backend.gets(received)).then(plainResponse...).
			then(backend.gets("PUT / HTTP/1.1|Host: a|<forwarded>Content-Length: 1||x")).then(plainResponse...).
			then(backend.gets(received)).then(plainResponse...).then(oneMore...),
		"a half-close still gets its response": plainRequest.then(client.halfCloses()).then(plainResponse...).then(client.seesEOF()),
		"a reset frees the backend":            plainRequest.then(client.resets(), backend.isDropped()),
		"close": script{
			client.sends("GET / HTTP/1.1|Host: a|Connection: close||"), backend.gets(received),
			backend.sends("HTTP/1.1 204 No Content||"), client.gets("HTTP/1.1 204 No Content|Connection: close||"), client.seesEOF(), client.closes(),
		}.then(oneMore...),
		"HTTP/1.0 gets no chunks or interim responses": {
			client.sends("GET / HTTP/1.0|Host: a|Connection: keep-alive||"), backend.gets(received),
			backend.sends("HTTP/1.1 103 Early Hints||HTTP/1.1 200 OK|Transfer-Encoding: chunked||2|ok|0||"),
			client.gets("HTTP/1.1 200 OK|Connection: close||ok"), client.seesEOF(),
		},
		"HTTP/1.0 keep-alive": script{
			client.sends("GET / HTTP/1.0|Host: a|Connection: Keep-Alive||"), backend.gets(received),
			backend.sends("HTTP/1.1 204 No Content||"), client.gets("HTTP/1.1 204 No Content|Connection: keep-alive||"),
		}.then(oneMore...),
		"HTTP/1.0 without a host": {client.sends("GET / HTTP/1.0||"), backend.gets("GET / HTTP/1.1|Host: 127.0.0.1:")},
	})
}

const (
	upgradeOffer    = "GET /ws HTTP/1.1|Host: a|Connection: keep-alive, Upgrade|Upgrade: WebSocket|Sec-WebSocket-Key: k||"
	upgradeOffered  = "GET /ws HTTP/1.1|Host: a|Sec-WebSocket-Key: k|<forwarded>Connection: Upgrade|Upgrade: websocket||"
	upgradeAccepted = "HTTP/1.1 101 Switching Protocols|Sec-WebSocket-Accept: v|Connection: Upgrade|Upgrade: websocket||"
)

var openTunnel = script{
	client.sends(upgradeOffer + "early"), backend.gets(upgradeOffered),
	backend.sends(upgradeAccepted + "hello"), client.gets(upgradeAccepted + "hello"), backend.gets("early"),
}

func TestWebSocket(t *testing.T) {
	runAll(t, map[string]script{
		"the client closes first": openTunnel.then(client.sends("\x00|1"), client.halfCloses(), backend.gets("\x00|1"), backend.seesEOF(),
			backend.sends("bye"), backend.closes(), client.gets("bye"), client.seesEOF()),
		"the backend closes first": openTunnel.then(backend.halfCloses(), client.seesEOF(),
			client.sends("bye"), client.closes(), backend.gets("bye"), backend.seesEOF()),
		"the backend resets": openTunnel.then(backend.sends("last"), backend.resets(), client.gets("last"), client.isDropped()),
		"the client resets":  openTunnel.then(client.sends("last"), client.resets(), backend.gets("last"), backend.isDropped()),
		// What follows a refused offer is a request like any other, and is routed.
		"a refused offer opens nothing": script{client.sends(upgradeOffer + "GET / HTTP/1.1|Host: a|X-Real-IP: x||"), backend.gets(upgradeOffered)}.
			then(plainResponse...).then(backend.gets("GET / HTTP/1.1|Host: a|<forwarded>|")).then(plainResponse...),
	})
}
