package admission

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func prepareService(service *corev1.Service) field.ErrorList {
	spec, path := &service.Spec, field.NewPath("spec")
	defaultService(spec)
	errs := validateServiceType(path, spec)
	if spec.TrafficDistribution != nil {
		errs = append(errs, oneOf(path.Child("trafficDistribution"), *spec.TrafficDistribution,
			"PreferClose", corev1.ServiceTrafficDistributionPreferSameZone, corev1.ServiceTrafficDistributionPreferSameNode)...)
	}
	return append(errs, validateServicePorts(path.Child("ports"), spec.Ports)...)
}

func defaultService(spec *corev1.ServiceSpec) {
	spec.Type = cmp.Or(spec.Type, corev1.ServiceTypeClusterIP)
	spec.SessionAffinity = cmp.Or(spec.SessionAffinity, corev1.ServiceAffinityNone)
	for i := range spec.Ports {
		port := &spec.Ports[i]
		port.Protocol = cmp.Or(port.Protocol, corev1.ProtocolTCP)
		if port.TargetPort == intstr.FromInt32(0) || port.TargetPort == intstr.FromString("") {
			port.TargetPort = intstr.FromInt32(port.Port)
		}
	}
}

func validateServiceType(path *field.Path, spec *corev1.ServiceSpec) field.ErrorList {
	external := spec.Type == corev1.ServiceTypeExternalName
	switch {
	case external && spec.ExternalName == "":
		return field.ErrorList{field.Required(path.Child("externalName"), "")}
	case !external && spec.ClusterIP != corev1.ClusterIPNone && len(spec.Ports) == 0:
		return field.ErrorList{field.Required(path.Child("ports"), "")}
	}
	return oneOf(path.Child("type"), spec.Type,
		corev1.ServiceTypeClusterIP, corev1.ServiceTypeExternalName, corev1.ServiceTypeLoadBalancer, corev1.ServiceTypeNodePort)
}

func validateServicePorts(path *field.Path, ports []corev1.ServicePort) (errs field.ErrorList) {
	names, numbers := sets.New[string](), sets.New[string]()
	for i, port := range ports {
		at := path.Index(i)
		if port.Name == "" && len(ports) > 1 {
			errs = append(errs, field.Required(at.Child("name"), "a Service with several ports names them all"))
		} else {
			errs = append(errs, validatePortName(at.Child("name"), port.Name, names)...)
		}
		errs = append(errs, validatePortNumber(at.Child("port"), port.Port)...)
		errs = append(errs, validateProtocols(at, port.Protocol, port.AppProtocol)...)
		errs = append(errs, validateTargetPort(at.Child("targetPort"), port)...)
		errs = append(errs, unique(at, fmt.Sprintf("%d/%s", port.Port, port.Protocol), numbers)...)
	}
	return errs
}

func validateTargetPort(path *field.Path, port corev1.ServicePort) field.ErrorList {
	switch target := port.TargetPort; {
	case target.Type == intstr.String:
		return invalid(path, target.StrVal, validation.IsValidPortName(target.StrVal))
	case target.IntVal != port.Port:
		return validatePortNumber(path, target.IntVal)
	}
	return nil
}

func validatePortName(path *field.Path, name string, seen sets.Set[string]) field.ErrorList {
	errs := unique(path, name, seen)
	if name != "" {
		errs = append(errs, invalid(path, name, validation.IsDNS1123Label(name))...)
	}
	return errs
}

func validatePortNumber(path *field.Path, number int32) field.ErrorList {
	return invalid(path, number, validation.IsValidPortNum(int(number)))
}

func validateProtocols(port *field.Path, transport corev1.Protocol, application *string) field.ErrorList {
	errs := oneOf(port.Child("protocol"), transport, corev1.ProtocolSCTP, corev1.ProtocolTCP, corev1.ProtocolUDP)
	if application != nil {
		errs = append(errs, invalid(port.Child("appProtocol"), *application, validation.IsQualifiedName(*application))...)
	}
	return errs
}

func unique(path *field.Path, value string, seen sets.Set[string]) field.ErrorList {
	if seen.Has(value) {
		return field.ErrorList{field.Duplicate(path, value)}
	}
	seen.Insert(value)
	return nil
}
