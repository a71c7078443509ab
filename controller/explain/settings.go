package explain

import (
	"fmt"
	"strings"
	"time"
)

func (v *visit) settings() (all []Setting) {
	add := func(name string, set bool, value any) {
		if set {
			all = append(all, Setting{name, fmt.Sprint(value)})
		}
	}
	timeout := func(name string, d time.Duration) { add(name, d > 0, d) }
	rule, limits := v.Rule, v.Limits
	timeout("requestTimeout", rule.Timeouts.Request)
	timeout("backendRequestTimeout", rule.Timeouts.BackendRequest)
	timeout("connectTimeout", limits.ConnectTimeout)
	timeout("silenceTimeout", limits.SilenceTimeout)
	timeout("tunnelTimeout", limits.TunnelTimeout)
	add("requestBodySize", limits.BodyBytes > 0 && !v.stream, fmt.Sprint(limits.BodyBytes, " bytes"))
	if r := rule.Retry; r != nil {
		add("retry", true, fmt.Sprintf("up to %d times, %v apart, on a failure or a status in %v", r.Attempts, r.Backoff, r.Codes))
	}
	if s := rule.Session; s != nil {
		carrier := map[bool]string{true: "header", false: "cookie"}[s.Header]
		add("session", true, carrier+" "+s.Name+map[bool]string{true: ", which pins this request"}[v.Pinned != nil])
	}
	if edit := rule.Filters.ResponseHeaders; edit != nil {
		add("removedResponseHeaders", len(edit.Remove) > 0, strings.Join(edit.Remove, ", "))
	}
	return all
}
