//go:build e2e

package test

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"sigs.k8s.io/gateway-api/pkg/consts"
)

func checkRefused(t *testing.T, want, values string, flags ...string) {
	t.Helper()
	if _, err := template(values, flags...); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s %v: got %v, want a refusal with %q", values, flags, err, want)
	}
}

func TestBadValuesAreRefusedByName(t *testing.T) {
	for values, want := range map[string]string{
		"adresses: {}":                                          "adresses",
		"node: {toleration: []}":                                "toleration",
		"controller: {resources: {limit: {}}}":                  "limit",
		"addresses: {mode: pool}":                               "mode",
		"image: {tag: 1.10}":                                    "tag",
		"image: {repository: 'sluice:1'}":                       "repository",
		"node: {drainTimeoutSeconds: -1}":                       "drainTimeoutSeconds",
		"node: {maxSurge: 0}":                                   "maxSurge",
		"service: {annotations: {a: true}}":                     "annotations",
		"service: {annotations: {a=b: c}}":                      "a=b",
		"service: {sourceRanges: [any]}":                        `service.sourceRanges: "any" is not a CIDR`,
		"service: {type: NodePort, sourceRanges: [10.0.0.0/8]}": "need service.type LoadBalancer",
		"addresses: {mode: Pool}":                               "Pool mode needs a CIDR",
		"addresses: {mode: Pool, staticPool: [192.0.2.1]}":      `addresses.staticPool: "192.0.2.1" is not a CIDR`,
		poolMode + "node: {ebpf: false}":                        "Pool mode needs node.ebpf",
		"addresses: {mode: Node, nodePorts: []}":                "Node mode needs a port",
	} {
		checkRefused(t, want, values)
	}
}

func TestBadPortsAreRefused(t *testing.T) {
	for _, ports := range []string{"0", "-1", "65536", "http", "90-80", "80-", "1-65536", "1-2-3"} {
		checkRefused(t, fmt.Sprintf("%q is not a port", ports), "addresses: {nodePorts: ["+ports+"]}")
	}
}

func TestCIDRsAreJudgedAsGoDoes(t *testing.T) {
	for _, cidr := range []string{
		"0.0.0.0/0", "255.249.199.9/32", "::/0", "::1/128", "2001:DB8::/64", "1:2:3:4:5:6:7:8/128", "1::3:4:5:6:7:8/128",
		"10.0.0.16/28", "10.0.0.8/28", "10.0.0.8/29", "10.0.0.4/29", "10.0.0.4/30", "10.0.0.2/30", "10.0.0.1/31", "10.0.1.0/16",
		"fd00::1:0/112", "fd00::1:0/111", "fd00::C0/122", "fd00::1/64", "fc00::/7", "fd00::/7",
		"", "10.0.0.0/33", "10.0.0.256/32", "10.0.0/24", "10.0.0.01/32", "10.0.0.0/08", "10.0.0.0/8,10.0.0.0/8", "10.0.0.0/8\n",
		"::/129", "1::2::/64", "1:2:3:4:5:6:7/64", "1:2:3:4::5:6:7:8/64", "12345::/64", "fe80::%eth0/64",
	} {
		values := fmt.Sprintf("addresses: {mode: Pool, pool: [%q]}", cidr)
		if prefix, err := netip.ParsePrefix(cidr); err != nil {
			checkRefused(t, fmt.Sprintf("addresses.pool: %q is not a CIDR", cidr), values)
		} else if prefix != prefix.Masked() {
			checkRefused(t, fmt.Sprintf("%q does not begin its range", cidr), values)
		} else {
			render(t, values)
		}
	}
}

func TestSharedNamespacesAreRefused(t *testing.T) {
	for _, shared := range []string{"default", "kube-system"} {
		checkRefused(t, "a namespace of its own", "", "--namespace", shared)
	}
}

func TestMissingGatewayAPIIsExplained(t *testing.T) {
	const cluster, gatewayAPI = "--api-versions=apps/v1/Deployment", "--api-versions=gateway.networking.k8s.io/v1/GatewayClass"
	checkRefused(t, consts.BundleVersion+"/standard-install.yaml", "", cluster)
	equal(t, "has the class", render(t, "", cluster, gatewayAPI)["GatewayClass/sluice"] != nil, true)
	equal(t, "the class, when not wanted", render(t, "gatewayClass: {create: false}", cluster)["GatewayClass/sluice"], nil)
}
