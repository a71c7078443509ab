package node

import (
	"context"
	"log/slog"
	"maps"
	"slices"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/objects"
)

// OnceListed is for Service mode. It holds a source back, which keeps the pod unready, until
// the controller has put the pod in the Gateways' EndpointSlices. Without the controller, a
// rollout would otherwise go on to replace every pod that kube-proxy knows of.
func OnceListed(source objects.Source, pod types.UID, log *slog.Logger) objects.Source {
	return &onceListed{Source: source, pod: pod, log: log}
}

type onceListed struct {
	objects.Source
	pod types.UID
	log *slog.Logger
}

func (o *onceListed) Run(ctx context.Context, deliver func([]objects.Change)) error {
	held, logged := map[objects.Key]objects.Change{}, false // held is nil once delivered
	return o.Source.Run(ctx, func(changes []objects.Change) {
		if held == nil {
			deliver(changes)
			return
		}
		keepLatest(held, changes)
		if all := slices.Collect(maps.Values(held)); o.isListed(all) {
			held = nil
			deliver(all)
		} else if !logged {
			logged = true
			o.log.Info("waiting for the controller to add this pod to the Gateways' EndpointSlices")
		}
	})
}

func keepLatest(held map[objects.Key]objects.Change, changes []objects.Change) {
	for _, change := range changes {
		if key := objects.KeyOf(change.Object); change.Deleted {
			delete(held, key)
		} else {
			held[key] = change
		}
	}
}

// isListed takes one slice as proof that the controller works, so that a Gateway whose slices
// cannot be written holds up no other. With no slice at all there is no traffic to lose.
func (o *onceListed) isListed(all []objects.Change) bool {
	none := true
	for _, change := range all {
		slice, ok := change.Object.(*discoveryv1.EndpointSlice)
		if !ok || slice.Labels[discoveryv1.LabelManagedBy] != api.SliceManager {
			continue
		}
		if none = false; slices.ContainsFunc(slice.Endpoints, o.isPod) {
			return true
		}
	}
	return none
}

func (o *onceListed) isPod(endpoint discoveryv1.Endpoint) bool {
	return endpoint.TargetRef != nil && endpoint.TargetRef.UID == o.pod
}
