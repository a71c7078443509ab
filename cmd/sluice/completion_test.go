package main

import (
	"strings"
	"testing"
)

func TestCompletion(t *testing.T) {
	// The directives: 0 is any file, 4 none, 6 none and no space, 8 files of these types, 16 folders.
	for typed, want := range map[string]string{
		"explain ":                       "http:// https:// tls:// tcp:// udp:// :6",
		"explain -X ":                    "GET HEAD POST PUT PATCH DELETE OPTIONS :4",
		"explain -H ":                    ":4",
		"explain --client ":              ":4",
		"explain -f ":                    "yaml yml json :8",
		"explain --kubeconfig ":          ":0",
		"check -o ":                      "text json :4",
		"check -f a.yaml ":               "yaml yml json :8",
		"check -f a.yaml --backend ":     ":4",
		"doctor ":                        ":4",
		"doctor --pin-dir ":              ":16",
		"serve -f a.yaml --fast-path ":   "on off :4",
		"node --address-mode ":           "service pool node :4",
		"explain -f testdata --gateway ": "default/edge default/inner :4",

		"explain --kubeconfig " + kubeconfigFor(t, "https://unused.invalid") + " --context ": "test :4",
	} {
		if got := strings.Fields(succeed(t, strings.Split("__complete "+typed, " ")...)); strings.Join(got, " ") != want {
			t.Errorf("%q completes to %q, want %q", typed, got, want)
		}
	}
}
