package translate

import (
	"cmp"
	"strings"

	"golang.org/x/net/http/httpguts"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/dataplane/config"
)

const defaultCORSMaxAge = 5

func readCORS(spec *gatewayv1.HTTPCORSFilter) (cors *config.CORS, found problems) {
	cors = &config.CORS{
		Origins:       checkedTexts(&found, "allowOrigins", spec.AllowOrigins, isOrigin),
		Methods:       checkedTexts(&found, "allowMethods", spec.AllowMethods, httpguts.ValidHeaderFieldName),
		Headers:       checkedTexts(&found, "allowHeaders", spec.AllowHeaders, httpguts.ValidHeaderFieldName),
		ExposeHeaders: checkedTexts(&found, "exposeHeaders", spec.ExposeHeaders, httpguts.ValidHeaderFieldName),
		Credentials:   orZero(spec.AllowCredentials),
		MaxAge:        int(cmp.Or(spec.MaxAge, defaultCORSMaxAge)),
	}
	if cors.MaxAge < 0 {
		found.add(unsupported("%d is negative", cors.MaxAge), "maxAge")
	}
	return cors, found
}

func checkedTexts[Text ~string](found *problems, field string, specs []Text, valid func(string) bool) (texts []string) {
	for i, spec := range specs {
		if !valid(string(spec)) {
			found.add(unsupported("%q is malformed", spec), "%s[%d]", field, i)
		}
		texts = append(texts, string(spec))
	}
	return texts
}

func isOrigin(text string) bool {
	scheme, host, _ := strings.Cut(text, "://")
	return text == "*" || (scheme == "http" || scheme == "https") && host != "" && httpguts.ValidHostHeader(host)
}
