package translate

import (
	"flag"
	"maps"
	"os"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/dataplane/config"
)

// TestMain fixes the seed, unless the command line gives another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var drawnKinds = []string{
	"HTTPRoute", "Gateway", "GRPCRoute", "ListenerSet", "Service", "BackendTLSPolicy", "Secret", "ConfigMap", "EndpointSlice",
	"HTTPRoute", "TLSRoute", "TCPRoute", "UDPRoute", "ReferenceGrant", "GatewayClass", "Namespace", "EdgePolicy", "EdgePolicy",
}

// history is a Translator beside the objects that it should hold.
type history struct {
	drawer
	translator *Translator
	controller *Translator // the same, but StatusOnly
	objects    map[ID]objects.Object
}

func idOf(object objects.Object) ID {
	return ID{object.GetObjectKind().GroupVersionKind().Kind, object.GetNamespace(), object.GetName()}
}

func TestIncrementalEqualsRebuild(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		options := Options{AnyClass: rapid.Bool().Draw(t, "AnyClass"), NodeName: "one"}
		statusOnly := options
		statusOnly.StatusOnly = true
		h := history{drawer{t}, New(options), New(statusOnly), map[ID]objects.Object{}}
		var first []objects.Change
		for _, kind := range drawnKinds {
			first = append(first, arrivals(h.object(kind), h.object(kind))...)
		}
		h.step(first)
		for range 20 {
			h.step(h.changes())
		}
		h.checkRepeatsChangeNothing()
		h.checkNothingIsLeft()
	})
}

// changes deletes by a drawn object, as a deletion need not carry the last content.
func (h history) changes() (changes []objects.Change) {
	for range rapid.IntRange(1, 3).Draw(h.T, "changes") {
		changes = append(changes, objects.Change{Object: h.object(h.pick(drawnKinds...)), Deleted: h.pick("put", "put", "put", "delete") == "delete"})
	}
	return changes
}

func (h history) step(changes []objects.Change) {
	before, reportsBefore := h.translator.Snapshot(), h.reports()
	textBefore := describeSnapshot(h, before, everyRequest())
	for _, change := range changes {
		if h.objects[idOf(change.Object)] = change.Object; change.Deleted {
			delete(h.objects, idOf(change.Object))
		}
	}
	touched := h.translator.Apply(changes)
	h.controller.Apply(changes)
	sameText(h, "the previous snapshot", describeSnapshot(h, before, everyRequest()), textBefore)
	h.checkTouched(touched, reportsBefore)
	h.checkEqualsRebuild()
	h.checkTables()
	h.checkSecretsAreListed()
}

func (h history) reports() map[ID][2]any {
	reports := map[ID][2]any{}
	for _, id := range h.translator.ids() {
		status, _ := h.translator.StatusOf(id)
		report, _ := h.translator.ReportOf(id)
		reports[id] = [2]any{status, report}
	}
	return reports
}

func (h history) checkTouched(touched []ID, before map[ID][2]any) {
	after := h.reports()
	for _, id := range slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after)) {
		if !slices.Contains(touched, id) && !reflect.DeepEqual(before[id], after[id]) {
			h.Fatalf("the status of %v changed, but Apply returned only %v", id, touched)
		}
	}
}

func (h history) shuffled() (all []objects.Object) {
	for _, id := range rapid.Permutation(slices.SortedFunc(maps.Keys(h.objects), ID.compare)).Draw(h.T, "order") {
		all = append(all, h.objects[id].DeepCopyObject().(objects.Object))
	}
	return all
}

func (h history) checkEqualsRebuild() {
	got, want := h.translator, translated(h.translator.options, h.shuffled())
	sameText(h, "snapshot", describeSnapshot(h, got.Snapshot(), everyRequest()), describeSnapshot(h, want.Snapshot(), everyRequest()))
	sameText(h, "report", describeStatuses(got), describeStatuses(want))
	if !reflect.DeepEqual(got.Statuses(), want.Statuses()) {
		h.Fatalf("statuses differ from a rebuild's")
	}
	if !reflect.DeepEqual(h.controller.Statuses(), want.Statuses()) {
		h.Fatalf("statuses differ under StatusOnly")
	}
}

// checkTables holds every rule that is served to what the engine relies on.
func (h history) checkTables() {
	for id, listener := range h.translator.tables.listeners {
		for hostname, sets := range listener.routes() {
			for _, set := range sets {
				if kind, first := set.Entries[0].Value.Kind, sets[0].Entries[0].Value.Kind; kind != first {
					h.Fatalf("%v merges a %s and a %s under %q", id, kind, first, hostname)
				}
				h.checkServicesExist(set)
			}
		}
	}
}

func (h history) checkServicesExist(set *bundle) {
	for _, entry := range set.Entries {
		keys := slices.Concat(
			mapped(entry.Value.Backends, func(b config.Backend) config.ServiceKey { return b.Service }),
			mapped(entry.Value.Filters.Mirrors, func(m config.Mirror) config.ServiceKey { return m.Service }))
		for _, guard := range append(slices.Clip(orZero(entry.Value.Policy).Guards), &config.Guard{External: entry.Value.Filters.ExternalAuth}) {
			keys = append(keys, orZero(guard.External).Service)
		}
		for _, key := range keys {
			if key != (config.ServiceKey{}) && h.translator.Snapshot().Services.Get(key) == nil {
				h.Fatalf("%s sends to %s, which is not in the snapshot", set.FullName, key)
			}
		}
	}
}

// A node waits only for the copies that SecretsNamedBy foresees.
func (h history) checkSecretsAreListed() {
	var listed []objectName
	for _, object := range h.objects {
		listed = append(listed, SecretsNamedBy(object)...)
	}
	for name, g := range h.translator.gateways {
		for secret := range g.secrets {
			if !slices.Contains(listed, secret) {
				h.Fatalf("Gateway %s uses Secret %s, which is not among %v", name, secret, listed)
			}
		}
	}
}

func (h history) checkRepeatsChangeNothing() {
	before := h.translator.Snapshot()
	if touched := h.translator.Apply(arrivals(h.shuffled()...)); len(touched) > 0 || h.translator.Snapshot() != before {
		h.Fatalf("the same objects again touched %v or replaced the snapshot", touched)
	}
}

func (h history) checkNothingIsLeft() {
	for _, object := range h.shuffled() {
		h.translator.Apply([]objects.Change{{Object: object, Deleted: true}})
	}
	if path := findLeftover(reflect.ValueOf(*h.translator), "Translator"); path != "" {
		h.Fatalf("%s is not empty once every object is gone", path)
	}
}

// findLeftover returns the path of a map or slice that has elements.
func findLeftover(value reflect.Value, path string) string {
	switch value.Kind() {
	case reflect.Pointer:
		return findLeftover(value.Elem(), path)
	case reflect.Map, reflect.Slice:
		if value.Len() > 0 {
			return path
		}
	case reflect.Struct:
		for field, inner := range value.Fields() {
			if found := findLeftover(inner, path+"."+field.Name); found != "" {
				return found
			}
		}
	}
	return ""
}
