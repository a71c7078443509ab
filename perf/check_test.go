package perf

import (
	"bytes"
	"crypto/md5"
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"sluice.dev/sluice/perf/report"
	"sluice.dev/sluice/perf/workload"
)

var upload = workload.Workload{
	Requests:     []workload.Request{{Method: http.MethodPost, URI: "/a?b", Body: "sent", Backend: "app"}},
	ResponseSize: 32,
}

// fakeGateway answers as a sound gateway and backend would, and then spoils the answer.
type fakeGateway func(*httptest.ResponseRecorder)

func (spoil fakeGateway) RoundTrip(request *http.Request) (*http.Response, error) {
	answer := httptest.NewRecorder()
	if request.Host != workload.Host {
		answer.Code = http.StatusNotFound
	}
	body, err := io.ReadAll(request.Body)
	if digest := md5.Sum(body); request.Header.Get("X-Check") == base64.RawURLEncoding.EncodeToString(digest[:]) {
		answer.Header().Set("Seen-Body-Intact", "1")
	}
	answer.Header().Set("Seen-Backend", "app")
	answer.Header().Set("Seen-Request", request.Method+" "+request.URL.RequestURI())
	answer.Header().Set("Seen-Host", request.Host)
	for _, header := range (checker{workload: upload}).forwarded() {
		answer.Header().Set("Seen-"+header.Name, header.Value)
	}
	answer.Body.WriteString(upload.Response("app"))
	spoil(answer)
	return answer.Result(), err
}

func checkerOf(gateway fakeGateway, w workload.Workload) checker {
	return checker{client: &http.Client{Transport: gateway}, workload: w, address: "gateway"}
}

func TestAFeatureThatIsIgnoredFailsItsCheck(t *testing.T) {
	plain := fakeGateway(func(*httptest.ResponseRecorder) {})
	with := func(feature workload.Feature) checker {
		w := upload
		w.Feature = feature
		return checkerOf(plain, w)
	}
	expectError(t, with(workload.Filters).checkAll(t.Context()), `X-Team ""`)
	expectError(t, with(workload.TrustedProxy).checkAll(t.Context()), workload.TrueClient)
	expectError(t, with(workload.Weights).checkAll(t.Context()), "all reached one backend")
	expectError(t, with(workload.RateLimit).checkRefusal(t.Context()), "status is 200, want 429")
	expectError(t, checkSideWork(with(workload.AccessLog).workload, report.Figures{}), "0.00 lines")
	expectError(t, checkSideWork(with(workload.Mirror).workload, report.Figures{BackendRequests: 1}), "1.00 requests")
}

func TestChecksCatchEachFault(t *testing.T) {
	check := func(gateway fakeGateway) error {
		return checkerOf(gateway, upload).checkAll(t.Context())
	}
	seen := func(name, value string) fakeGateway {
		return func(r *httptest.ResponseRecorder) { r.Header().Set("Seen-"+name, value) }
	}
	if err := check(func(*httptest.ResponseRecorder) {}); err != nil {
		t.Fatalf("a sound gateway: %v", err)
	}
	for want, gateway := range map[string]fakeGateway{
		"status is 502":                     func(r *httptest.ResponseRecorder) { r.Code = http.StatusBadGateway },
		"another host":                      func(r *httptest.ResponseRecorder) { r.Code = http.StatusOK },
		"body is 31 bytes":                  func(r *httptest.ResponseRecorder) { r.Body.Truncate(31) },
		"body is 32 bytes":                  func(r *httptest.ResponseRecorder) { r.Body.Bytes()[31] = '!' },
		`Backend "other"`:                   seen("Backend", "other"),
		`Request "POST /a"`:                 seen("Request", "POST /a"),
		`Body-Intact ""`:                    seen("Body-Intact", ""),
		`X-Forwarded-For "from-the-client"`: seen("X-Forwarded-For", "from-the-client"),
	} {
		expectError(t, check(gateway), want)
	}
}

func TestACallNeedsItsStatusInTheTrailers(t *testing.T) {
	call := upload
	call.Protocol = workload.GRPC
	check := func(status string) error {
		gateway := fakeGateway(func(r *httptest.ResponseRecorder) {
			r.Body = bytes.NewBufferString(call.Response("app"))
			r.Header().Set(http.TrailerPrefix+"Grpc-Status", status)
		})
		return checkerOf(gateway, call).checkAll(t.Context())
	}
	if err := check("0"); err != nil {
		t.Error(err)
	}
	expectError(t, check("14"), `grpc-status "14"`)
}
