package metrics

import (
	"iter"

	"sluice.dev/sluice/dataplane/config"
)

// Listeners yields each listener with its Gateway, once however many addresses it has.
// The snapshot may be nil.
func Listeners(snapshot *config.Snapshot) iter.Seq2[string, *config.Listener] {
	type attached struct {
		gateway  string
		listener *config.Listener
	}
	return func(yield func(string, *config.Listener) bool) {
		if snapshot == nil {
			return
		}
		seen := map[attached]bool{}
		for _, port := range snapshot.Ports {
			for _, listener := range port.Listeners.All() {
				key := attached{port.Gateway, listener}
				if !seen[key] && !yield(port.Gateway, listener) {
					return
				}
				seen[key] = true
			}
		}
	}
}

// Rules yields a listener's rules with their hostnames, once for each match.
func Rules(listener *config.Listener) iter.Seq2[string, *config.Rule] {
	if listener.Routes != nil {
		return listener.Routes.All()
	}
	return listener.Streams.All()
}

func unorderedRules(listener *config.Listener) iter.Seq2[string, *config.Rule] {
	if listener.Routes != nil {
		return listener.Routes.Unordered()
	}
	return Rules(listener)
}
