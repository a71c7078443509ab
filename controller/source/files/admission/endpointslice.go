package admission

import (
	"cmp"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const maxEndpoints = 1000

func prepareEndpointSlice(slice *discoveryv1.EndpointSlice) field.ErrorList {
	errs := prepareEndpointPorts(field.NewPath("ports"), slice.Ports)
	errs = append(errs, oneOf(field.NewPath("addressType"), slice.AddressType,
		discoveryv1.AddressTypeFQDN, discoveryv1.AddressTypeIPv4, discoveryv1.AddressTypeIPv6)...)
	path := field.NewPath("endpoints")
	if len(slice.Endpoints) > maxEndpoints {
		return append(errs, field.TooMany(path, len(slice.Endpoints), maxEndpoints))
	}
	for i, endpoint := range slice.Endpoints {
		errs = append(errs, validateAddresses(path.Index(i).Child("addresses"), endpoint.Addresses, slice.AddressType)...)
	}
	return errs
}

func prepareEndpointPorts(path *field.Path, ports []discoveryv1.EndpointPort) (errs field.ErrorList) {
	names := sets.New[string]()
	for i := range ports {
		port, at := &ports[i], path.Index(i)
		port.Name = cmp.Or(port.Name, new(""))
		port.Protocol = cmp.Or(port.Protocol, new(corev1.ProtocolTCP))
		errs = append(errs, validatePortName(at.Child("name"), *port.Name, names)...)
		errs = append(errs, validateProtocols(at, *port.Protocol, port.AppProtocol)...)
		if port.Port != nil {
			errs = append(errs, validatePortNumber(at.Child("port"), *port.Port)...)
		}
	}
	return errs
}

func validateAddresses(path *field.Path, addresses []string, family discoveryv1.AddressType) (errs field.ErrorList) {
	if len(addresses) == 0 {
		return field.ErrorList{field.Required(path, "must contain at least 1 address")}
	}
	if family == discoveryv1.AddressTypeIPv4 || family == discoveryv1.AddressTypeIPv6 {
		for i, address := range addresses {
			errs = append(errs, invalid(path.Index(i), address, checkEndpointIP(address, family))...)
		}
	}
	return errs
}

// checkEndpointIP differs from the API server in allowing loopback.
func checkEndpointIP(address string, family discoveryv1.AddressType) []string {
	ip, err := netip.ParseAddr(address)
	switch {
	case err != nil, ip.Zone() != "", ip.Is4In6(), ip.Is4() != (family == discoveryv1.AddressTypeIPv4):
		return []string{"must be an " + string(family) + " address"}
	case ip.IsUnspecified(), ip.IsLinkLocalUnicast(), ip.IsLinkLocalMulticast():
		return []string{"may not be unspecified or link-local"}
	}
	return nil
}
