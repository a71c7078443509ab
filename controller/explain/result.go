package explain

import (
	"fmt"

	"sluice.dev/sluice/dataplane/config"
)

// Explanation is the answer to a Question. Its JSON is described in docs/cli.md, and
// keeps its fields from one release to the next.
type Explanation struct {
	Method string `json:"method,omitempty"`
	URL    string `json:"url"`
	// Gateways is empty if none listens on the port. The most promising come first.
	Gateways     []Visit  `json:"gateways"`
	MoreGateways int      `json:"moreGateways,omitempty"`
	Notes        []string `json:"notes,omitempty"`
}

// Outcome is what a Gateway does.
type Outcome string

// Forwarded means that some share of such requests is; Closed, that nothing is said.
const (
	Forwarded Outcome = "forwarded"
	Answered  Outcome = "answered"
	Closed    Outcome = "closed"
)

// Visit is what one Gateway would do.
type Visit struct {
	Gateway   string   `json:"gateway"`
	Addresses []string `json:"addresses,omitempty"`
	Listener  string   `json:"listener,omitempty"`
	Client    string   `json:"client"`
	Outcome   Outcome  `json:"outcome"`
	Summary   string   `json:"summary"`

	Rule       *Rule     `json:"rule,omitempty"`
	Rivals     []Rival   `json:"rivals,omitempty"`
	MoreRivals int       `json:"moreRivals,omitempty"`
	Policies   []Policy  `json:"policies,omitempty"`
	Answer     *Answer   `json:"answer,omitempty"`
	Backends   []Backend `json:"backends,omitempty"`
	Mirrors    []Mirror  `json:"mirrors,omitempty"`
	Settings   []Setting `json:"settings,omitempty"`
	Notes      []string  `json:"notes,omitempty"`
}

// Rule names a rule of a route, and one of its matches.
type Rule struct {
	Kind  string `json:"kind"`
	Route string `json:"route"`
	Index int    `json:"index"`
	Name  string `json:"name,omitempty"`
	Match string `json:"match,omitempty"`
}

func ruleOf(r *config.Rule, match string) Rule { return Rule{r.Kind, r.Route, r.Index, r.Name, match} }

func (r Rule) String() string {
	text := fmt.Sprintf("%s %s rules[%d]", r.Kind, r.Route, r.Index)
	if r.Name != "" {
		text += " (" + r.Name + ")"
	}
	return text
}

// Rival is a rule that came near.
type Rival struct {
	Rule    Rule     `json:"rule"`
	Reasons []Reason `json:"reasons"`
}

// Reason is why a rival lost.
type Reason struct {
	// Cause is "attachment", "hostname", "path", "method", "header", "query" or "precedence".
	Cause   string  `json:"cause"`
	Name    string  `json:"name,omitempty"`
	Wanted  string  `json:"wanted,omitempty"`
	Got     *string `json:"got,omitempty"`
	Hint    string  `json:"hint,omitempty"`
	Message string  `json:"message"`
}

// Policy is an edge policy, or an ExternalAuth filter, that a request meets.
type Policy struct {
	Name string `json:"name"`
	// Verdict is "passes", "denies", "invalid" or "authenticates".
	Verdict string   `json:"verdict"`
	Checks  []string `json:"checks"`
}

// Answer is the gateway's own response. A connection that is closed has no Status.
type Answer struct {
	Status  int      `json:"status,omitempty"`
	Reason  string   `json:"reason,omitempty"`
	Headers []Header `json:"headers,omitempty"`
}

// Header is one line of a head.
type Header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Backend is where a share of such requests goes. It has an Answer if they get no further.
type Backend struct {
	Service       string   `json:"service,omitempty"`
	Weight        uint32   `json:"weight"`
	Percent       float64  `json:"percent"`
	Endpoints     []string `json:"endpoints,omitempty"`
	MoreEndpoints int      `json:"moreEndpoints,omitempty"`
	Protocol      string   `json:"protocol,omitempty"`
	Request       *Request `json:"request,omitempty"`
	// Authenticated says that only requests that pass authentication get this far.
	Authenticated bool `json:"authenticated,omitempty"`
	// ResponseHeaders are added to the backend's response.
	ResponseHeaders []Header `json:"responseHeaders,omitempty"`
	Answer          *Answer  `json:"answer,omitempty"`
	Mirrors         []Mirror `json:"mirrors,omitempty"`
}

// Request is what a backend receives.
type Request struct {
	Method  string   `json:"method"`
	Target  string   `json:"target"`
	Host    string   `json:"host"`
	Headers []Header `json:"headers"`
}

// Mirror gets a copy of some requests.
type Mirror struct {
	Service string  `json:"service"`
	Percent float64 `json:"percent"`
}

// Setting is a timeout, a retry or the like.
type Setting struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}
