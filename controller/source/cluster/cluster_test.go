package cluster

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"sluice.dev/sluice/controller/objects"
)

// patience only bounds a failing test.
const patience = time.Minute

// A run is a running source, with what it has delivered and logged.
type run struct {
	t       *testing.T
	source  *Source
	batches chan []objects.Change
	logs    chan string
}

func start(t *testing.T, server *fakeAPIServer) *run { return startWith(t, server, Options{}) }

func startWith(t *testing.T, server *fakeAPIServer, options Options) *run {
	options.Kubeconfig = server.kubeconfig()
	r := &run{t: t, batches: make(chan []objects.Change, 1000), logs: make(chan string, 1000)}
	source, err := New(options, slog.New(slog.NewTextHandler(r, nil)))
	r.source = source
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- source.Run(t.Context(), func(batch []objects.Change) { r.batches <- batch }) }()
	t.Cleanup(func() {
		if err := receive(t, ended); err != nil {
			t.Errorf("Run returned %v when its context ended", err)
		}
	})
	return r
}

func (r *run) Write(line []byte) (int, error) {
	select {
	case r.logs <- string(line):
	default: // the libraries go on logging to the first test's run
	}
	return len(line), nil
}

func (r *run) awaitLog(text string) string {
	r.t.Helper()
	for {
		if line := receive(r.t, r.logs); strings.Contains(line, text) {
			return line
		}
	}
}

func (r *run) expect(want ...string) {
	r.t.Helper()
	expectBatch(r.t, receive(r.t, r.batches), want...)
}

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(patience):
		t.Fatal("timed out")
		panic("unreachable")
	}
}

func route(name, rest string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: HTTPRoute, metadata: {namespace: ns, name: %s}, %s}", gatewayV1, name, rest)
}

func TestFirstBatchHoldsEverything(t *testing.T) {
	server := newFakeAPIServer(t)
	server.installCRDs()
	var want []string
	for i := range 500 {
		server.send("ADDED", route(fmt.Sprint("r", i), ""))
		want = append(want, fmt.Sprint("+HTTPRoute r", i))
	}
	server.endLists("Service")
	r := start(t, server)

	select {
	case batch := <-r.batches:
		t.Fatalf("%d changes came before the Services were listed", len(batch))
	case <-time.After(300 * time.Millisecond):
	}
	server.send("ADDED", "{apiVersion: v1, kind: Service, metadata: {namespace: ns, name: r0}}")
	server.endList("v1", "Service")
	r.expect(append(want, "+Service r0")...)
}

func TestOnlyChangesThatMatterAreDelivered(t *testing.T) {
	server := newFakeAPIServer(t)
	server.installCRDs()
	server.endLists("")
	r := start(t, server)
	r.expect()

	server.send("ADDED", route("a", ""))
	r.expect("+HTTPRoute a")
	server.send("MODIFIED", route("a", "status: {parents: [{controllerName: example.com/other}]}"))
	server.send("ADDED", route("b", ""))
	r.expect("+HTTPRoute b")
	server.send("MODIFIED", route("a", "spec: {hostnames: [example.com]}"))
	r.expect("+HTTPRoute a")
	server.send("DELETED", route("a", ""))
	r.expect("-HTTPRoute a")
}

func TestEveryServedVersionArrivesAsV1(t *testing.T) {
	for _, k := range kindsFor(Options{}) {
		for _, version := range k.versions[1:] {
			server, apiVersion := newFakeAPIServer(t), k.Group+"/"+version
			server.installCRDs()
			server.served[gatewayV1] = slices.DeleteFunc(server.served[gatewayV1], func(name string) bool { return name == k.Kind })
			server.serve(apiVersion, k.Kind)
			c := trimCases[k.Kind]
			server.send("ADDED", fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: a}, %s}", apiVersion, k.Kind, c.wantBody))
			server.endLists("")

			batch := receive(t, start(t, server).batches)
			expectBatch(t, batch, "+"+k.Kind+" a")
			if !sameContent(decode(t, k, "{name: a}", c.wantBody), batch[0].Object) {
				t.Errorf("from %s came %#v", apiVersion, batch[0].Object)
			}
		}
	}
}

func TestCRDsInstalledLateAreWatched(t *testing.T) {
	server := newFakeAPIServer(t)
	server.installCRDs()
	server.endLists("")
	r := start(t, server)
	r.expect()
	r.awaitLog("TCPRoute v1 or v1alpha2")

	for _, kind := range []string{"TCPRoute", "GRPCRoute"} {
		server.send("ADDED", "{apiVersion: "+gatewayV1+", kind: "+kind+", metadata: {name: a}}")
		server.endList(gatewayV1, kind)
		server.serve(gatewayV1, kind)
		r.expect("+" + kind + " a")
	}
}

func TestZone(t *testing.T) {
	server := newFakeAPIServer(t)
	server.installCRDs()
	for node, want := range map[string]string{"zoned": "east", "forbidden": "", "failing": "", "absent": "", "a/b": ""} {
		var log strings.Builder
		source := &Source{config: &rest.Config{Host: server.URL}, http: server.Client(), log: slog.New(slog.NewTextHandler(&log, nil))}
		if got := source.Zone(t.Context(), node); got != want || strings.Contains(log.String(), "WARN") != (want == "") {
			t.Errorf("node %s is in zone %q, want %q; log: %s", node, got, want, &log)
		}
	}
}

func TestWaitsForTheServerAndThenTheCRDs(t *testing.T) {
	server := newFakeAPIServer(t)
	server.broken.Store(true)
	r := start(t, server)
	if line := r.awaitLog("waiting for the API server"); !strings.Contains(line, server.URL) {
		t.Errorf("the server is not named in %s", line)
	}

	server.broken.Store(false)
	if line := r.awaitLog("waiting for the Gateway API CRDs"); !strings.Contains(line, "HTTPRoute v1") || !strings.Contains(line, "kubectl apply") {
		t.Errorf("the kinds or the remedy are not named in %s", line)
	}

	server.serve(gatewayV1, "GatewayClass", "Gateway", "HTTPRoute", "ReferenceGrant")
	if line := r.awaitLog("waiting for Sluice's own CRDs"); !strings.Contains(line, "Placement") || !strings.Contains(line, "chart") {
		t.Errorf("the kind or the remedy is not named in %s", line)
	}

	server.serve(sluiceV1, "Placement") // as when the pods are upgraded before the CRDs
	if line := r.awaitLog(`does not serve EdgePolicy v1alpha1"`); !strings.Contains(line, "chart") {
		t.Errorf("the remedy is not named in %s", line)
	}

	server.serve(sluiceV1, "EdgePolicy")
	server.endLists("")
	r.expect()
}

func TestStopsWhileWaitingWithoutDelivering(t *testing.T) {
	source, err := New(Options{Kubeconfig: newFakeAPIServer(t).kubeconfig()}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	zone := make(chan string)
	go func() { zone <- source.Zone(ctx, "zoned") }()
	if err := source.Run(ctx, func([]objects.Change) { t.Error("delivered without the CRDs") }); err != nil {
		t.Error(err)
	}
	if got := receive(t, zone); got != "" {
		t.Errorf("got zone %q without the CRDs", got)
	}
}

func TestBadKubeconfigIsRefused(t *testing.T) {
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	for text, want := range map[string]string{
		"":  "no cluster is configured",
		"[": "error loading config file",
		`{clusters: [{name: c, cluster: {server: "https://127.0.0.1:1", certificate-authority-data: YmFk}}],
		  contexts: [{name: c, context: {cluster: c}}], current-context: c}`: "root certificates",
	} {
		path := filepath.Join(t.TempDir(), "kubeconfig")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		t.Setenv("KUBECONFIG", path)
		if _, err := New(Options{}, slog.New(slog.DiscardHandler)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("kubeconfig %q gave %v, want %q", text, err, want)
		}
	}
}

// sameContent reports whether two trimmed objects differ only in their version.
func sameContent(before, after objects.Object) bool {
	before = before.DeepCopyObject().(objects.Object)
	before.SetResourceVersion(after.GetResourceVersion())
	return reflect.DeepEqual(before, after)
}
