package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"sluice.dev/sluice/controller/source/cluster"
)

// apiServer is spoken to by path.
type apiServer struct{ client rest.Interface }

func connect() (apiServer, error) {
	config, err := cluster.LoadConfig("")
	if err != nil {
		return apiServer{}, err
	}
	config.UserAgent = "scale"
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return apiServer{}, err
	}
	return apiServer{client.RESTClient()}, nil
}

func (a apiServer) create(ctx context.Context, collection, manifest string) error {
	body, err := yaml.YAMLToJSON([]byte(manifest))
	if err != nil {
		return err
	}
	return a.client.Post().AbsPath(collection).SetHeader("Content-Type", "application/json").Body(body).Do(ctx).Error()
}

// set gives a value to the field at a JSON pointer.
func (a apiServer) set(ctx context.Context, collection, name, pointer string, value any) error {
	body, err := json.Marshal([]map[string]any{{"op": "add", "path": pointer, "value": value}})
	if err != nil {
		return err
	}
	return a.client.Patch(types.JSONPatchType).AbsPath(collection, name).Body(body).Do(ctx).Error()
}

func (a apiServer) remove(ctx context.Context, collection, name string) error {
	return a.client.Delete().AbsPath(collection, name).Do(ctx).Error()
}

func (a apiServer) get(ctx context.Context, path string, into any) error {
	body, err := a.client.Get().AbsPath(path).DoRaw(ctx)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return json.Unmarshal(body, into)
}

// cached looks in the server's cache, which is what feeds its watches.
func (a apiServer) cached(ctx context.Context, collection, name string) error {
	return a.client.Get().AbsPath(collection, name).Param("resourceVersion", "0").Do(ctx).Error()
}

// writes counts every client's writes so far, but for the Leases that tick by themselves.
func (a apiServer) writes(ctx context.Context) (total float64, err error) {
	page, err := a.client.Get().AbsPath("/metrics").SetHeader("Accept", "text/plain").DoRaw(ctx)
	for line := range strings.Lines(string(page)) {
		series, count, _ := strings.Cut(strings.TrimSpace(line), "} ")
		if strings.HasPrefix(series, "apiserver_request_total{") && isWrite(series) && !strings.Contains(series, `resource="leases"`) {
			n, _ := strconv.ParseFloat(count, 64)
			total += n
		}
	}
	return total, err
}

func isWrite(series string) bool {
	_, verb, _ := strings.Cut(series, `verb="`)
	verb, _, _ = strings.Cut(verb, `"`)
	return verb != "GET" && verb != "LIST" && verb != "WATCH"
}
