package leader

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestAStandbyIsReadyOnceItHasReachedTheLease(t *testing.T) {
	c := &Controller{election: &election{}}
	c.metrics = newMetrics(&c.writer)
	expect := func(path string, code int, text string) {
		t.Helper()
		response := httptest.NewRecorder()
		c.Handler().ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
		if response.Code != code || !strings.Contains(response.Body.String(), text) {
			t.Errorf("%s gave %d %s, want %d %s", path, response.Code, response.Body, code, text)
		}
	}
	expect("/healthz", http.StatusOK, "ok")
	expect("/readyz", http.StatusServiceUnavailable, "waiting for the API server")
	c.election.reached.Store(true)
	expect("/readyz", http.StatusOK, "ok")
	expect("/metrics", http.StatusOK, "sluice_controller_leader 0")

	for result, err := range map[string]error{"ok": nil, "conflict": apierrors.NewConflict(schema.GroupResource{}, "a", nil), "error": errors.New("denied")} {
		_ = c.metrics.count("Gateway", err)
		expect("/metrics", http.StatusOK, `sluice_controller_writes_total{kind="Gateway",result="`+result+`"} 1`)
	}
}
