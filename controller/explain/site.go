// Package explain says what Sluice would do with a request, and why. The engine's own
// exchange decides (see proxy.Stage); this package finds the port, and puts the
// decision and the rules that lost into words.
package explain

import (
	"reflect"
	"slices"
	"strings"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/translate"
)

// Site is a configuration, from files or from a cluster.
type Site struct {
	*translate.Translator
	// Ignored has a line for each manifest that is meant for another gateway.
	Ignored []string

	ids      []translate.ID
	policies []*api.EdgePolicy
	statuses
}

func idOf(object objects.Object) translate.ID {
	return translate.ID{Kind: reflect.TypeOf(object).Elem().Name(), Namespace: object.GetNamespace(), Name: object.GetName()}
}

func idNamed(kind, fullName string) translate.ID {
	namespace, name, _ := strings.Cut(fullName, "/")
	return translate.ID{Kind: kind, Namespace: namespace, Name: name}
}

// NewSite translates objects.
func NewSite(loaded []objects.Object, options translate.Options) *Site {
	s := &Site{Translator: translate.New(options)}
	changes := make([]objects.Change, len(loaded))
	for i, object := range loaded {
		changes[i].Object = object
		s.ids = append(s.ids, idOf(object))
		if policy, ok := object.(*api.EdgePolicy); ok {
			s.policies = append(s.policies, policy)
		}
	}
	s.Apply(changes)
	return s
}

// Gateways names those that are ours.
func (s *Site) Gateways() (names []string) {
	for _, id := range s.ids {
		if name, isGateway := id.Gateway(); isGateway {
			if _, ours := s.ReportOf(id); ours {
				names = append(names, name.String())
			}
		}
	}
	slices.Sort(names)
	return names
}

// bounded keeps the first n of a list, and counts the rest.
func bounded[T any](all []T, n int) (kept []T, more int) {
	n = min(n, len(all))
	return all[:n], len(all) - n
}
