package interop

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// bodySizes has none, one byte, one past HTTP/2's first window, and more than any buffer.
var bodySizes = []int{0, 1, 64 * kib, 5*mib + 3}

func TestCurl(t *testing.T) {
	site := serveSite(t)
	pairings(t, allProtocols, allProtocols, func(t *testing.T, client, backend protocol) {
		t.Parallel()
		for _, size := range bodySizes {
			hash := payloadHash(size)
			download := site.url(client, backend, fmt.Sprintf("/download?size=%d", size))
			upload := site.url(client, backend, "/upload?sha256="+hash)
			about := func(what string) string { return fmt.Sprintf("hash of %s of %d bytes", what, size) }

			equal(t, about("a download"), hashOf(curl(t, client, nil, download)), hash)
			equal(t, about("a streamed download"), hashOf(curl(t, client, nil, download+"&streamed")), hash)
			equal(t, about("an upload"), curl(t, client, nil, "-T", payloadFile(t, size), upload).String(), hash)
			equal(t, about("a streamed upload"), curl(t, client, payload(size), "-T", "-", upload).String(), hash)
		}
	})
}

// curl makes a request that must get 200 by the given protocol, and gives the response's body.
func curl(t *testing.T, client protocol, stdin io.Reader, arguments ...string) *bytes.Buffer {
	t.Helper()
	folder := t.TempDir()
	roots, body := filepath.Join(folder, "roots"), filepath.Join(folder, "body")
	must(t, os.WriteFile(roots, []byte(authority.PEM()), 0o600))
	flag := map[protocol]string{http1: "--http1.1", https1: "--http1.1", h2c: "--http2-prior-knowledge", h2: "--http2"}[client]
	cmd := tool(t, "curl", "curl", append(arguments, flag, "--silent", "--show-error",
		"--cacert", roots, "--output", body, "--write-out", "HTTP/%{http_version} %{http_code}")...)
	cmd.Stdin = stdin

	want := map[bool]string{false: "HTTP/1.1 200", true: "HTTP/2 200"}[client.http2]
	equal(t, "curl "+strings.Join(arguments, " "), output(t, cmd), want)
	data, err := os.ReadFile(body)
	must(t, err)
	return bytes.NewBuffer(data)
}
