package provision

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"sluice.dev/sluice/controller/address"
	"sluice.dev/sluice/controller/translate"
)

// ObservationOf says what has become of a Gateway's Demand, as of the last Settle.
func (p *Provisioner) ObservationOf(gatewayName types.NamespacedName) translate.Observation {
	seen := translate.Observation{Nodes: p.reports.of(gatewayName)}
	g := p.gateways[gatewayName]
	if g == nil || g.grant == nil {
		return seen
	}
	seen.Unusable, seen.Unassigned = g.grant.unusable, cmp.Or(g.grant.unassigned, causeOf(p.placementKeeper.Failure(g.name)))
	if p.options.Plan.Mode == address.Service {
		p.observeService(g, &seen)
	}
	return seen
}

func (p *Provisioner) observeService(g *gateway, seen *translate.Observation) {
	kind, awaited := p.options.Service.Type, "waiting for its Service"
	if g.service != nil && g.service.DeletionTimestamp == nil && !isHeadless(g.service) && g.service.Spec.Type == kind {
		seen.LoadBalancer = addressesOfService(g.service)
		awaited = fmt.Sprintf("waiting for a load balancer to give Service %s an address", g.service.Name)
	}
	if len(seen.LoadBalancer) > 0 {
		awaited = ""
	}
	seen.Unassigned = cmp.Or(seen.Unassigned, causeOf(p.serviceKeeper.Failure(g.name)), causeOf(p.sliceKeeper.Failure(g.name)), awaited)
	if len(g.Addresses) > 0 && kind != corev1.ServiceTypeLoadBalancer {
		seen.Unusable = fmt.Sprintf("this installation of Sluice makes %s Services, which cannot ask for %s", kind, g.Addresses[0])
	}
}

func addressesOfService(service *corev1.Service) (addresses []string) {
	if !isLoadBalancer(service) {
		return service.Spec.ClusterIPs
	}
	for _, ingress := range service.Status.LoadBalancer.Ingress {
		for _, value := range []string{ingress.IP, ingress.Hostname} {
			if value != "" && !slices.Contains(addresses, value) {
				addresses = append(addresses, value)
			}
		}
	}
	return addresses
}

func causeOf(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
