package admission

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestNoSlipInAnEdgePolicyPasses(t *testing.T) {
	const (
		rest    = ", metadata: {name: p}, spec: {targetRefs: [{kind: HTTPRoute, name: r}], "
		policy  = "apiVersion: sluice.dev/v1alpha1, kind: EdgePolicy" + rest
		gateway = "apiVersion: sluice.dev/v1alpha1, kind: EdgePolicy, metadata: {name: p}, spec: {targetRefs: [{kind: Gateway, name: g}], "
		closed  = "access: {allow: []}"
		server  = "externalAuth: {backendRef: {name: s, port: 80}, "
	)
	for fields, want := range map[string]string{
		"apiVersion: sluice.dev/v1alpha1, kind: EdgePolcy" + rest + closed:          `has no kind "EdgePolcy"`,
		"apiVersion: sluice.io/v1alpha1, kind: edgepolicy" + rest + closed:          `has no kind "edgepolicy"`,
		"apiVersion: sluce.dev/v1alpha1, kind: EdgePolicy" + rest + closed:          "apiVersion: Unsupported value",
		"apiVersion: sluice.dev/v1, kind: EdgePolicy" + rest + closed:               "apiVersion: Unsupported value",
		"apiVersion: sluice.dev, kind: EdgePolicy" + rest + closed:                  "apiVersion: Unsupported value",
		strings.Replace(policy, "HTTPRoute", "HttpRoute", 1) + closed:               "kind: Unsupported value",
		strings.Replace(policy, "r}]", "r}, {kind: Gateway, name: g}]", 1) + closed: "routes cannot share a policy",
		policy: "needs at least one of",
		policy + "access: {alow: [10.0.0.1], deny: []}":             `unknown field "spec.access.alow"`,
		policy + "access: {allow: null, deny: []}":                  "spec.access.allow: Required value",
		policy + "basicAuth: null, " + closed:                       "spec.basicAuth: Required value",
		policy + "access: {}":                                       "needs allow or deny",
		policy + "access: {deny: [10.0.0.0/33]}":                    "must be an IP address or a range",
		policy + "access: {deny: ['::ffff:10.0.0.1']}":              "must be an IP address or a range",
		policy + "rateLimits: [{requests: 1, header: X-Key}]":       "header goes with by: Header",
		policy + "rateLimits: [{requests: 1, per: 0s}]":             "must be longer than zero",
		policy + "limits: {requestBodySize: 10m}":                   "spec.limits.requestBodySize",
		policy + "limits: {requestBodySize: -1}":                    "must not be negative",
		policy + "limits: {streams: 1}":                             "every target must be a Gateway",
		policy + "clients: {trustedProxies: [10.0.0.1]}":            "every target must be a Gateway",
		gateway + "clients: {proxyProtocol: true}":                  "trustedProxies: Required value",
		gateway + "limits: {headSize: 17Mi}":                        "must be from 256 to 16Mi",
		gateway + "limits: {headSize: 255}":                         "must be from 256 to 16Mi",
		policy + server + "protocol: GRPC, http: {}}":               "http needs protocol: HTTP",
		policy + server + "protocol: HTTP, signIn: {url: //other}}": "spec.externalAuth.signIn.url",
	} {
		if err := errors.Join(admit(t, fields+"}").Errors...); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s}: got %v, want %s", fields, err, want)
		}
	}
}
