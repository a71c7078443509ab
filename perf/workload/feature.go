package workload

import (
	"encoding/base64"
	"fmt"
	"net/http"
)

// Feature is what a gateway is asked to do besides routing.
type Feature string

// The templates of package server say how each gateway does these.
const (
	AccessLog    Feature = "access-log"
	Allow        Feature = "allow"
	AllowMany    Feature = "allow-1000"
	RateLimit    Feature = "rate-limit"
	TrustedProxy Feature = "trusted-proxy"
	BodyLimit    Feature = "body-limit"
	Basic        Feature = "basic"
	AuthHTTP     Feature = "auth-http"
	AuthGRPC     Feature = "auth-grpc"
	Filters      Feature = "filters"
	Weights      Feature = "weights"
	Mirror       Feature = "mirror"
	Regex        Feature = "regex"
)

const (
	// SecondBackend takes a tenth of the requests under Weights, and a copy of each under Mirror.
	SecondBackend = "second"
	// TrueClient is whom the load speaks for under TrustedProxy.
	TrueClient = "203.0.113.9"
	// User is the name that Basic admits.
	User     = "shopper"
	password = "open-sesame"
	// PagePattern follows each route's prefix under Regex.
	PagePattern = `/pages/[0-9]+[.]html`
)

var (
	basicCredentials = Pair{"Authorization", "Basic " + base64.StdEncoding.EncodeToString([]byte(User+":"+password))}
	bearerToken      = Pair{"Authorization", "Bearer " + text("token", 40)}
)

// Has reports whether the workload uses the feature.
func (w Workload) Has(feature Feature) bool { return w.Feature == feature }

// Refusal is the status that the workload's guard refuses with, or zero if it has no guard.
func (w Workload) Refusal() int {
	return map[Feature]int{
		Allow: http.StatusForbidden, AllowMany: http.StatusForbidden,
		RateLimit: http.StatusTooManyRequests, BodyLimit: http.StatusRequestEntityTooLarge,
		Basic: http.StatusUnauthorized, AuthHTTP: http.StatusForbidden, AuthGRPC: http.StatusForbidden,
	}[w.Feature]
}

// CallsTwice reports whether each request reaches the backend's host twice.
func (w Workload) CallsTwice() bool { return w.Has(Mirror) || w.Has(AuthHTTP) || w.Has(AuthGRPC) }

// Allowed returns the address list, if there is one. No two entries can be merged.
func (w Workload) Allowed(client string) []string {
	list := make([]string, map[Feature]int{Allow: 4, AllowMany: 1000}[w.Feature])
	for i := range list {
		list[i] = fmt.Sprintf("10.%d.%d.0/24", i/100, i%100*2)
	}
	if len(list) > 0 && !w.Refusing {
		list[len(list)-1] = client + "/32"
	}
	return list
}

// RequestsPerSecond is the rate limit, and its burst.
func (w Workload) RequestsPerSecond() int { return unlessRefusing(w, 1_000_000, 1) }

// BodyBytes is the body limit.
func (w Workload) BodyBytes() int { return unlessRefusing(w, 1<<20, 1) }

// Password is the one that the gateway knows.
func (w Workload) Password() string { return unlessRefusing(w, password, "another") }

// Credentials are what the HTTP authentication server accepts.
func (w Workload) Credentials() string { return unlessRefusing(w, bearerToken.Value, "Bearer another") }

// CheckResponse is what the gRPC authentication server answers: Envoy's message of
// that name, with the status OK and an empty ok_response, or with PERMISSION_DENIED.
func (w Workload) CheckResponse() string {
	return "\x00\x00\x00\x00\x04" + unlessRefusing(w, "\x0a\x00\x1a\x00", "\x0a\x02\x08\x07")
}

func unlessRefusing[T any](w Workload, usual, refusing T) T {
	if w.Refusing {
		return refusing
	}
	return usual
}
