package translate

import (
	"fmt"
	"net/http"
	"slices"

	"golang.org/x/net/http/httpguts"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/dataplane/config"
)

func incompatible(cause string) problems {
	return problemf(gatewayv1.RouteReasonIncompatibleFilters, "%s", cause)
}

var missingSettings = unsupported("its settings are missing")

// readHTTPFilters reads the filters of a rule, or of one of its backends.
func (r *rule) readHTTPFilters(res *routeResolver, of *gatewayv1.HTTPRouteRule, field string, specs []gatewayv1.HTTPRouteFilter) (filters config.Filters) {
	for i, spec := range specs {
		place := fmt.Sprintf("%s[%d] (%s)", field, i, spec.Type)
		switch spec.Type {
		case gatewayv1.HTTPRouteFilterRequestMirror:
			filters.Mirrors = r.appendMirror(res, filters.Mirrors, spec.RequestMirror, place)
		case gatewayv1.HTTPRouteFilterExternalAuth:
			r.addAuthFilter(res, &filters, spec.ExternalAuth, place)
		default:
			r.invalid.add(addHTTPFilter(&filters, spec, of.Matches), "%s", place)
		}
		if ref := spec.ExtensionRef; ref != nil {
			r.unresolved.add(problemf(gatewayv1.RouteReasonInvalidKind,
				"%s is not a known kind of filter", groupKind(ref.Group, ref.Kind)), "%s[%d].extensionRef", field, i)
		}
	}
	if filters.Redirect != nil && filters.Rewrite != nil {
		r.invalid.add(incompatible("RequestRedirect and URLRewrite cannot be combined"), "%s", field)
	}
	return filters
}

// checkAfter checks a backend's filters against its rule's, which run first.
func checkAfter(rule, backend config.Filters) problems {
	switch {
	case rule.Rewrite != nil && backend.Redirect != nil, rule.Redirect != nil && backend.Rewrite != nil:
		return incompatible("RequestRedirect and URLRewrite cannot be combined, and the rule has the other")
	case orZero(rule.Rewrite).Path != nil && orZero(backend.Rewrite).Path != nil:
		return incompatible("the rule's own URLRewrite already replaces the path")
	case rule.CORS != nil && backend.CORS != nil:
		return incompatible("the rule has a CORS filter of its own")
	}
	return nil
}

func addHTTPFilter(filters *config.Filters, spec gatewayv1.HTTPRouteFilter, matches []gatewayv1.HTTPRouteMatch) problems {
	switch spec.Type {
	case gatewayv1.HTTPRouteFilterRequestHeaderModifier:
		return setFilter(&filters.RequestHeaders, spec.RequestHeaderModifier, headerEdit)
	case gatewayv1.HTTPRouteFilterResponseHeaderModifier:
		return setFilter(&filters.ResponseHeaders, spec.ResponseHeaderModifier, headerEdit)
	case gatewayv1.HTTPRouteFilterRequestRedirect:
		return setFilter(&filters.Redirect, spec.RequestRedirect, ruleMatches(matches).redirect)
	case gatewayv1.HTTPRouteFilterURLRewrite:
		return setFilter(&filters.Rewrite, spec.URLRewrite, ruleMatches(matches).rewrite)
	case gatewayv1.HTTPRouteFilterCORS:
		return setFilter(&filters.CORS, spec.CORS, readCORS)
	case gatewayv1.HTTPRouteFilterExtensionRef:
		return incompatible("this filter is not supported")
	}
	return unsupported("unknown type")
}

func setFilter[Spec, Filter any](slot **Filter, spec *Spec, build func(*Spec) (*Filter, problems)) (found problems) {
	switch {
	case *slot != nil:
		return incompatible("this filter cannot be repeated")
	case spec == nil:
		return missingSettings
	}
	*slot, found = build(spec)
	return found
}

func headerEdit(spec *gatewayv1.HTTPHeaderFilter) (*config.HeaderEdit, problems) {
	edit, err := config.NewHeaderEdit(headers(spec.Set), headers(spec.Add), spec.Remove)
	if err != nil {
		return nil, unsupported("%v", err)
	}
	return edit, nil
}

func headers(specs []gatewayv1.HTTPHeader) (list []config.Header) {
	for _, spec := range specs {
		list = append(list, config.Header{Name: string(spec.Name), Value: spec.Value})
	}
	return list
}

// ruleMatches builds the filters that may replace the prefix which a rule matched.
type ruleMatches []gatewayv1.HTTPRouteMatch

var redirectStatuses = []int{
	http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect,
}

func (m ruleMatches) redirect(spec *gatewayv1.HTTPRequestRedirectFilter) (*config.Redirect, problems) {
	target, found := m.rewrite(&gatewayv1.HTTPURLRewriteFilter{Hostname: spec.Hostname, Path: spec.Path})
	port, portOK := portNumber(orZero(spec.Port))
	redirect := &config.Redirect{
		Status: ptr.Deref(spec.StatusCode, http.StatusFound), Scheme: orZero(spec.Scheme), Host: target.Host, Port: port, Path: target.Path,
	}
	if !slices.Contains(redirectStatuses, redirect.Status) {
		found.add(unsupported("%d is not a redirect", redirect.Status), "statusCode")
	}
	if !slices.Contains([]string{"", "http", "https"}, redirect.Scheme) {
		found.add(unsupported("%q is neither http nor https", redirect.Scheme), "scheme")
	}
	if spec.Port != nil && !portOK {
		found.add(unsupported("%d is out of range", *spec.Port), "port")
	}
	return redirect, found
}

func (m ruleMatches) rewrite(spec *gatewayv1.HTTPURLRewriteFilter) (rewrite *config.Rewrite, found problems) {
	rewrite = &config.Rewrite{Host: string(orZero(spec.Hostname))}
	if !httpguts.ValidHostHeader(rewrite.Host) {
		found.add(unsupported("%q is not a host", rewrite.Host), "hostname")
	}
	if spec.Path != nil {
		var inPath problems
		rewrite.Path, inPath = m.pathEdit(spec.Path)
		found.add(inPath, "path")
	}
	return rewrite, found
}

func (m ruleMatches) pathEdit(spec *gatewayv1.HTTPPathModifier) (*config.PathEdit, problems) {
	switch spec.Type {
	case gatewayv1.FullPathHTTPPathModifier:
		return config.ReplaceFullPath(orZero(spec.ReplaceFullPath)), nil
	case gatewayv1.PrefixMatchHTTPPathModifier:
		kind, prefix := httpPath(orOneEmpty(m)[0])
		if len(m) > 1 || kind != gatewayv1.PathMatchPathPrefix {
			return nil, unsupported("ReplacePrefixMatch needs the rule to have exactly one match, of type PathPrefix")
		}
		return config.ReplacePrefix(prefix, orZero(spec.ReplacePrefixMatch)), nil
	}
	return nil, unsupported("unknown type %q", spec.Type)
}
