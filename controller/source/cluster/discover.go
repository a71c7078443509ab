package cluster

import (
	"context"
	"errors"
	"math"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/gateway-api/pkg/consts"
)

const installCRDs = "kubectl apply --server-side -f https://github.com/kubernetes-sigs/gateway-api/releases/download/" +
	consts.BundleVersion + "/standard-install.yaml"

// backoff doubles a wait up to about longest, and at most half as much again.
func backoff(longest time.Duration) wait.DelayFunc {
	return wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: math.MaxInt, Cap: longest}.DelayFunc()
}

// servedAPI ties each kind's Go type to the version that the cluster serves.
type servedAPI struct {
	mapper         meta.RESTMapper
	scheme         *runtime.Scheme
	served, absent []kind
}

type missingKindsError []kind

func (e missingKindsError) Error() string { return "the cluster does not serve " + describe(e) }

// awaitAPI returns once the cluster serves every kind that is not optional, or ctx ends.
func (s *Source) awaitAPI(ctx context.Context) (api servedAPI, err error) {
	var reported string
	err = backoff(5*time.Second).Until(ctx, true, true, func(context.Context) (bool, error) {
		var obstacle error
		if api, obstacle = s.discover(kinds); obstacle != nil && obstacle.Error() != reported {
			reported = obstacle.Error()
			s.logWaiting(obstacle)
		}
		return obstacle == nil, nil
	})
	return api, err
}

func (s *Source) logWaiting(obstacle error) {
	if _, ok := errors.AsType[missingKindsError](obstacle); ok {
		s.log.Warn("waiting for the Gateway API CRDs", "error", obstacle, "install", installCRDs)
	} else {
		s.log.Warn("waiting for the API server", "error", obstacle)
	}
}

func (s *Source) discover(wanted []kind) (servedAPI, error) {
	client, err := discovery.NewDiscoveryClientForConfig(s.config)
	if err != nil {
		return servedAPI{}, err
	}
	groups, err := restmapper.GetAPIGroupResources(client)
	if err != nil {
		return servedAPI{}, err
	}
	return chooseVersions(restmapper.NewDiscoveryRESTMapper(groups), wanted)
}

func chooseVersions(mapper meta.RESTMapper, wanted []kind) (servedAPI, error) {
	api := servedAPI{mapper: mapper, scheme: runtime.NewScheme()}
	var missing missingKindsError
	for _, kind := range wanted {
		switch {
		case api.register(kind):
			api.served = append(api.served, kind)
		case kind.optional:
			api.absent = append(api.absent, kind)
		default:
			missing = append(missing, kind)
		}
	}
	if len(missing) > 0 {
		return servedAPI{}, missing
	}
	return api, nil
}

// register adds kind to the scheme in its best served version, if it has one.
func (api servedAPI) register(kind kind) bool {
	mapping, err := api.mapper.RESTMapping(kind.GroupKind, kind.versions...)
	if err != nil {
		return false
	}
	version := mapping.GroupVersionKind.GroupVersion()
	api.scheme.AddKnownTypes(version, kind.object, kind.list)
	metav1.AddToGroupVersion(api.scheme, version)
	return true
}
