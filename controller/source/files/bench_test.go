package files

import (
	"fmt"
	"strings"
	"testing"
)

const typicalRoute = `---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: route-%[1]d
spec:
  parentRefs:
    - name: edge
  hostnames: [app-%[1]d.example.com]
  rules:
    - matches:
        - path: {type: PathPrefix, value: /api/%[1]d}
          headers:
            - {name: x-canary, value: "true"}
      backendRefs:
        - {name: canary-%[1]d, port: 80}
    - backendRefs:
        - {name: app-%[1]d, port: 80}
`

func manyRoutes(n int) []byte {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, typicalRoute, i)
	}
	return []byte(text.String())
}

func BenchmarkParse(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(n, "routes"), func(b *testing.B) {
			text := manyRoutes(n)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Parse("routes.yaml", text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkParseOneMoreRoute(b *testing.B) {
	before, after := parser{}.file("routes.yaml", manyRoutes(10_000)), manyRoutes(10_001)
	for b.Loop() {
		parser{before.memo}.file("routes.yaml", after)
	}
}
