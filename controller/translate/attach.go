package translate

import (
	"fmt"
	"slices"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// parent is a Gateway or a ListenerSet as routes see it. It has no generation
// and no certificates, so that a change to those translates no route.
type parent struct {
	gateway  objectName
	sections []section
	excluded bool // a ListenerSet that its Gateway does not allow
}

// section is one listener of a parent.
type section struct {
	*terms
	served bool
}

// attachment is what became of one parentRef.
type attachment struct {
	ref     gatewayv1.ParentReference
	links   []link
	refused problems
	// orphan marks a parent that is not ours, so that the API gives us no say
	// in its status. Only reports show it.
	orphan bool
}

// link is a route's claim to one listener.
type link struct {
	listener   listenerID
	gateway    objectName
	hostnames  []string
	served     bool
	terminates bool
	// lost is set if the route is not attached after all: see contest.
	lost problems
}

func (res *routeResolver) attach() (attachments []attachment) {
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

func (res *routeResolver) attachTo(ref gatewayv1.ParentReference) attachment {
	name := referent(res.from, ref.Namespace, ref.Name)
	group, kind := ptr.Deref(ref.Group, gatewayv1.GroupName), ptr.Deref(ref.Kind, kindGateway)
	if group != gatewayv1.GroupName || kind != kindGateway && kind != kindListenerSet {
		return orphan(ref, "%s %s is not supported as a parent, only a Gateway or a ListenerSet is", groupKind(group, kind), name)
	}
	id := named(string(kind), name)
	switch p, ours := res.parents.Get(res.reader, id); {
	case !ours && kind == kindListenerSet:
		return orphan(ref, "ListenerSet %s or its Gateway does not exist", name)
	case !ours:
		return orphan(ref, "Gateway %s does not exist", name)
	case p.excluded:
		return attachment{ref: ref, refused: problemf(gatewayv1.RouteReasonNoMatchingParent, "ListenerSet %s is not allowed by its Gateway", name)}
	default:
		links, refused := res.linkListeners(id, p, ref)
		return attachment{ref: ref, links: links, refused: refused}
	}
}

// linkListeners narrows the listeners down in four steps. If none is left, the
// reason is that of the step which the closest ones failed.
func (res *routeResolver) linkListeners(id ID, p parent, ref gatewayv1.ParentReference) (links []link, refused problems) {
	var notAllowed, wrongHostname, lost problems
	for _, s := range p.sections {
		if !selects(ref, s) {
			continue
		}
		if found := res.allowedBy(s); found != nil {
			notAllowed.add(found, "listener %s", s.name)
		} else if hostnames := hostnamesOn(s.hostname, res.route.hostnames); len(hostnames) == 0 {
			wrongHostname.add(problemf(gatewayv1.RouteReasonNoMatchingListenerHostname,
				"none of the route's hostnames matches %s", s.hostname), "listener %s", s.name)
		} else {
			l := link{listener: listenerID{id, s.name}, gateway: p.gateway, hostnames: hostnames, served: s.served, terminates: s.terminates}
			l.lost = res.contests[l.listener].verdict(res.from)
			lost.add(l.lost, "listener %s", s.name)
			links = append(links, l)
		}
	}
	if len(links) > len(lost) {
		return links, nil
	}
	if refused = slices.Concat(lost, wrongHostname, notAllowed); len(refused) > 0 {
		return links, refused
	}
	return nil, problemf(gatewayv1.RouteReasonNoMatchingParent, "%s %s has no %s", id.Kind, id.name(), describeSection(ref))
}

func selects(ref gatewayv1.ParentReference, s section) bool {
	return (ref.SectionName == nil || string(*ref.SectionName) == s.name) && (ref.Port == nil || *ref.Port == int32(s.port.number))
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

func (res *routeResolver) allowedBy(s section) problems {
	const reason = gatewayv1.RouteReasonNotAllowedByListeners
	switch kind := res.from.Kind; {
	case !slices.Contains(protocols[s.protocol].routeKinds, kind):
		return problemf(reason, "protocol %s takes no %s", s.protocol, kind)
	case !slices.Contains(s.routeKinds, kind):
		return problemf(reason, "allowedRoutes.kinds does not list %s", kind)
	case !res.admits(s.namespaces, res.from.Namespace):
		return problemf(reason, "allowedRoutes.namespaces does not allow namespace %s", res.from.Namespace)
	}
	return nil
}
