package main

import (
	"strings"
	"testing"

	"sluice.dev/sluice/dataplane"
)

func TestControllerRefusesBadFlags(t *testing.T) {
	for flag, want := range map[string]string{
		"--service-type=Headless":    "must be one of [LoadBalancer NodePort ClusterIP]",
		"--ip-family-policy=Both":    "must be one of [SingleStack",
		"--service-annotation=key":   "must be KEY=VALUE",
		"--service-annotation=a b=c": `Invalid value: "a b"`,
		"--address-mode=pool":        "needs --pool",
		"--service-annotation=a=b,c": "kubeconfig", // gets as far as that
	} {
		var output strings.Builder
		args := []string{"controller", "--kubeconfig", t.TempDir() + "/absent", flag}
		if code := run(t.Context(), args, dataplane.Options{}, &output, &output); code != 1 || !strings.Contains(output.String(), want) {
			t.Errorf("%s gave status %d and %q, want %q", flag, code, &output, want)
		}
	}
}
