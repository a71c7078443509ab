package translate

import (
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/matcher"
)

var pathKinds = map[gatewayv1.PathMatchType]matcher.PathKind{
	gatewayv1.PathMatchExact:             matcher.PathExact,
	gatewayv1.PathMatchPathPrefix:        matcher.PathPrefix,
	gatewayv1.PathMatchRegularExpression: matcher.PathRegex,
}

// readHTTPMatches leaves out a match that cannot be evaluated. Guessing at a
// broader one would take requests from rules that have nothing wrong.
func (r *rule) readHTTPMatches(specs []gatewayv1.HTTPRouteMatch) {
	for i, spec := range orOneEmpty(specs) {
		r.addMatch(i, spec)
	}
}

func (r *rule) addMatch(i int, spec gatewayv1.HTTPRouteMatch) (ok bool) {
	match, found := httpMatch(spec)
	if r.invalid.add(found, "matches[%d]", i); found == nil {
		r.matches = append(r.matches, match)
	}
	r.lostMatch = r.lostMatch || found != nil
	return found == nil
}

func httpMatch(spec gatewayv1.HTTPRouteMatch) (match matcher.Match, found problems) {
	pathType, path := httpPath(spec)
	pathKind, known := pathKinds[pathType]
	if !known {
		found.add(unsupported("unknown type %q", pathType), "path")
	}
	match = matcher.Match{PathKind: pathKind, Path: path, Method: string(orZero(spec.Method))}
	for i, header := range spec.Headers {
		found.add(addCondition(&match.Headers, header.Type, header.Name, header.Value), "headers[%d]", i)
	}
	for i, param := range spec.QueryParams {
		found.add(addCondition(&match.Query, param.Type, param.Name, param.Value), "queryParams[%d]", i)
	}
	if err := match.Validate(); err != nil && found == nil {
		found = unsupported("%v", err)
	}
	return match, found
}

func httpPath(spec gatewayv1.HTTPRouteMatch) (gatewayv1.PathMatchType, string) {
	path := orZero(spec.Path)
	return ptr.Deref(path.Type, gatewayv1.PathMatchPathPrefix), ptr.Deref(path.Value, "/")
}

// addCondition serves headers and query parameters, whose types have the same values.
func addCondition[Type, Name ~string](conditions *[]matcher.Condition, kind *Type, name Name, value string) problems {
	how := gatewayv1.HeaderMatchType(ptr.Deref(kind, Type(gatewayv1.HeaderMatchExact)))
	regex := how == gatewayv1.HeaderMatchRegularExpression
	if !regex && how != gatewayv1.HeaderMatchExact {
		return unsupported("unknown type %q", how)
	}
	*conditions = append(*conditions, matcher.Condition{Name: string(name), Value: value, Regex: regex})
	return nil
}
