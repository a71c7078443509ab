package filter

import (
	"net/http"
	"slices"
	"strings"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/message"
)

// IsPreflight reports whether a request asks what a cross-origin one may do.
func IsPreflight(request *message.Head, origin string) bool {
	return request.Method == http.MethodOptions && origin != "" && request.Value("access-control-request-method") != ""
}

// Preflight adds the fields that only the answer to a preflight has. Response adds
// the rest. A wildcard repeats what was asked for: browsers do not read "*" as one
// when there are credentials, nor ever for Authorization.
func Preflight(response, request *message.Head, cors *config.CORS, origin string) {
	addVary(response, "Access-Control-Request-Method")
	addVary(response, "Access-Control-Request-Headers")
	if !allowsOrigin(cors, origin) {
		return
	}
	addList(response, "Access-Control-Allow-Methods", cors.Methods, request.Value("access-control-request-method"))
	addList(response, "Access-Control-Allow-Headers", cors.Headers, request.Value("access-control-request-headers"))
	response.Add("Access-Control-Max-Age", response.Decimal(cors.MaxAge), message.EndToEnd)
}

// markOrigin replaces whatever the backend said: the route's policy is the one that counts.
func markOrigin(response *message.Head, cors *config.CORS, origin string) {
	response.Remove("Access-Control-Allow-Origin")
	response.Remove("Access-Control-Allow-Credentials")
	response.Remove("Access-Control-Expose-Headers")
	addVary(response, "Origin")
	if origin == "" || !allowsOrigin(cors, origin) {
		return
	}
	everything := "*"
	if cors.Credentials && slices.Contains(cors.ExposeHeaders, "*") {
		everything = fieldNames(response)
	}
	addList(response, "Access-Control-Expose-Headers", cors.ExposeHeaders, everything)
	response.Add("Access-Control-Allow-Origin", origin, message.EndToEnd)
	if cors.Credentials {
		response.Add("Access-Control-Allow-Credentials", "true", message.EndToEnd)
	}
}

func addVary(response *message.Head, name string) {
	if !message.ListHas(response.Value("vary"), name) {
		add(response, message.Field{Name: "Vary", Value: name})
	}
}

func addList(h *message.Head, name string, items []string, wildcard string) {
	value := wildcard
	if !slices.Contains(items, "*") {
		value = h.JoinList(slices.Values(items))
	}
	if value != "" {
		h.Add(name, value, message.EndToEnd)
	}
}

func fieldNames(h *message.Head) string {
	return h.JoinList(func(yield func(string) bool) {
		for _, field := range h.Fields {
			if field.Kind.Forwarded() && !yield(field.Name) {
				return
			}
		}
	})
}

func allowsOrigin(cors *config.CORS, origin string) bool {
	scheme, host, port := splitOrigin(origin)
	for _, allowed := range cors.Origins {
		if allowed == "*" {
			return true
		}
		wantScheme, wantHost, wantPort := splitOrigin(allowed)
		compared := host
		if suffix, wild := strings.CutPrefix(wantHost, "*"); wild && len(host) > len(suffix) {
			compared, wantHost = host[len(host)-len(suffix):], suffix
		}
		if scheme == wantScheme && port == wantPort && message.EqualFold(compared, wantHost) {
			return true
		}
	}
	return false
}

// splitOrigin leaves out a scheme's default port. It returns nothing for an origin
// whose host has bytes that no host can.
func splitOrigin(origin string) (scheme, host, port string) {
	scheme, authority, _ := strings.Cut(origin, "://")
	if message.Span(authority, message.HostByte) < len(authority) {
		return "", "", ""
	}
	host = withoutPort(authority)
	if port = authority[len(host):]; scheme == "http" && port == ":80" || scheme == "https" && port == ":443" {
		port = ""
	}
	return scheme, host, port
}
