package interop

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

const (
	h2loadRequests    = 64
	h2loadConnections = 4
	h2loadBody        = 200*kib + 1
)

// TestH2load works around h2load's discarding of bodies. The backend hashes each
// upload, and refuses a wrong one. Downloads run twice: straight at Sluice, where
// h2load counts their bytes, and through a tap, whose recording is hashed.
func TestH2load(t *testing.T) {
	site := serveSite(t)
	hash := payloadHash(h2loadBody)
	download := fmt.Sprintf("/download?size=%d", h2loadBody)
	pairings(t, allProtocols, allProtocols, func(t *testing.T, client, backend protocol) {
		t.Parallel()
		h2load(t, client, "--data", payloadFile(t, h2loadBody), site.url(client, backend, "/upload?sha256="+hash))

		report := h2load(t, client, site.url(client, backend, download))
		equal(t, "bytes downloaded", number(t, report, `\((\d+)\) data`), h2loadRequests*h2loadBody)

		tapped, recordings := tap(t, client, site.port(client))
		h2load(t, client, client.url(tapped)+"/"+backend.name+download)
		var hashes []string
		for range h2loadConnections {
			hashes = append(hashes, bodyHashes(t, client, receive(t, "a recording", recordings))...)
		}
		equal(t, "responses recorded", len(hashes), h2loadRequests)
		for _, got := range hashes {
			equal(t, "hash of a download", got, hash)
		}
	})
}

// h2load makes requests that must all get 2xx by the given protocol, and gives its report.
func h2load(t *testing.T, client protocol, arguments ...string) string {
	t.Helper()
	arguments = append(arguments, "--requests", strconv.Itoa(h2loadRequests), "--clients", strconv.Itoa(h2loadConnections))
	if client.http2 {
		// Windows of 64 KiB, in place of 1 GiB, make the streams compete.
		arguments = append(arguments, "--max-concurrent-streams=8", "--window-bits=16", "--connection-window-bits=16")
	} else {
		arguments = append(arguments, "--h1")
	}
	report := output(t, tool(t, "h2load", "nghttp2-client", arguments...))
	equal(t, "requests that succeeded", number(t, report, `(\d+) succeeded`), h2loadRequests)
	equal(t, "2xx responses", number(t, report, `(\d+) 2xx`), h2loadRequests)
	equal(t, "spoke "+client.alpn(), strings.Contains(report, "Application protocol: "+client.alpn()), true)
	if t.Failed() {
		t.Fatalf("h2load %v:\n%s", arguments, report)
	}
	return report
}
