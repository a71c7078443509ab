package translate

import (
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/dataplane/config"
)

// appendMirror leaves out a mirror that does not resolve, and the rule goes on.
func (r *rule) appendMirror(res *routeResolver, mirrors []config.Mirror, spec *gatewayv1.HTTPRequestMirrorFilter, place string) []config.Mirror {
	numerator, denominator, invalid := mirroredShare(spec)
	if r.invalid.add(invalid, "%s", place); invalid != nil {
		return mirrors
	}
	service, unresolved := r.use(res, spec.BackendRef)
	if r.unresolved.add(unresolved, "%s", place); unresolved != nil || numerator == 0 {
		return mirrors
	}
	return append(mirrors, config.Mirror{Service: service, Numerator: uint32(numerator), Denominator: uint32(denominator)})
}

func mirroredShare(spec *gatewayv1.HTTPRequestMirrorFilter) (numerator, denominator int32, invalid problems) {
	switch {
	case spec == nil:
		return 0, 0, missingSettings
	case spec.Fraction == nil:
		numerator, denominator = ptr.Deref(spec.Percent, 100), 100
	case spec.Percent == nil:
		numerator, denominator = spec.Fraction.Numerator, ptr.Deref(spec.Fraction.Denominator, 100)
	default:
		return 0, 0, unsupported("percent and fraction cannot be combined")
	}
	if numerator < 0 || denominator < max(1, numerator) {
		invalid = unsupported("%d in %d is not a share of the requests", numerator, denominator)
	}
	return numerator, denominator, invalid
}
