package accesslog

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode"

	"golang.org/x/sys/unix"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var typical = Entry{
	Began: time.Date(2026, 3, 1, 12, 0, 0, 7e6, time.UTC), Client: "192.0.2.7", Protocol: "HTTP/2", Scheme: "https",
	Request: Request{Method: "GET", Host: "shop.example.com", Path: "/cart", Query: "?token=1", UserAgent: "curl/8.5.0"},
	Gateway: "infra/edge", Listener: "https", RouteKind: "HTTPRoute", Route: "shop/app", Backend: "shop/web:80",
	Endpoint: netip.MustParseAddrPort("10.0.1.5:8080"), Attempts: 1, Status: 200, GRPCStatus: Absent, ResponseBytes: 512,
	Connect: Absent, FirstByte: 1020 * time.Microsecond, Total: 2 * time.Second,
}

func TestALine(t *testing.T) {
	const want = `{"time":"2026-03-01T12:00:00.007Z","client":"192.0.2.7","protocol":"HTTP/2","scheme":"https","method":"GET",` +
		`"host":"shop.example.com","path":"/cart","user_agent":"curl/8.5.0","gateway":"infra/edge","listener":"https",` +
		`"route_kind":"HTTPRoute","route":"shop/app","rule_index":0,"backend":"shop/web:80","endpoint":"10.0.1.5:8080","attempts":1,` +
		`"status":200,"request_bytes":0,"response_bytes":512,"first_byte_ms":1.020,"total_ms":2000.000}` + "\n"
	var c encoder
	if c.entry(&typical); string(c.out) != want {
		t.Errorf("got  %swant %s", c.out, want)
	}
}

func FuzzTextStaysText(f *testing.F) {
	for _, seed := range []string{"/a", "\"}\n{\\", "\x00\x1b[2J\x7f\u0085\u2028\u202e", "\xff\xc3é😀\U000e0001", strings.Repeat("x", 5000), strings.Repeat("\x01", 900)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		c := encoder{query: true}
		c.entry(&Entry{
			Client: s, Protocol: s, Scheme: s, Request: Request{s, s, s, s, s, s}, Gateway: s, Listener: s, RouteKind: s, Route: s, Rule: s, Backend: s, Reason: s,
			Endpoint: netip.MustParseAddrPort("[1111:2222:3333:4444:5555:6666:7777:8888]:65535"), Status: 999, RuleIndex: 99, Attempts: 999, GRPCStatus: 16,
			RequestBytes: math.MaxInt64, ResponseBytes: math.MaxInt64, Connect: math.MaxInt64, FirstByte: math.MaxInt64, Total: math.MaxInt64,
		})
		var got struct{ Path string }
		if err := json.Unmarshal(c.out, &got); err != nil || len(c.out) > atomicWrite {
			t.Fatalf("%v, in %d bytes: %s", err, len(c.out), c.out)
		}
		if bytes.ContainsFunc(c.out[:len(c.out)-1], func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Errorf("not printable: %q", c.out)
		}
		want := string([]rune(s))
		if start, cut := strings.CutSuffix(got.Path, cutMark); got.Path != want && (!cut || !strings.HasPrefix(want, start)) {
			t.Errorf("%q became %q", s, got.Path)
		}
	})
}

func TestARenamedFileIsReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	log := must(Open(path, Options{}))
	if err := os.Rename(path, path+".1"); err != nil {
		t.Fatal(err)
	}
	must(log.Write([]byte("after\n")))
	if log.Close(); string(must(os.ReadFile(path))) != "after\n" {
		t.Error("the new file lacks the line")
	}
}

func TestEveryLineIsWrittenWholeOrCounted(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fifo")
	if err := unix.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	reader := must(os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0))
	defer reader.Close()
	log, line := must(Open(path, Options{})), []byte(strings.Repeat("x", 999)+"\n")
	const sent = 3 * maxBacklog / 1000
	for range sent {
		must(log.Write(line))
	}
	go log.Close()
	text := must(io.ReadAll(reader))
	if n := len(text) / len(line); log.Dropped() == 0 || n+int(log.Dropped()) != sent || !bytes.Equal(text, bytes.Repeat(line, n)) {
		t.Errorf("of %d lines, %d bytes were written and %d lines dropped", sent, len(text), log.Dropped())
	}
}

// A limit on the size of files stands in for a full disk.
func TestALineThatAFullDiskToreIsFinishedLater(t *testing.T) {
	f := must(openFile(filepath.Join(t.TempDir(), "log")))
	defer f.Close()
	var limit unix.Rlimit
	must(0, unix.Getrlimit(unix.RLIMIT_FSIZE, &limit))
	must(0, unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 6, Max: limit.Max}))
	lost, err := f.writeLines([]byte("one\ntwo\nthree\n"))
	must(0, unix.Setrlimit(unix.RLIMIT_FSIZE, &limit))
	must(f.writeLines([]byte("four\n")))
	if got := string(must(os.ReadFile(f.path))); err == nil || string(lost) != "three\n" || got != "one\ntwo\nfour\n" {
		t.Errorf("wrote %q and lost %q, with %v", got, lost, err)
	}
}

func BenchmarkEncode(b *testing.B) {
	var c encoder
	b.ReportAllocs()
	for b.Loop() {
		c.out = c.out[:0]
		c.entry(&typical)
	}
}
