package admin

import (
	"fmt"
	"time"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/matcher"
)

var pathKinds = [...]string{matcher.PathPrefix: "pathPrefix", matcher.PathExact: "path", matcher.PathRegex: "pathRegex"}

func showRule(rule *config.Rule) object {
	shown := object{
		"kind": rule.Kind, "route": rule.Route, "name": rule.Name, "invalid": rule.Invalid,
		"matches": each(rule.Matches, showMatch), "filters": showFilters(&rule.Filters), "backends": each(rule.Backends, showBackend),
		"requestTimeout": showDuration(rule.Timeouts.Request), "backendRequestTimeout": showDuration(rule.Timeouts.BackendRequest),
		"retry": ifSet(rule.Retry, func(r *config.Retry) object {
			return object{"codes": r.Codes, "attempts": r.Attempts, "backoff": showDuration(r.Backoff)}
		}),
		"session": ifSet(rule.Session, func(s *config.Session) object {
			return object{"name": s.Name, "header": s.Header, "lifetime": showDuration(s.Lifetime), "permanent": s.Permanent}
		}),
		"policy": ifSet(rule.Policy, showPolicy),
	}.brief()
	shown["index"] = rule.Index
	return shown
}

func showDuration(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return d.String()
}

// showMatch gives only the names of headers and parameters, as a route may match an API key.
func showMatch(m matcher.Match) object {
	name := func(c matcher.Condition) string { return c.Name }
	return object{pathKinds[m.PathKind]: m.Path, "method": m.Method, "headers": each(m.Headers, name), "query": each(m.Query, name)}.brief()
}

func showBackend(backend config.Backend) object {
	shown := object{"service": backend.Service.String(), "invalid": backend.Service == config.ServiceKey{}, "filters": showFilters(&backend.Filters)}.brief()
	shown["weight"] = backend.Weight
	return shown
}

func showFilters(f *config.Filters) object {
	return object{
		"externalAuth": ifSet(f.ExternalAuth, showExternalAuth), "cors": ifSet(f.CORS, showCORS),
		"requestHeaders": ifSet(f.RequestHeaders, showHeaderEdit), "responseHeaders": ifSet(f.ResponseHeaders, showHeaderEdit),
		"redirect": ifSet(f.Redirect, func(r *config.Redirect) object {
			return object{"status": r.Status, "scheme": r.Scheme, "host": r.Host, "port": r.Port, "path": ifSet(r.Path, showPathEdit)}
		}),
		"rewrite": ifSet(f.Rewrite, func(r *config.Rewrite) object { return object{"host": r.Host, "path": ifSet(r.Path, showPathEdit)} }),
		"mirrors": each(f.Mirrors, func(m config.Mirror) object {
			return object{"service": m.Service.String(), "fraction": fmt.Sprintf("%d/%d", m.Numerator, m.Denominator)}
		}),
	}.brief()
}

// showHeaderEdit gives no values, as any could be a credential.
func showHeaderEdit(edit *config.HeaderEdit) object {
	name := func(f message.Field) string { return f.Name }
	return object{"set": each(edit.Set, name), "add": each(edit.Add, name), "remove": edit.Remove}
}

func showPathEdit(edit *config.PathEdit) object {
	if edit.Segments == config.WholePath {
		return object{"replaceWith": edit.With}
	}
	return object{"replacePrefixWith": edit.With + "/"}
}

func showCORS(c *config.CORS) object {
	return object{"origins": c.Origins, "methods": c.Methods, "headers": c.Headers, "exposeHeaders": c.ExposeHeaders, "credentials": c.Credentials, "maxAge": c.MaxAge}
}
