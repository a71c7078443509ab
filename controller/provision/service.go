package provision

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/address"
	"sluice.dev/sluice/controller/api"
)

var gatewayKind = schema.GroupVersion(gatewayv1.GroupVersion).WithKind("Gateway")

// settleServices gives the Gateways that it has looked at.
func (p *Provisioner) settleServices() []name {
	due := bySeniority(take(&p.dueService), p.gateways)
	for _, gateway := range due {
		if g := p.gateways[gateway]; p.needsService(g) {
			p.serviceKeeper.Keep(gateway, p.serviceFor(g, p.services.assign(g)))
			continue
		} else if g != nil {
			g.service = nil
		}
		p.services.chosen.set(gateway)
		p.serviceKeeper.Keep(gateway)
	}
	p.serviceKeeper.Flush()
	p.dueObservation.Insert(due...)
	return due
}

// needsService takes into account that only a headless Service may be without ports.
func (p *Provisioner) needsService(g *gateway) bool {
	return g != nil && g.grant != nil && (p.options.Plan.Mode != address.Service || len(g.grant.ports) > 0)
}

func (p *Provisioner) serviceFor(g *gateway, key name) *corev1.Service {
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: key.Namespace, Name: key.Name,
			Labels: overlay(g.Labels, g.ownLabels()), Annotations: overlay(g.Annotations),
			OwnerReferences: controlledBy(gatewayKind, &metav1.ObjectMeta{Name: g.name.Name, UID: g.UID}),
		},
		Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeClusterIP, ClusterIP: corev1.ClusterIPNone, Ports: p.servicePorts(g)},
	}
	if p.options.Plan.Mode == address.Service {
		p.expose(g, service)
	}
	recordOwned(&service.ObjectMeta, sharedFieldsSet(&service.Spec)...)
	return service
}

func (g *gateway) ownLabels() map[string]string {
	return map[string]string{
		api.ManagedByLabel:                 api.Manager,
		gatewayv1.GatewayNameLabelKey:      labelValue(g.name.Name),
		gatewayv1.GatewayClassNameLabelKey: labelValue(g.Class),
	}
}

// expose turns a headless Service into that of Service mode.
func (p *Provisioner) expose(g *gateway, service *corev1.Service) {
	options, spec := p.options.Service, &service.Spec
	service.Annotations = overlay(service.Annotations, options.Annotations)
	spec.Type, spec.ClusterIP, spec.IPFamilyPolicy = options.Type, "", unlessEmpty(options.IPFamilyPolicy)
	if spec.Type != corev1.ServiceTypeClusterIP {
		spec.ExternalTrafficPolicy = corev1.ServiceExternalTrafficPolicyLocal
	}
	if spec.Type == corev1.ServiceTypeLoadBalancer {
		spec.LoadBalancerClass, spec.LoadBalancerIP = unlessEmpty(options.LoadBalancerClass), p.loadBalancerIP(g)
		for _, prefix := range options.SourceRanges {
			spec.LoadBalancerSourceRanges = append(spec.LoadBalancerSourceRanges, prefix.String())
		}
	}
}

// loadBalancerIP stays as it was while the Gateway cannot be served.
func (p *Provisioner) loadBalancerIP(g *gateway) string {
	if !g.servable() && g.service != nil {
		ip, err := netip.ParseAddr(g.service.Spec.LoadBalancerIP)
		if err != nil || !p.options.Plan.Allows(ip) || !slices.Contains(ownedIn(&g.service.ObjectMeta), ownedIP) {
			return ""
		}
		return ip.String()
	}
	if len(g.Addresses) == 0 {
		return ""
	}
	return g.Addresses[0].String()
}

func (p *Provisioner) servicePorts(g *gateway) (ports []corev1.ServicePort) {
	add := func(port api.Port, target int32) {
		ports = append(ports, corev1.ServicePort{
			Name: fmt.Sprintf("%s-%d", strings.ToLower(string(port.Protocol)), port.Number),
			Port: port.Number, Protocol: port.Protocol, TargetPort: intstr.FromInt32(cmp.Or(target, port.Number)),
		})
	}
	if p.options.Plan.Mode == address.Pool {
		for _, port := range g.Ports {
			add(port, 0)
		}
	}
	for _, placed := range g.grant.ports {
		add(placed.Port, placed.TargetPort)
	}
	return ports
}

func unlessEmpty[T ~string](text T) *T {
	if text == "" {
		return nil
	}
	return &text
}
