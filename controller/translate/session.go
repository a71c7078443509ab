package translate

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"golang.org/x/net/http/httpguts"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/message"
)

func (r *rule) readSession(route ID, spec *gatewayv1.SessionPersistence) {
	kind := ptr.Deref(spec.Type, gatewayv1.CookieBasedSessionPersistence)
	lifetimeType := ptr.Deref(orZero(spec.CookieConfig).LifetimeType, gatewayv1.SessionCookieLifetimeType)
	session := &config.Session{
		Name:      cmp.Or(orZero(spec.SessionName), r.defaultSessionName(route)),
		Header:    kind == gatewayv1.HeaderBasedSessionPersistence,
		Lifetime:  r.readDuration("sessionPersistence.absoluteTimeout", spec.AbsoluteTimeout),
		Permanent: lifetimeType == gatewayv1.PermanentCookieLifetimeType,
	}
	if !session.Header && kind != gatewayv1.CookieBasedSessionPersistence {
		r.invalid.add(unsupported("unknown type %q", kind), "sessionPersistence")
	}
	if !session.Permanent && lifetimeType != gatewayv1.SessionCookieLifetimeType {
		r.invalid.add(unsupported("unknown lifetimeType %q", lifetimeType), "sessionPersistence")
	}
	r.invalid.add(checkSession(session), "sessionPersistence")
	r.action.Session = session
}

func checkSession(session *config.Session) problems {
	switch {
	case !httpguts.ValidHeaderFieldName(session.Name):
		return unsupported("%q cannot name a cookie or a header", session.Name)
	case session.Header && message.KindOf(session.Name) != message.EndToEnd:
		return unsupported("header %q has a meaning of its own to the gateway", session.Name)
	case session.Permanent && (session.Header || session.Lifetime == 0):
		return unsupported("lifetimeType Permanent needs a cookie and an absoluteTimeout above zero")
	}
	return nil
}

// defaultSessionName is the same on every node and after every restart. A named
// rule also keeps it when other rules come and go.
func (r *rule) defaultSessionName(route ID) string {
	rule := cmp.Or(r.action.Name, fmt.Sprintf("[%d]", r.action.Index))
	sum := sha256.Sum256([]byte(route.Kind + "/" + route.name().String() + "/" + rule))
	return fmt.Sprintf("sluice-session-%x", sum[:8])
}
