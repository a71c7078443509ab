package main

import (
	"cmp"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

var (
	// attempt is a curl line in the forms that the guide uses, with the line after it.
	attempt = regexp.MustCompile(`curl (?:-[si] )?(?:-X (\w+) )?(?:-H '(.+?): (.+?)' )?'?(http://[^ '\n]+)'?(?: \|.*)?\n +# +expect (.*)`)
	claim   = regexp.MustCompile(`(?:about (\d+) )?"(.+?)"`)
)

// The lines are followed in Go, as curl may not be installed.
func TestDemoDoesWhatItSays(t *testing.T) {
	p := start(t, "demo", "--port=0")
	p.await("Ctrl-C")
	attempts := attempt.FindAllStringSubmatch(p.output(), -1)
	if lines := strings.Count(p.output(), "curl "); lines == 0 || len(attempts) != lines {
		t.Fatalf("understood %d of the %d curl lines in:\n%s", len(attempts), lines, p.output())
	}
	for _, a := range attempts {
		header := http.Header{}
		if a[2] != "" {
			header.Set(a[2], a[3])
		}
		followLine(t, cmp.Or(a[1], http.MethodGet), a[4], header, a[5])
	}
	p.signal(syscall.SIGINT)
	p.exits(0)
}

func followLine(t *testing.T, method, url string, header http.Header, expected string) {
	requests := 1
	if strings.Contains(url, "[1-100]") {
		requests, url = 1000, strings.Replace(url, "[1-100]", "1", 1)
	}
	var all strings.Builder
	for range requests {
		all.WriteString(fetch(method, url, header))
	}
	claims := claim.FindAllStringSubmatch(expected, -1)
	if len(claims) == 0 {
		t.Errorf("%s: no claim in %q", url, expected)
	}
	for _, c := range claims {
		want, _ := strconv.Atoi(cmp.Or(c[1], "100"))
		if got := 100 * strings.Count(all.String(), c[2]) / requests; got < want-6 || got > want+6 {
			t.Errorf("%s %s: %d%% of the answers have %q, want %d%%: %.500s", method, url, got, c[2], want, &all)
		}
	}
}
