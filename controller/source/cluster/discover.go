package cluster

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/gateway-api/pkg/consts"

	"sluice.dev/sluice/controller/api"
)

const (
	installGatewayCRDs = "kubectl apply --server-side -f https://github.com/kubernetes-sigs/gateway-api/releases/download/" +
		consts.BundleVersion + "/standard-install.yaml"
	installOurCRDs = "install or upgrade Sluice's Helm chart, or apply its deploy/install.yaml"

	retryPause       = 2 * time.Second  // while something that we need fails
	lookAgainPause   = 20 * time.Second // while a kind has no CRD
	discoveryTimeout = 30 * time.Second
)

// backoff doubles a wait up to longest. Jitter adds up to as much again, so
// that a cluster's nodes do not all return at once.
func backoff(longest time.Duration) *wait.Backoff {
	return &wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Jitter: 1, Steps: math.MaxInt, Cap: longest}
}

type missingKindsError []kind

func (e missingKindsError) Error() string { return "the cluster does not serve " + describe(e) }

// awaitAPI returns once the cluster serves every kind that is not optional, or ctx ends.
func (s *Source) awaitAPI(ctx context.Context) (served meta.RESTMapper, err error) {
	var reported string
	err = backoff(retryPause).DelayFunc().Until(ctx, true, true, func(context.Context) (bool, error) {
		var obstacle error
		if served, obstacle = s.discover(); obstacle == nil {
			obstacle = s.checkRequired(served)
		}
		if obstacle != nil && obstacle.Error() != reported {
			reported = obstacle.Error()
			s.logWaiting(obstacle)
		}
		return obstacle == nil, nil
	})
	return served, err
}

func (s *Source) checkRequired(served meta.RESTMapper) error {
	missing := slices.DeleteFunc(slices.Clone(s.kinds), func(k kind) bool {
		_, ok := k.resourceIn(served)
		return ok || k.optional
	})
	if len(missing) > 0 {
		return missingKindsError(missing)
	}
	return nil
}

func (s *Source) logWaiting(obstacle error) {
	switch missing, ok := errors.AsType[missingKindsError](obstacle); {
	case !ok:
		s.log.Warn("waiting for the API server", "error", obstacle)
	case slices.ContainsFunc(missing, func(k kind) bool { return k.Group != api.GroupVersion.Group }):
		s.log.Warn("waiting for the Gateway API CRDs", "error", obstacle, "install", installGatewayCRDs)
	default:
		s.log.Warn("waiting for Sluice's own CRDs", "error", obstacle, "install", installOurCRDs)
	}
}

func (s *Source) discover() (meta.RESTMapper, error) {
	impatient := *s.http
	impatient.Timeout = discoveryTimeout
	client, err := discovery.NewDiscoveryClientForConfigAndClient(s.config, &impatient)
	if err != nil {
		return nil, err
	}
	groups, err := restmapper.GetAPIGroupResources(client)
	if err != nil {
		return nil, err
	}
	return restmapper.NewDiscoveryRESTMapper(groups), nil
}

// resourceIn gives the kind's best served version, if it has one.
func (k kind) resourceIn(served meta.RESTMapper) (schema.GroupVersionResource, bool) {
	mapping, err := served.RESTMapping(k.GroupKind, k.versions...)
	if err != nil {
		return schema.GroupVersionResource{}, false
	}
	return mapping.Resource, true
}
