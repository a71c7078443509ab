package accesslog

import (
	"net/netip"
	"strings"
	"time"
)

// Entry is one request or stream. docs/access-log.md explains the fields.
type Entry struct {
	Began                    time.Time
	Client, Protocol, Scheme string
	Request

	Gateway, Listener      string
	RouteKind, Route, Rule string
	RuleIndex              int
	Backend                string
	Endpoint               netip.AddrPort
	Attempts               int

	Status                      int
	GRPCStatus                  int // or Absent
	RequestBytes, ResponseBytes int64
	Connect, FirstByte          time.Duration // or Absent
	Total                       time.Duration
	Reason                      string
}

// Request is the text that a client chose.
type Request struct{ Method, Host, Path, Query, UserAgent, ID string }

// Absent is the value of a number that does not apply.
const Absent = -1

// The limits on texts, once escaped, keep a line within atomicWrite.
const (
	maxWord  = 48
	maxShort = 128
	maxText  = 256
	maxName  = 320 // namespace/name
	maxPath  = 800
)

func (c *encoder) entry(e *Entry) {
	c.begin(e.Began)
	c.text(`,"client":"`, e.Client, maxWord)
	c.text(`,"protocol":"`, e.Protocol, maxWord)
	c.text(`,"scheme":"`, e.Scheme, maxWord)
	c.request(&e.Request)
	c.routing(e)
	c.outcome(e)
	c.out = append(c.out, "}\n"...)
}

func (c *encoder) request(r *Request) {
	c.text(`,"method":"`, r.Method, maxWord)
	c.text(`,"host":"`, r.Host, maxText)
	c.text(`,"path":"`, r.Path, maxPath)
	if c.query {
		c.text(`,"query":"`, strings.TrimPrefix(r.Query, "?"), maxText)
	}
	c.text(`,"user_agent":"`, r.UserAgent, maxText)
	c.text(`,"request_id":"`, r.ID, maxShort)
}

func (c *encoder) routing(e *Entry) {
	c.text(`,"gateway":"`, e.Gateway, maxName)
	c.text(`,"listener":"`, e.Listener, maxName)
	if e.Route != "" {
		c.text(`,"route_kind":"`, e.RouteKind, maxWord)
		c.text(`,"route":"`, e.Route, maxName)
		c.text(`,"rule":"`, e.Rule, maxText)
		c.number(`,"rule_index":`, int64(e.RuleIndex))
	}
	c.text(`,"backend":"`, e.Backend, maxShort+len("/:65535"))
	if e.Endpoint.IsValid() {
		c.out = append(e.Endpoint.AppendTo(append(c.out, `,"endpoint":"`...)), '"')
	}
	c.number(`,"attempts":`, int64(e.Attempts))
}

func (c *encoder) outcome(e *Entry) {
	if e.Status != 0 {
		c.number(`,"status":`, int64(e.Status))
	}
	c.number(`,"grpc_status":`, int64(e.GRPCStatus))
	c.number(`,"request_bytes":`, e.RequestBytes)
	c.number(`,"response_bytes":`, e.ResponseBytes)
	c.milliseconds(`,"connect_ms":`, e.Connect)
	c.milliseconds(`,"first_byte_ms":`, e.FirstByte)
	c.milliseconds(`,"total_ms":`, e.Total)
	c.text(`,"reason":"`, e.Reason, maxShort)
}
