package proxy

import (
	"strconv"
	"strings"
	"time"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/dataplane/upstream"
)

// A session's token is "ENDPOINT.ISSUED": the endpoint's digest, and a time in Unix
// seconds. Every node reads it alike, and none keeps any state. It is not a secret:
// forging one only chooses among the endpoints of the rule that the request matched.

// findSession pins the request to the endpoint that its token names, if the rule
// still has it. That holds even for a backend whose weight is now zero.
func (x *exchange) findSession(services upstream.Services) {
	session := x.rule.Session
	if session == nil {
		return
	}
	digest, issued, _ := strings.Cut(tokenOf(x.request, session), ".")
	seconds, ok := message.ParseDecimal(issued)
	if !ok || session.Lifetime > 0 && time.Now().Unix()-seconds > int64(session.Lifetime/time.Second) {
		return
	}
	for i := range x.rule.Backends {
		if service := services.Get(x.rule.Backends[i].Service); service != nil {
			if x.pinned = service.Find(digest, x.began); x.pinned != nil {
				x.backend = &x.rule.Backends[i]
				return
			}
		}
	}
}

func tokenOf(request *message.Head, session *config.Session) string {
	if session.Header {
		return request.Value(session.Name)
	}
	for i := range request.Fields {
		if !request.Fields[i].Is("cookie") {
			continue
		}
		for cookie := range strings.SplitSeq(request.Fields[i].Value, ";") {
			if name, value, _ := strings.Cut(message.TrimBlanks(cookie), "="); name == session.Name {
				return value
			}
		}
	}
	return ""
}

// keepSession gives a token to a client that had none for this endpoint.
func (x *exchange) keepSession(response *message.Head) {
	session := x.rule.Session
	if session == nil || x.endpoint == x.pinned {
		return
	}
	token := response.Join(x.endpoint.Digest(), ".", response.Decimal(int(time.Now().Unix())))
	if session.Header {
		response.Remove(session.Name)
		response.Add(session.Name, token, message.EndToEnd)
		return
	}
	var maxAge, secure string
	if session.Permanent {
		maxAge = "; Max-Age=" + strconv.Itoa(int(max(session.Lifetime/time.Second, 1)))
	}
	if x.caller.Scheme == "https" {
		secure = "; Secure"
	}
	response.Add("Set-Cookie", response.Join(session.Name, "=", token, "; Path=/; HttpOnly; SameSite=Lax", maxAge, secure), message.EndToEnd)
}
