package access

import (
	"slices"
	"strings"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/message"
)

// CommonIdentityHeaders are those in which well-known authentication servers name a user.
// A backend may believe any of them, whichever ones its policy lists.
var CommonIdentityHeaders = []string{
	"X-Auth-Request-*", "X-Authentik-*", "X-Pomerium-*", "X-Vouch-*", "X-WebAuth-*", "X-Remote-*",
	"Remote-User", "Remote-Groups", "Remote-Name", "Remote-Email",
	"X-Forwarded-User", "X-Forwarded-Groups", "X-Forwarded-Email", "X-Forwarded-Preferred-Username", "X-Forwarded-Access-Token",
}

// Names reports whether a list has a field's name in any spelling. An entry that ends in
// "*" stands for every name that begins so.
func Names(list []string, name string) bool {
	return slices.ContainsFunc(list, func(entry string) bool {
		if prefix, wild := strings.CutSuffix(entry, "*"); wild && len(name) >= len(prefix) {
			return message.SameSpelling(name[:len(prefix)], prefix)
		}
		return message.SameSpelling(name, entry)
	})
}

// Vouches reports whether a field is one that only the server may set. auth may be nil.
func Vouches(auth *config.ExternalAuth, name string) bool {
	return auth != nil && (Names(CommonIdentityHeaders, name) || Names(auth.ResponseHeaders, name) && !isCredential(name))
}

// isCredential reports whether the server needs the client's own value, even if it replaces it.
func isCredential(name string) bool {
	return message.EqualFold(name, "authorization") || message.EqualFold(name, "cookie")
}

// SoleValue returns the value of a field that a request has just once, in any spelling, or "".
func SoleValue(request *message.Head, name string) (value string) {
	found := false
	for i := range request.Fields {
		if field := &request.Fields[i]; message.SameSpelling(field.Name, name) {
			if found {
				return ""
			}
			value, found = field.Value, true
		}
	}
	return value
}
