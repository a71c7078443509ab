package cluster

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

const (
	gatewayV1 = "gateway.networking.k8s.io/v1"
	sluiceV1  = "sluice.dev/v1alpha1"
)

// A fakeAPIServer speaks just enough for informers: discovery, and one
// streamed list per kind. The end-to-end tests use the real one.
type fakeAPIServer struct {
	*httptest.Server
	t      *testing.T
	broken atomic.Bool // every request gets a 503

	mu      sync.Mutex
	served  map[string][]string    // kinds, by API version
	streams map[string]chan []byte // watch events, by kind
	version int
	asked   sync.Map // each path's last query
}

func newFakeAPIServer(t *testing.T) *fakeAPIServer {
	s := &fakeAPIServer{t: t, served: map[string][]string{}, streams: map[string]chan []byte{}}
	for _, kind := range slices.Concat(kindsFor(Options{}), kindsFor(Options{Role: Controller})) {
		s.streams[kind.Kind] = make(chan []byte, 1000)
	}
	s.serve("v1", "Namespace", "Service", "ConfigMap", "Secret", "Pod", "Node")
	s.serve("discovery.k8s.io/v1", "EndpointSlice")
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

func (s *fakeAPIServer) serve(apiVersion string, kinds ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.served[apiVersion] = append(s.served[apiVersion], kinds...)
}

// withdraw stops serving a kind, and ends its watch.
func (s *fakeAPIServer) withdraw(apiVersion, kind string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.served[apiVersion] = slices.DeleteFunc(s.served[apiVersion], func(name string) bool { return name == kind })
	close(s.streams[kind])
	s.streams[kind] = make(chan []byte, 1000)
}

func (s *fakeAPIServer) installCRDs() {
	s.serve(gatewayV1, "GatewayClass", "Gateway", "HTTPRoute", "ReferenceGrant")
	s.serve(sluiceV1, "EdgePolicy", "Placement", "NodeReport")
}

func (s *fakeAPIServer) kubeconfig() string {
	path := filepath.Join(s.t.TempDir(), "kubeconfig")
	text := fmt.Sprintf("{clusters: [{name: c, cluster: {server: %q}}], contexts: [{name: c, context: {cluster: c}}], current-context: c}", s.URL)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
	return path
}

// send queues a watch event for a YAML object, under a new resource version.
func (s *fakeAPIServer) send(event, manifest string) {
	var object map[string]any
	if err := yaml.Unmarshal([]byte(manifest), &object); err != nil {
		s.t.Fatal(err)
	}
	s.version++
	object["metadata"].(map[string]any)["resourceVersion"] = fmt.Sprint(s.version)
	line, err := json.Marshal(map[string]any{"type": event, "object": object})
	if err != nil {
		s.t.Fatal(err)
	}
	s.streams[object["kind"].(string)] <- line
}

// endLists ends the initial list of every served kind but the one named.
func (s *fakeAPIServer) endLists(except string) {
	for apiVersion, kinds := range s.served {
		for _, kind := range kinds {
			if kind != except {
				s.endList(apiVersion, kind)
			}
		}
	}
}

func (s *fakeAPIServer) endList(apiVersion, kind string) {
	s.send("BOOKMARK", fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {annotations: {%s: "true"}}}`,
		apiVersion, kind, metav1.InitialEventsAnnotationKey))
}

func (s *fakeAPIServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if s.broken.Load() {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	s.asked.Store(r.URL.Path, r.URL.Query())
	w.Header().Set("Content-Type", "application/json")
	switch found := s.paths()[r.URL.Path].(type) {
	case nil:
		http.NotFound(w, r)
	case int:
		w.WriteHeader(found)
	case chan []byte:
		stream(w, r, found)
	default:
		_ = json.NewEncoder(w).Encode(found)
	}
}

func (s *fakeAPIServer) awaitQuery(path string) url.Values {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if query, ok := s.asked.Load(path); ok {
			return query.(url.Values)
		}
	}
	s.t.Fatalf("nobody asked for %s", path)
	return nil
}

// paths maps each URL path to its document, its event stream or its error status.
func (s *fakeAPIServer) paths() map[string]any {
	s.mu.Lock()
	defer s.mu.Unlock()
	groups := &metav1.APIGroupList{}
	paths := map[string]any{"/api": metav1.APIVersions{Versions: []string{"v1"}}, "/apis": groups}
	paths["/api/v1/nodes/forbidden"], paths["/api/v1/nodes/failing"] = http.StatusForbidden, http.StatusInternalServerError
	paths["/api/v1/nodes/zoned"] = json.RawMessage(`{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "zoned", "labels": {"topology.kubernetes.io/zone": "east"}}}`)
	for apiVersion, kinds := range s.served {
		prefix, resources := "/api/v1", &metav1.APIResourceList{GroupVersion: apiVersion}
		if group, version, ok := strings.Cut(apiVersion, "/"); ok {
			prefix = "/apis/" + apiVersion
			addGroupVersion(groups, group, metav1.GroupVersionForDiscovery{GroupVersion: apiVersion, Version: version})
		}
		for _, kind := range kinds {
			resources.APIResources = append(resources.APIResources, metav1.APIResource{Name: strings.ToLower(kind), Kind: kind})
			paths[prefix+"/"+strings.ToLower(kind)] = s.streams[kind]
			paths[prefix+"/namespaces/sluice-system/"+strings.ToLower(kind)] = s.streams[kind]
		}
		paths[prefix] = resources
	}
	return paths
}

func addGroupVersion(list *metav1.APIGroupList, group string, version metav1.GroupVersionForDiscovery) {
	for i := range list.Groups {
		if list.Groups[i].Name == group {
			list.Groups[i].Versions = append(list.Groups[i].Versions, version)
			return
		}
	}
	list.Groups = append(list.Groups, metav1.APIGroup{Name: group, Versions: []metav1.GroupVersionForDiscovery{version}})
}

func stream(w http.ResponseWriter, r *http.Request, events <-chan []byte) {
	for {
		w.(http.Flusher).Flush()
		select {
		case event, open := <-events:
			if !open {
				return
			}
			_, _ = w.Write(event)
		case <-r.Context().Done():
			return
		}
	}
}
