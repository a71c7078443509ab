package cluster

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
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

var discoveryBackoff = wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: math.MaxInt, Cap: 5 * time.Second}

// servedAPI ties each kind's Go type to the version that the cluster serves.
type servedAPI struct {
	mapper meta.RESTMapper
	scheme *runtime.Scheme
}

type missingKindsError []string

func (e missingKindsError) Error() string {
	return fmt.Sprintf("the cluster does not serve %s", strings.Join(e, ", "))
}

// awaitAPI returns once the cluster serves every kind, or ctx ends.
func (s *Source) awaitAPI(ctx context.Context) (api servedAPI, err error) {
	var reported string
	err = discoveryBackoff.DelayFunc().Until(ctx, true, true, func(context.Context) (bool, error) {
		var obstacle error
		if api, obstacle = s.discover(); obstacle != nil && obstacle.Error() != reported {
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

func (s *Source) discover() (servedAPI, error) {
	client, err := discovery.NewDiscoveryClientForConfig(s.config)
	if err != nil {
		return servedAPI{}, err
	}
	groups, err := restmapper.GetAPIGroupResources(client)
	if err != nil {
		return servedAPI{}, err
	}
	return chooseVersions(restmapper.NewDiscoveryRESTMapper(groups))
}

func chooseVersions(mapper meta.RESTMapper) (servedAPI, error) {
	api := servedAPI{mapper: mapper, scheme: runtime.NewScheme()}
	var missing missingKindsError
	for _, kind := range kinds {
		if !api.register(kind) {
			missing = append(missing, kind.Kind+" "+strings.Join(kind.versions, " or "))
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
