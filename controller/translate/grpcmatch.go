package translate

import (
	"cmp"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/matcher"
)

// grpcRank is how many characters a match has in its service and its method.
// More win, the service's first.
type grpcRank struct{ service, method int }

func (a grpcRank) compare(b grpcRank) int { return cmp.Or(a.service-b.service, a.method-b.method) }

// readGRPCMatches turns each method into the path "/service/method" of its calls.
func (r *rule) readGRPCMatches(specs []gatewayv1.GRPCRouteMatch) {
	for i, spec := range orOneEmpty(specs) {
		method := orZero(spec.Method)
		path, found := grpcPath(method)
		r.invalid.add(found, "matches[%d]: method", i)
		if found == nil && r.addMatch(i, gatewayv1.HTTPRouteMatch{Path: path, Headers: mapped(spec.Headers, asHTTPHeaderMatch)}) {
			r.ranks = append(r.ranks, grpcRank{len(orZero(method.Service)), len(orZero(method.Method))})
		}
	}
}

func asHTTPHeaderMatch(spec gatewayv1.GRPCHeaderMatch) gatewayv1.HTTPHeaderMatch {
	return gatewayv1.HTTPHeaderMatch{Type: (*gatewayv1.HeaderMatchType)(spec.Type), Name: gatewayv1.HTTPHeaderName(spec.Name), Value: spec.Value}
}

const anyName = "[^/]+"

func grpcPath(spec gatewayv1.GRPCMethodMatch) (*gatewayv1.HTTPPathMatch, problems) {
	service, method := orZero(spec.Service), orZero(spec.Method)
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
	// Protocol Buffers mark a full name with a leading dot, which calls do not have.
	return exactGRPCPath(strings.TrimPrefix(service, "."), method), nil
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

// maxGRPCExpression bounds what one route can make rankGRPC add to the others.
const maxGRPCExpression = 8 << 10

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
	if len(path) > maxGRPCExpression {
		return nil, unsupported("the expressions take %d bytes with their character classes written out, over the limit of %d", len(path), maxGRPCExpression)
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

// rankGRPC has the matcher follow GRPCRoute's precedence. Its own order of
// paths, which is exact, longest expression, longest prefix, already does so
// while there is no expression. Otherwise whole services become expressions
// too, and all are padded with a flag group that changes nothing, to lengths
// in the order of their ranks.
func rankGRPC(entries []matcher.Entry[*config.Rule], ranks []grpcRank) {
	if !slices.ContainsFunc(entries, func(e matcher.Entry[*config.Rule]) bool { return e.Match.PathKind == matcher.PathRegex }) {
		return
	}
	longest := 0
	for i := range entries {
		match := &entries[i].Match
		if match.PathKind == matcher.PathPrefix && ranks[i].service > 0 {
			match.PathKind, match.Path = matcher.PathRegex, regexp.QuoteMeta(match.Path)+"/"+anyName
		}
		longest = max(longest, len(match.Path))
	}
	distinct := slices.Compact(slices.SortedFunc(slices.Values(ranks), grpcRank.compare))
	for i := range entries {
		if match := &entries[i].Match; match.PathKind == matcher.PathRegex {
			place, _ := slices.BinarySearchFunc(distinct, ranks[i], grpcRank.compare)
			match.Path += "(?s" + strings.Repeat("s", longest-len(match.Path)+place) + ")"
		}
	}
}
