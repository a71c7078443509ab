package filter

import (
	"cmp"
	"strings"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/matcher"
)

// Location returns where a redirect sends the request.
func Location(request *message.Head, redirect *config.Redirect, caller *Caller) string {
	scheme := cmp.Or(redirect.Scheme, caller.Scheme)
	host := cmp.Or(redirect.Host, withoutPort(request.Host))
	colon, digits := "", ""
	if port := cmp.Or(redirect.Port, defaultPort(redirect.Scheme), caller.Port); port != defaultPort(scheme) {
		colon, digits = ":", request.Decimal(int(port))
	}
	return request.Join(scheme, "://", host, colon, digits, editPath(request, redirect.Path), request.Query)
}

func defaultPort(scheme string) uint16 {
	switch scheme {
	case "http":
		return 80
	case "https":
		return 443
	}
	return 0
}

func withoutPort(authority string) string {
	if colon := strings.LastIndexByte(authority, ':'); colon > strings.LastIndexByte(authority, ']') {
		return authority[:colon]
	}
	return authority
}

func editPath(request *message.Head, edit *config.PathEdit) string {
	switch {
	case edit == nil:
		return request.Path
	case edit.Segments == config.WholePath:
		return edit.With
	}
	return cmp.Or(request.Join(edit.With, matcher.TrimSegments(request.Path, edit.Segments)), "/")
}
