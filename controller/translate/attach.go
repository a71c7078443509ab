package translate

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// attachment is what became of one parentRef.
type attachment struct {
	ref     gatewayv1.ParentReference
	links   []link
	refused problems
	// orphan marks a parent that is no Gateway of ours, so that the API gives
	// us no say in its status. Only reports show it.
	orphan bool
}

// link is a route's hold on one listener.
type link struct {
	listener        listenerID
	servedHostnames []string // none if the listener is not served
}

func (res *resolver) attach() (attachments []attachment) {
	for _, ref := range res.route.common.ParentRefs {
		attachments = append(attachments, res.attachTo(ref))
	}
	if res.route.common.UseDefaultGateways == gatewayv1.GatewayDefaultScopeAll {
		attachments = append(attachments, orphan(gatewayv1.ParentReference{}, "useDefaultGateways is not supported"))
	}
	if len(attachments) == 0 {
		attachments = append(attachments, orphan(gatewayv1.ParentReference{}, "the route has no parentRefs"))
	}
	if res.options.AnyClass {
		return attachments
	}
	return slices.DeleteFunc(attachments, func(a attachment) bool { return a.orphan })
}

func orphan(ref gatewayv1.ParentReference, format string, args ...any) attachment {
	return attachment{ref: ref, orphan: true, refused: problemf(gatewayv1.RouteReasonNoMatchingParent, format, args...)}
}

func (res *resolver) attachTo(ref gatewayv1.ParentReference) attachment {
	name := referent(res.route.id, ref.Namespace, ref.Name)
	group, kind := ptr.Deref(ref.Group, gatewayv1.GroupName), ptr.Deref(ref.Kind, kindGateway)
	if group != gatewayv1.GroupName || kind != kindGateway {
		return orphan(ref, "%s %s is not supported as a parent, only a Gateway is", groupKind(group, kind), name)
	}
	p, ours := res.parents.Get(res.reader, name)
	if !ours {
		return orphan(ref, "Gateway %s does not exist", name)
	}
	links, refused := res.linkListeners(p, ref)
	return attachment{ref: ref, links: links, refused: refused}
}

// linkListeners narrows the listeners down in three steps. If none is left,
// the reason is that of the step which the closest ones failed.
func (res *resolver) linkListeners(p parent, ref gatewayv1.ParentReference) (links []link, refused problems) {
	var notAllowed, wrongHostname problems
	for _, l := range p.listeners {
		if !selects(ref, l) {
			continue
		}
		if found := res.allowedBy(p, l); found != nil {
			notAllowed.add(found, "listener %s", l.name)
		} else if hostnames := hostnamesOn(l.hostname, res.route.hostnames); len(hostnames) == 0 {
			wrongHostname.add(problemf(gatewayv1.RouteReasonNoMatchingListenerHostname,
				"none of the route's hostnames matches %s", l.hostname), "listener %s", l.name)
		} else {
			links = append(links, p.link(l, hostnames))
		}
	}
	if len(links) > 0 {
		return links, nil
	}
	if refused = slices.Concat(wrongHostname, notAllowed); len(refused) > 0 {
		return nil, refused
	}
	return nil, problemf(gatewayv1.RouteReasonNoMatchingParent, "Gateway %s has no %s", p.name, describeSection(ref))
}

func (p parent) link(l *listener, hostnames []string) link {
	if !p.serves(l) {
		hostnames = nil
	}
	return link{listenerID{p.name, l.name}, hostnames}
}

func selects(ref gatewayv1.ParentReference, l *listener) bool {
	return (ref.SectionName == nil || string(*ref.SectionName) == l.name) && (ref.Port == nil || *ref.Port == int32(l.port))
}

func describeSection(ref gatewayv1.ParentReference) string {
	text := "listener"
	if ref.SectionName != nil {
		text += " " + string(*ref.SectionName)
	}
	if ref.Port != nil {
		text += fmt.Sprintf(" on port %d", *ref.Port)
	}
	return text
}

func (res *resolver) allowedBy(p parent, l *listener) problems {
	const reason = gatewayv1.RouteReasonNotAllowedByListeners
	id := res.route.id
	switch {
	case !slices.Contains(protocols[l.protocol].routeKinds, id.Kind):
		return problemf(reason, "protocol %s takes no %s", l.protocol, id.Kind)
	case !slices.Contains(l.routeKinds, id.Kind):
		return problemf(reason, "allowedRoutes.kinds does not list %s", id.Kind)
	case l.from == gatewayv1.NamespacesFromAll,
		l.from == gatewayv1.NamespacesFromSame && id.Namespace == p.name.Namespace,
		l.from == gatewayv1.NamespacesFromSelector && res.namespaceMatches(l.selector):
		return nil
	}
	return problemf(reason, "allowedRoutes.namespaces does not allow namespace %s", id.Namespace)
}

// namespaceMatches waits for a cluster's Namespace to arrive: without its
// labels, it would pass a selector that is meant to keep it out.
func (res *resolver) namespaceMatches(selector labels.Selector) bool {
	name := res.route.id.Namespace
	own, exists := res.inputs.namespaces.Get(res.reader, name)
	return (exists || res.options.AnyClass) && selector.Matches(labels.Merge(own, labels.Set{corev1.LabelMetadataName: name}))
}

// hostnamesOn gives those of a route's hostnames that intersect a listener's.
// They are not narrowed to the intersection, since routes rank by their own
// hostnames, and no request outside the listener's reaches its tables anyway.
func hostnamesOn(listener string, route []gatewayv1.Hostname) (hostnames []string) {
	if len(route) == 0 {
		return []string{""}
	}
	for _, hostname := range route {
		if covers(listener, string(hostname)) || covers(string(hostname), listener) {
			hostnames = appendNew(hostnames, string(hostname))
		}
	}
	return hostnames
}

// covers reports whether broad matches every host that narrow does.
func covers(broad, narrow string) bool {
	suffix, wildcard := strings.CutPrefix(broad, "*")
	return broad == "" || broad == narrow || wildcard && strings.HasSuffix(narrow, suffix)
}
