package translate

import (
	"cmp"
	"math"
	"regexp"
	"regexp/syntax"
	"strings"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// readGRPCMatches turns each method into the path "/service/method" of its calls.
func (r *rule) readGRPCMatches(specs []gatewayv1.GRPCRouteMatch) {
	for i, spec := range orOneEmpty(specs) {
		method := orZero(spec.Method)
		path, found := grpcPath(method)
		r.invalid.add(found, "matches[%d]: method", i)
		r.lostMatch = r.lostMatch || found != nil
		if found == nil && r.addMatch(i, gatewayv1.HTTPRouteMatch{Path: path, Headers: mapped(spec.Headers, asHTTPHeaderMatch)}) {
			r.matches[len(r.matches)-1].PathRank = grpcRank(method)
		}
	}
}

// grpcRank gives GRPCRoute's precedence: an exact service and method, then the
// most characters in the service, then in the method.
func grpcRank(spec gatewayv1.GRPCMethodMatch) uint64 {
	service, method := grpcNames(spec)
	if service != "" && method != "" && orZero(spec.Type) != gatewayv1.GRPCMethodMatchRegularExpression {
		return math.MaxUint64
	}
	return uint64(len(service))<<32 | uint64(len(method))
}

func grpcNames(spec gatewayv1.GRPCMethodMatch) (service, method string) {
	service, method = orZero(spec.Service), orZero(spec.Method)
	if orZero(spec.Type) != gatewayv1.GRPCMethodMatchRegularExpression {
		// Protocol Buffers mark a full name with a leading dot, which calls do not have.
		service = strings.TrimPrefix(service, ".")
	}
	return service, method
}

func asHTTPHeaderMatch(spec gatewayv1.GRPCHeaderMatch) gatewayv1.HTTPHeaderMatch {
	return gatewayv1.HTTPHeaderMatch{Type: (*gatewayv1.HeaderMatchType)(spec.Type), Name: gatewayv1.HTTPHeaderName(spec.Name), Value: spec.Value}
}

const anyName = "[^/]+"

func grpcPath(spec gatewayv1.GRPCMethodMatch) (*gatewayv1.HTTPPathMatch, problems) {
	service, method := grpcNames(spec)
	switch kind := ptr.Deref(spec.Type, gatewayv1.GRPCMethodMatchExact); {
	case kind != gatewayv1.GRPCMethodMatchExact && kind != gatewayv1.GRPCMethodMatchRegularExpression:
		return nil, unsupported("unknown type %q", kind)
	case service == "" && method == "":
		return nil, nil
	case kind == gatewayv1.GRPCMethodMatchRegularExpression:
		return regexGRPCPath(service, method)
	case strings.Contains(service+method, "/"):
		return nil, unsupported(`a service or a method cannot contain "/"`)
	}
	return exactGRPCPath(service, method), nil
}

func exactGRPCPath(service, method string) *gatewayv1.HTTPPathMatch {
	kind, path := gatewayv1.PathMatchExact, "/"+service+"/"+method
	if method == "" {
		kind, path = gatewayv1.PathMatchPathPrefix, "/"+service
	} else if service == "" {
		kind, path = gatewayv1.PathMatchRegularExpression, "/"+anyName+"/"+regexp.QuoteMeta(method)
	}
	return &gatewayv1.HTTPPathMatch{Type: &kind, Value: &path}
}

// regexGRPCPath parses each expression alone, so that neither can reach into the other.
func regexGRPCPath(service, method string) (*gatewayv1.HTTPPathMatch, problems) {
	path := ""
	for _, expression := range []string{service, method} {
		tree, err := syntax.Parse(cmp.Or(expression, anyName), syntax.Perl)
		if err != nil {
			return nil, unsupported("%v", err)
		}
		dropAnchors(tree)
		path += "/(?:" + tree.String() + ")"
	}
	return &gatewayv1.HTTPPathMatch{Type: new(gatewayv1.PathMatchRegularExpression), Value: &path}, nil
}

// dropAnchors removes "^" and "$", which could never match inside a path.
func dropAnchors(tree *syntax.Regexp) {
	switch tree.Op {
	case syntax.OpBeginText, syntax.OpEndText, syntax.OpBeginLine, syntax.OpEndLine:
		tree.Op = syntax.OpEmptyMatch
	}
	for _, sub := range tree.Sub {
		dropAnchors(sub)
	}
}
