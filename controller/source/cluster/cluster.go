// Package cluster is the source that watches a Kubernetes API server.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"sluice.dev/sluice/controller/objects"
)

// Options says which cluster to watch.
type Options struct {
	// Kubeconfig is a file's path. If it is empty, $KUBECONFIG, ~/.kube/config
	// and the pod's service account are tried in that order.
	Kubeconfig string
}

// Source implements objects.Source.
type Source struct {
	config *rest.Config
	log    *slog.Logger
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
	config, err := loadConfig(options.Kubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS = -1 // the server's priority and fairness does the limiting
	return &Source{config: config, log: log.With("server", config.Host)}, nil
}

func loadConfig(kubeconfig string) (*rest.Config, error) {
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
	return config, nil
}

// Run waits as long as it takes for the API server and the Gateway API's CRDs.
// A batch holds each object once, in no particular order.
func (s *Source) Run(ctx context.Context, deliver func([]objects.Change)) error {
	ctx, stopWatching := context.WithCancel(ctx)
	defer stopWatching()

	changes := newBacklog()
	err := inBackground(ctx, func() error { return s.startWatching(ctx, changes) })
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("watch %s: %w", s.config.Host, err)
	}
	changes.drain(ctx, deliver)
	return nil
}

// inBackground waits for work only until ctx ends. Discovery and the informers'
// back-off cannot be interrupted, and must never hold up a shutdown.
func inBackground(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-done:
		return err
	}
}
