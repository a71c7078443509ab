package explain

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/net/idna"

	"sluice.dev/sluice/matcher"
)

// Question is a request or a connection to explain. Only URL is required.
type Question struct {
	URL     string
	Method  string
	Headers []string // as "Name: value"
	Client  netip.Addr
	// Gateway is a name or a namespace/name, and Address is what the URL's host resolves to.
	Gateway string
	Address netip.Addr
	// Rivals is the most to show. Unless Thorough, an unmatched request gets only the nearest.
	Rivals   int
	Thorough bool
}

// DefaultClient is reserved for documentation, so that it is on nobody's list.
var DefaultClient = netip.MustParseAddr("203.0.113.1")

var defaultPorts = map[string]string{"http": "80", "https": "443", "tls": "443", "tcp": "", "udp": ""}

// Call is a Question that has been checked.
type Call struct {
	Question
	scheme, authority, target string
	host                      string // as it is matched
	serverName                string
	port                      uint16
}

// Parse finds what is wrong with a Question, before anything is loaded for it.
func (q Question) Parse() (*Call, error) {
	c := &Call{Question: q}
	if err := c.readURL(); err != nil {
		return nil, fmt.Errorf("URL %q: %w", q.URL, err)
	}
	if !c.isHTTP() && (q.Method != "" || len(q.Headers) > 0) {
		return nil, fmt.Errorf("%s:// has no method or headers", c.scheme)
	}
	if c.isHTTP() {
		c.Method = cmp.Or(q.Method, http.MethodGet)
	}
	c.Client = cmp.Or(q.Client.Unmap().WithZone(""), DefaultClient)
	return c, c.checkHead()
}

func (c *Call) isHTTP() bool { return strings.HasPrefix(c.scheme, "http") }

// readURL leaves the path and query as typed, since their spelling is what is in question.
func (c *Call) readURL() error {
	scheme, rest, ok := strings.Cut(c.URL, "://")
	if !ok || strings.ContainsAny(scheme, "/?") {
		scheme, rest = "http", c.URL
	}
	c.scheme = strings.ToLower(scheme)
	if _, known := defaultPorts[c.scheme]; !known {
		return errors.New("the scheme must be http, https, tls, tcp or udp")
	}
	rest, _, _ = strings.Cut(rest, "#")
	end := strings.IndexAny(rest+"/", "/?")
	if c.target = "/" + strings.TrimPrefix(rest[end:], "/"); strings.ContainsFunc(rest, func(r rune) bool { return r <= ' ' || r == 0x7f }) {
		return errors.New("it has a space or a control character; write a space as %20")
	}
	return c.readAuthority(rest[:end])
}

func (c *Call) readAuthority(authority string) error {
	parsed, err := url.Parse("//" + authority)
	switch {
	case err != nil:
		return errors.Unwrap(err)
	case parsed.Hostname() == "":
		return errors.New("it has no host")
	case parsed.User != nil:
		return errors.New("give credentials as a header")
	}
	port, err := strconv.ParseUint(cmp.Or(parsed.Port(), defaultPorts[c.scheme]), 10, 16)
	if err != nil || port == 0 {
		return errors.New("it needs a port from 1 to 65535")
	}
	name, err := idna.ToASCII(parsed.Hostname())
	if err != nil {
		return err
	}
	c.authority = strings.Replace(parsed.Host, parsed.Hostname(), name, 1)
	c.port, c.host = uint16(port), new(matcher.Scratch).Host(c.authority)
	if ip, err := netip.ParseAddr(parsed.Hostname()); err == nil {
		c.Address = cmp.Or(c.Address, ip.Unmap())
	} else {
		c.serverName = c.host // clients send no SNI for an address
	}
	return nil
}

// checkHead keeps each argument to its line. The rest is for the engine's parser to judge.
func (c *Call) checkHead() error {
	if c.isHTTP() && !httpguts.ValidHeaderFieldName(c.Method) {
		return fmt.Errorf("%q is not a method", c.Method)
	}
	for _, header := range c.Headers {
		if name, _, ok := strings.Cut(header, ":"); !ok || name == "" || strings.ContainsAny(header, "\r\n") {
			return fmt.Errorf(`header %q: expected "Name: value", on one line`, header)
		}
	}
	return nil
}

func (c *Call) head() []byte {
	lines := []string{c.Method + " " + c.target + " HTTP/1.1"}
	if !slices.ContainsFunc(c.Headers, func(h string) bool { return strings.HasPrefix(strings.ToLower(h), "host:") }) {
		lines = append(lines, "Host: "+c.authority)
	}
	return []byte(strings.Join(append(lines, c.Headers...), "\r\n") + "\r\n\r\n")
}
