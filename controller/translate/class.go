package translate

import (
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/address"
)

// class is a GatewayClass that names us.
type class struct {
	generation int64
	rejected   problems
}

func (t *Translator) storeClass(object *gatewayv1.GatewayClass, present bool) {
	var c *class
	if present && object.Spec.ControllerName == ControllerName {
		c = &class{generation: object.Generation}
		if ref := object.Spec.ParametersRef; ref != nil {
			c.rejected.add(unsupportedParameters(ref.Kind, ref.Name), "parametersRef")
		}
	}
	if t.inputs.classes.Put(object.Name, c, c != nil) {
		put(t.classes, object.Name, c)
		t.batch.touched.add(ID{Kind: kindGatewayClass, Name: object.Name})
	}
}

func unsupportedParameters(kind gatewayv1.Kind, name string) problems {
	return problemf(gatewayv1.GatewayReasonInvalidParameters, "%s %q cannot be used, as Sluice takes no parameters", kind, name)
}

func (c *class) status(plan address.Plan) *gatewayv1.GatewayClassStatus {
	return &gatewayv1.GatewayClassStatus{
		Conditions:        observed(c.generation, condition(gatewayv1.GatewayClassConditionStatusAccepted, c.rejected, "Sluice serves this class")),
		SupportedFeatures: supportedFeatures(plan),
	}
}
