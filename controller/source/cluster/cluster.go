// Package cluster is the source that watches a Kubernetes API server.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/objects"
)

// Role decides which kinds are watched, and what is kept of each.
type Role int

// docs/cluster.md lists what each role reads.
const (
	Node Role = iota
	Controller
)

// Options says which cluster to watch, and for whom.
type Options struct {
	// Kubeconfig is as for LoadConfig.
	Kubeconfig string
	// Namespace is Sluice's own. The default is api.DefaultNamespace.
	Namespace string
	Role      Role
	// HostPorts gives the Controller every pod that has a hostPort, besides Sluice's.
	HostPorts bool
}

// Source implements objects.Source. It may be run again after a Run has returned.
type Source struct {
	config *rest.Config
	http   *http.Client // shared by discovery and the watches
	role   Role
	kinds  []kind
	log    *slog.Logger

	resources sync.Map // a kind's name to the schema.GroupVersionResource last watched
}

// The Kubernetes libraries keep their loggers in unguarded globals.
var redirectLibraryLogs sync.Once

// New reads the cluster's address and credentials, and does not yet connect.
// The first call also sends the Kubernetes libraries' logs to log.
func New(options Options, log *slog.Logger) (*Source, error) {
	redirectLibraryLogs.Do(func() {
		klog.SetSlogLogger(log)
		ctrllog.SetLogger(logr.FromSlogHandler(log.Handler()))
	})
	config, err := LoadConfig(options.Kubeconfig)
	if err != nil {
		return nil, err
	}
	options.Namespace = cmp.Or(options.Namespace, api.DefaultNamespace)
	s := &Source{config: config, role: options.Role, kinds: kindsFor(options), log: log.With("server", config.Host)}
	s.http, err = rest.HTTPClientFor(config)
	return s, err
}

// dialTimeout is short because the kernel's pauses between SYNs double, and a dial
// that began in an outage would be slow to notice its end.
const dialTimeout = 5 * time.Second

// LoadConfig reads a kubeconfig file. If the path is empty, $KUBECONFIG,
// ~/.kube/config and the pod's service account are tried in that order.
func LoadConfig(kubeconfig string) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: give --kubeconfig, set KUBECONFIG, or run in a pod with a service account")
	}
	if err == nil {
		_, err = rest.TransportFor(config) // a bad certificate is not worth waiting for
	}
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	config.QPS = -1 // the server's priority and fairness does the limiting
	config.UserAgent = api.Manager
	config.Dial = (&net.Dialer{Timeout: dialTimeout}).DialContext
	return config, nil
}

// Config gives a copy of the cluster's address and credentials, for other clients.
func (s *Source) Config() *rest.Config { return rest.CopyConfig(s.config) }

// Resource says where the server has a kind of which an object has been delivered.
// Its version may be older than that of the object's Go type, and may change.
func (s *Source) Resource(kind string) schema.GroupVersionResource {
	found, _ := s.resources.Load(kind)
	resource, _ := found.(schema.GroupVersionResource)
	return resource
}

// Run waits as long as it takes for the API server and the CRDs.
// A batch holds each object once, in no particular order.
func (s *Source) Run(ctx context.Context, deliver func([]objects.Change)) error {
	changes := newBacklog()
	inBackground(ctx, func() { s.startWatching(ctx, changes) })
	changes.drain(ctx, deliver)
	return nil
}

// inBackground waits for work only until ctx ends. Discovery cannot be
// interrupted, and must never hold up a shutdown.
func inBackground(ctx context.Context, work func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	select {
	case <-ctx.Done():
	case <-done:
	}
}
