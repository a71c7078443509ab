package translate

import (
	"iter"
	"slices"
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// hostnamesOn gives those of a route's hostnames that intersect a listener's.
// They are not narrowed to the intersection, since routes rank by their own
// hostnames, and no request outside the listener's reaches its tables anyway.
func hostnamesOn(listener string, route []gatewayv1.Hostname) (hostnames []string) {
	for _, hostname := range orOneEmpty(route) {
		if covers(listener, string(hostname)) || covers(string(hostname), listener) {
			hostnames = append(hostnames, string(hostname))
		}
	}
	slices.Sort(hostnames)
	return slices.Compact(hostnames)
}

// covers reports whether broad matches every host that narrow does.
func covers(broad, narrow string) bool {
	suffix, wildcard := strings.CutPrefix(broad, "*")
	return broad == "" || broad == narrow || wildcard && strings.HasSuffix(narrow, suffix)
}

// hostIndex finds a hostname that intersects another, without trying each. Its
// keys are hostnames less any "*", so that those which cover one are its suffixes.
type hostIndex[V any] struct {
	at     map[string]V
	within map[string]V // the first value at each key or any narrower one
}

func newHostIndex[V any]() hostIndex[V] { return hostIndex[V]{map[string]V{}, map[string]V{}} }

func (x hostIndex[V]) add(hostnames []string, value V) {
	for _, hostname := range hostnames {
		putFirst(x.at, hostKey(hostname), value)
		for key := range coveringKeys(hostname) {
			putFirst(x.within, key, value)
		}
	}
}

// find returns a value that was added under a hostname which intersects one of these.
func (x hostIndex[V]) find(hostnames []string) (value V, ok bool) {
	for _, hostname := range hostnames {
		if value, ok = x.within[hostKey(hostname)]; ok {
			return value, true
		}
		for key := range coveringKeys(hostname) {
			if value, ok = x.at[key]; ok {
				return value, true
			}
		}
	}
	return value, false
}

func hostKey(hostname string) string { return strings.TrimPrefix(hostname, "*") }

// coveringKeys yields "a.b.c", ".b.c", ".c" and "" for "a.b.c".
func coveringKeys(hostname string) iter.Seq[string] {
	return func(yield func(string) bool) {
		key := hostKey(hostname)
		for i := range len(key) + 1 {
			if (i == 0 || i == len(key) || key[i] == '.') && !yield(key[i:]) {
				return
			}
		}
	}
}
