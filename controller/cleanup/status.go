package cleanup

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/translate"
)

// resetGateways starts over after a conflict, as cleanup has no right to get one Gateway.
func (c cleaner) resetGateways(ctx context.Context) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		gateways, err := c.ourGateways(ctx)
		for _, gateway := range gateways {
			err = errors.Join(err, c.reset(ctx, &gateway))
		}
		return err
	})
}

func (c cleaner) ourGateways(ctx context.Context) ([]gatewayv1.Gateway, error) {
	var classes gatewayv1.GatewayClassList
	var gateways gatewayv1.GatewayList
	err := errors.Join(c.list(ctx, "GatewayClass", &classes), c.list(ctx, "Gateway", &gateways))
	return slices.DeleteFunc(gateways.Items, func(gateway gatewayv1.Gateway) bool {
		return !slices.ContainsFunc(classes.Items, func(class gatewayv1.GatewayClass) bool {
			return class.Name == string(gateway.Spec.GatewayClassName) && class.Spec.ControllerName == translate.ControllerName
		})
	}), err
}

func (c cleaner) reset(ctx context.Context, before *gatewayv1.Gateway) error {
	gateway, key := before.DeepCopy(), client.ObjectKeyFromObject(before)
	if unprogram(gateway); equality.Semantic.DeepEqual(gateway.Status, before.Status) {
		return nil
	}
	patch := client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
	switch err := patiently(func() error { return c.Client.Status().Patch(ctx, gateway, patch) }); {
	case err == nil:
		c.say("Reset the status of Gateway %s", key)
	case !apierrors.IsNotFound(err):
		return fmt.Errorf("reset the status of Gateway %s: %w", key, err)
	}
	return nil
}

func unprogram(gateway *gatewayv1.Gateway) {
	// A listener's condition and reason are spelt as the Gateway's are.
	condition := metav1.Condition{
		Type: string(gatewayv1.GatewayConditionProgrammed), Status: metav1.ConditionFalse, Reason: string(gatewayv1.GatewayReasonPending),
		Message: "Sluice has been removed from this cluster", ObservedGeneration: gateway.Generation,
	}
	gateway.Status.Addresses = nil
	meta.SetStatusCondition(&gateway.Status.Conditions, condition)
	for i := range gateway.Status.Listeners {
		meta.SetStatusCondition(&gateway.Status.Listeners[i].Conditions, condition)
	}
}
