package provision

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// serviceBook knows the cluster's Services, and which name is each Gateway's.
type serviceBook struct {
	seen    map[name]*corev1.Service
	madeFor relation[name, name] // from a Service of ours to the Gateway that it names
	chosen  relation[name, name] // from a Gateway to its Service
}

func newServiceBook() *serviceBook {
	return &serviceBook{map[name]*corev1.Service{}, newRelation[name, name](), newRelation[name, name]()}
}

// see gives the Gateway that has this Service's name, if one does.
func (b *serviceBook) see(service *corev1.Service, deleted bool) []name {
	key := client.ObjectKeyFromObject(service)
	put(b.seen, key, service, !deleted)
	if deleted || !isOurMaking(service) {
		b.madeFor.set(key)
	} else {
		b.madeFor.set(key, gatewayOf(service))
	}
	return b.chosen.subjects[key].UnsortedList()
}

// isOurMaking also knows a Service that has lost our label. Its owner alone would not
// tell, as a Gateway's former controller may have left one.
func isOurMaking(service *corev1.Service) bool {
	return isLabelledOurs(service) || len(ownedIn(&service.ObjectMeta)) > 0 && owningGateway(service) != nil
}

func owningGateway(service *corev1.Service) *metav1.OwnerReference {
	if owner := metav1.GetControllerOfNoCopy(service); owner != nil && owner.Kind == gatewayKind.Kind {
		return owner
	}
	return nil
}

func gatewayOf(service *corev1.Service) name {
	if owner := owningGateway(service); owner != nil {
		return name{Namespace: service.Namespace, Name: owner.Name}
	}
	return name{Namespace: service.Namespace, Name: service.Labels[gatewayv1.GatewayNameLabelKey]}
}

// assign gives the name of a Gateway's Service, and brings g.service up to date.
func (b *serviceBook) assign(g *gateway) name {
	key := b.choose(g)
	b.chosen.set(g.name, key)
	// One that has lost all our marks comes without its status, until they are back.
	if seen := b.seen[key]; seen == nil || isOurMaking(seen) {
		g.service = seen
	}
	return key
}

// choose never renames a Service that exists, as that would lose its address.
func (b *serviceBook) choose(g *gateway) name {
	for key := range b.chosen.items[g.name] {
		if seen := b.seen[key]; seen == nil || b.madeFor.items[key].Has(g.name) || g.service != nil && g.service.UID == seen.UID {
			return key
		}
	}
	if made := slices.DeleteFunc(slices.Collect(maps.Keys(b.madeFor.subjects[g.name])), b.chosen.has); len(made) > 0 {
		return slices.MinFunc(made, func(x, y name) int {
			return cmp.Or(b.seen[x].CreationTimestamp.Compare(b.seen[y].CreationTimestamp.Time), cmp.Compare(x.Name, y.Name))
		})
	}
	for try := 0; ; try++ {
		if key := (name{Namespace: g.name.Namespace, Name: serviceName(g.name.Name, g.Class, try)}); b.seen[key] == nil && !b.chosen.has(key) {
			return key
		}
	}
}

var leadingLetter = regexp.MustCompile(`^[a-z]`)

// serviceName gives a different DNS-1035 label for each try.
func serviceName(gateway, class string, try int) string {
	plain := gateway + "-" + class
	if try == 0 && validation.IsDNS1035Label(plain) == nil {
		return plain
	}
	if !leadingLetter.MatchString(plain) {
		plain = "gw-" + plain
	}
	return withHash(strings.ReplaceAll(plain, ".", "-"), fmt.Sprintf("%s/%s/%d", gateway, class, try))
}

// labelValue fits a name, which may have 253 characters, into a label's 63.
func labelValue(text string) string {
	if len(text) <= validation.LabelValueMaxLength {
		return text
	}
	return withHash(text, text)
}

func withHash(text, seed string) string {
	sum := digest(seed)
	suffix := fmt.Sprintf("-%x", sum[:4])
	return text[:min(len(text), validation.DNS1035LabelMaxLength-len(suffix))] + suffix
}
