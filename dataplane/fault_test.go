package dataplane_test

import (
	"strings"
	"testing"
	"time"

	"sluice.dev/sluice/dataplane"
)

func TestBadRequests(t *testing.T) {
	const post = "POST / HTTP/1.1|Host: a|"
	scripts := map[string]script{}
	for name, c := range map[string]struct {
		request string
		status  int
		reason  string
	}{
		"length and chunks":    {post + "Content-Length: 1|Transfer-Encoding: chunked||0||", 400, "framing"},
		"two lengths":          {post + "Content-Length: 1|Content-Length: 2||ab", 400, "Content-Length"},
		"a list of lengths":    {post + "Content-Length: 1, 1||a", 400, "Content-Length"},
		"a signed length":      {post + "Content-Length: +1||a", 400, "Content-Length"},
		"a huge length":        {post + "Content-Length: 18446744073709551617||a", 400, "Content-Length"},
		"an empty length":      {post + "Content-Length:||", 400, "Content-Length"},
		"chunked is not last":  {post + "Transfer-Encoding: chunked, gzip||", 400, "framing"},
		"chunked twice":        {post + "Transfer-Encoding: chunked|Transfer-Encoding: chunked||", 400, "framing"},
		"no coding":            {post + "Transfer-Encoding:||", 400, "framing"},
		"another coding":       {post + "Transfer-Encoding: gzip, chunked||", 501, "coding"},
		"chunks in HTTP/1.0":   {"POST / HTTP/1.0|Transfer-Encoding: chunked||0||", 400, "framing"},
		"a blank before colon": {post + "Transfer-Encoding : chunked||", 400, "field"},
		"a folded line":        {post + "A: b| c||", 400, "field"},
		"a lone CR":            {post + "A: b\rC: d||", 400, "field"},
		"a NUL":                {post + "A: 0123456789\x00||", 400, "field"},
		"no name":              {post + ": b||", 400, "field"},
		"no host":              {"GET / HTTP/1.1||", 400, "Host"},
		"two hosts":            {post + "Host: a||", 400, "Host"},
		"a path in the host":   {"GET / HTTP/1.1|Host: a/b||", 400, "Host"},
		"a space in the path":  {"GET /a b HTTP/1.1|Host: a||", 400, "start line"},
		"a fragment":           {"GET /a#b HTTP/1.1|Host: a||", 400, "target"},
		"a relative path":      {"GET a HTTP/1.1|Host: a||", 400, "target"},
		"userinfo":             {"GET http://u@a/ HTTP/1.1|Host: a||", 400, "target"},
		"a star":               {"GET * HTTP/1.1|Host: a||", 400, "target"},
		"CONNECT":              {"CONNECT a:443 HTTP/1.1|Host: a:443||", 501, "CONNECT"},
		"another version":      {"GET / HTTP/3.0|Host: a||", 505, "version"},
		"TLS":                  {"\x16\x03\x01", 400, "start line"},
		"too many options":     {post + "Connection: " + strings.Repeat("a,", 33) + "||", 431, "Connection"},
	} {
		scripts[name] = script{client.sends(c.request), answered(c.status, c.reason), client.seesEOF(), client.closes()}.then(oneMore...)
	}
	for name, body := range map[string]string{
		"a size that is not hex":   "0x1|a|",
		"a negative size":          "-1|",
		"a size that overflows":    "10000000000000001|a|",
		"a lone LF after a size":   "1\na|",
		"a lone LF after data":     "1|a\n0||",
		"a CR in an extension":     "1;a\rb|a|",
		"more data than its size":  "1|ab|",
		"a lone LF after trailers": "0|\n",
	} {
		scripts[name] = script{
			client.sends(post + "Transfer-Encoding: chunked||"), backend.gets(post + "<forwarded>Transfer-Encoding: chunked||"),
			client.sends(body), answered(400, "chunked"), client.seesEOF(), backend.isDropped(),
		}
	}
	scripts["not HTTP at all"] = script{client.sends("SOMETHING ELSE||"), client.seesEOF()}
	scripts["a body cut short"] = script{
		client.sends(post + "Content-Length: 2||a"), backend.gets(post + "<forwarded>Content-Length: 2||a"),
		client.halfCloses(), answered(400, "closed"), backend.seesEOF(),
	}
	runAll(t, scripts)
}

func TestBadResponses(t *testing.T) {
	scripts := map[string]script{
		"none":       plainRequest.then(backend.closes(), answered(502, "without a response")).then(oneMore...),
		"half a one": plainRequest.then(backend.sends("HTTP/1.1 200 OK|A"), backend.closes(), answered(502, "closed")).then(oneMore...),
	}
	for name, response := range map[string]string{
		"not HTTP":           "SSH-2.0||",
		"a short status":     "HTTP/1.1 20 OK||",
		"a long status":      "HTTP/1.1 2000 OK||",
		"length and chunks":  "HTTP/1.1 200 OK|Content-Length: 1|Transfer-Encoding: chunked||",
		"two lengths":        "HTTP/1.1 200 OK|Content-Length: 1|Content-Length: 2||",
		"an unknown coding":  "HTTP/1.1 200 OK|Transfer-Encoding: gzip||",
		"a folded line":      "HTTP/1.1 200 OK|A: b| c||",
		"an unasked upgrade": upgradeAccepted,
	} {
		scripts[name] = plainRequest.then(backend.sends(response), answered(502, "bad response"), backend.isDropped()).then(oneMore...)
	}
	runAll(t, scripts)
}

func TestACutResponseNeverLooksWhole(t *testing.T) {
	const chunkedHead = "HTTP/1.1 200 OK|Transfer-Encoding: chunked||"
	runAll(t, map[string]script{
		"counted": plainRequest.then(backend.sends("HTTP/1.1 200 OK|Content-Length: 2||a"), backend.closes(),
			client.gets("HTTP/1.1 200 OK|Content-Length: 2||a"), client.seesEOF()),
		"chunked":     plainRequest.then(backend.sends(chunkedHead+"1|a|"), backend.closes(), client.gets(chunkedHead+"1|a|"), client.seesEOF()),
		"a bad chunk": plainRequest.then(backend.sends(chunkedHead+"1|a|z|"), client.gets(chunkedHead+"1|a|"), client.seesEOF()),
		"a reset in place of the close": plainRequest.then(backend.sends("HTTP/1.1 200 OK||a"), client.gets(chunkedHead+"1|a|"),
			backend.resets(), client.seesEOF()),
		"to HTTP/1.0, for which a close is the end": {
			client.sends("GET / HTTP/1.0|Host: a||"), backend.gets("GET / HTTP/1.1|Host: a|<forwarded>|"),
			backend.sends(chunkedHead + "1|a|"), client.gets("HTTP/1.1 200 OK|Connection: close||a"), backend.closes(), client.seesReset(),
		},
	})
}

func TestStalePooledConnections(t *testing.T) {
	const body = " / HTTP/1.1|Host: a|<forwarded>Content-Length: 2||hi"
	crosses := func(method string) script {
		return oneMore.then(client.sends(method+" / HTTP/1.1|Host: a|Content-Length: 2||hi"), backend.gets(method+body), backend.closes())
	}
	runAll(t, map[string]script{
		"an idle one is watched": oneMore.then(backend.closes(), client.sends("POST / HTTP/1.1|Host: a|Content-Length: 2||hi"),
			backend.gets("POST"+body)).then(plainResponse...),
		"an idle one that speaks is dropped": oneMore.then(backend.sends("HTTP/1.1 408 Timeout||"), backend.isDropped()).then(oneMore...),
		"an idempotent request goes again":   crosses("PUT").then(backend.gets("PUT" + body)).then(plainResponse...).then(oneMore...),
		"but only once":                      crosses("PUT").then(backend.gets("PUT"+body), backend.closes(), answered(502, "")).then(oneMore...),
		"another does not":                   crosses("POST").then(answered(502, "")).then(oneMore...),
		"nor one that was being answered": oneMore.then(plainRequest...).
			then(backend.sends("HTTP/1.1 2"), backend.closes(), answered(502, "")).then(oneMore...),
	})
}

// The loop is held so that it learns of the request and of the close in one turn.
func TestAnUnsentRequestIsAlwaysSentAgain(t *testing.T) {
	oneMore.then(func(p *play) {
		p.gateway.Hold(func() {
			_, _ = p.peer(client).Write([]byte(expand("POST / HTTP/1.1|Host: a|Content-Length: 2||hi")))
			_, _ = p.peer(backend).Write([]byte(expand("HTTP/1.1 408 Timeout|Content-Length: 0||")))
			p.peer(backend).Close()
			p.peers[backend] = nil
		})
	}, backend.gets("POST / HTTP/1.1|Host: a|<forwarded>Content-Length: 2||hi")).then(plainResponse...).once(t)
}

func TestKeepAliveHintRetiresAConnectionFirst(t *testing.T) {
	plainRequest.then(backend.sends("HTTP/1.1 204 No Content|Keep-Alive: timeout=1||"), backend.seesEOF()).once(t)
}

func TestSizeLimits(t *testing.T) {
	head := func(start string, size int) string { // of exactly that size
		return start + "A: " + strings.Repeat("x", size-len(expand(start+"A: ||"))) + "||"
	}
	const request, response = "GET / HTTP/1.1|Host: a|", "HTTP/1.1 204 No Content|"
	fields := func(n int) string { return strings.Repeat("A: b|", n) }
	for name, s := range map[string]script{
		"the largest request":  {client.sends(head(request, 64<<10)), backend.gets(request + "A: xxx")},
		"a larger one":         {client.sends(head(request, 64<<10+1)), answered(431, "head size limit")},
		"one without an end":   {client.sends("GET /" + strings.Repeat("x", 1<<20)), answered(431, "head size limit")},
		"the most fields":      forwards(request+fields(999)+"|", request+fields(999)+"<forwarded>|"),
		"more":                 {client.sends(request + fields(1000) + "|"), answered(431, "field count limit")},
		"the largest response": relays(head(response, 64<<10), head(response, 64<<10)),
		"a larger response":    plainRequest.then(backend.sends(head(response, 64<<10+1)), answered(502, "head size limit")),
		"too many in response": plainRequest.then(backend.sends(response+fields(1001)+"|"), answered(502, "field count limit")),
		"huge trailers":        {client.sends(request + "Transfer-Encoding: chunked||0|" + head("", 65<<10)), answered(431, "head size limit")},
		"a huge extension":     {client.sends(request + "Transfer-Encoding: chunked||1;" + strings.Repeat("x", 5000)), answered(400, "chunked")},
	} {
		t.Run(name, func(t *testing.T) { s.once(t) })
	}
}

func TestTimeLimits(t *testing.T) {
	const short = 250 * time.Millisecond
	head := func(o *dataplane.Options) { o.Limits.HeadTimeout = short }
	silence := func(o *dataplane.Options) { o.Limits.SilenceTimeout = short }
	for name, c := range map[string]struct {
		limit  option
		script script
	}{
		"no head":            {head, script{client.seesEOF()}},
		"half a head":        {head, script{client.sends("GET / HT"), answered(408, "head timeout"), client.seesEOF()}},
		"half a second head": {head, oneMore.then(client.sends("GET / HT"), answered(408, "head timeout"))},
		"a silent backend":   {silence, plainRequest.then(answered(504, "silence timeout"), backend.isDropped())},
		"a silent client":    {silence, script{client.sends("PUT / HTTP/1.1|Host: a|Content-Length: 1||"), answered(408, "silence timeout")}},
		"a silent body": {silence, plainRequest.then(backend.sends("HTTP/1.1 200 OK|Content-Length: 2||a"),
			client.gets("HTTP/1.1 200 OK|Content-Length: 2||a"), client.seesEOF())},
		"an idle client":  {func(o *dataplane.Options) { o.Limits.IdleTimeout = short }, oneMore.then(client.seesEOF())},
		"a silent tunnel": {func(o *dataplane.Options) { o.Limits.TunnelTimeout = short }, openTunnel.then(client.isDropped(), backend.isDropped())},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.script.once(t, c.limit)
		})
	}
}
