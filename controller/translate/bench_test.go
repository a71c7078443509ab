package translate

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	discoveryv1 "k8s.io/api/discovery/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/objects"
)

// layout says whether each route has a host of its own, or a path on one host.
type layout struct {
	routes  int
	oneHost bool
}

// app gives a route with its Service and EndpointSlice.
func (l layout) app(template []objects.Object, i int) (app []objects.Object) {
	name := fmt.Sprint("app-", i)
	for _, object := range template {
		object = object.DeepCopyObject().(objects.Object)
		object.SetName(name)
		app = append(app, object)
	}
	spec := &app[0].(*gatewayv1.HTTPRoute).Spec
	spec.Rules[0].BackendRefs[0].Name = gatewayv1.ObjectName(name)
	spec.Rules[0].Matches = []gatewayv1.HTTPRouteMatch{{Path: &gatewayv1.HTTPPathMatch{Value: new("/" + name)}}}
	if !l.oneHost {
		spec.Hostnames[0] = gatewayv1.Hostname(name + ".example.com")
	}
	app[2].SetLabels(map[string]string{discoveryv1.LabelServiceName: name})
	return app
}

// eachLayout passes a Gateway followed by its apps.
func eachLayout(b *testing.B, run func(b *testing.B, all []objects.Object)) {
	template := decode(b, strings.Join([]string{shop, server, slice}, "\n---\n"))
	for _, l := range []layout{{3000, false}, {5000, false}, {50000, false}, {3000, true}, {5000, true}, {50000, true}} {
		b.Run(fmt.Sprintf("oneHost=%t/routes=%d", l.oneHost, l.routes), func(b *testing.B) {
			all := decode(b, edge)
			for i := range l.routes {
				all = append(all, l.app(template, i)...)
			}
			b.ReportAllocs()
			run(b, all)
		})
	}
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

// BenchmarkFirstSync also reports the memory held beyond the objects themselves.
func BenchmarkFirstSync(b *testing.B) {
	eachLayout(b, func(b *testing.B, all []objects.Object) {
		var translator *Translator
		before := liveHeap()
		for b.Loop() {
			translator = translated(Options{AnyClass: true}, all)
		}
		b.ReportMetric(liveHeap()-before, "MiB-held")
		runtime.KeepAlive(translator)
		runtime.KeepAlive(all)
	})
}

// alternate times a change and its undoing, each as one operation.
func alternate(b *testing.B, all []objects.Object, change objects.Change, undo objects.Object) {
	translator := translated(Options{AnyClass: true}, all)
	batches := [][]objects.Change{{change}, arrivals(undo)}
	for i := 0; b.Loop(); i++ {
		translator.Apply(batches[i%2])
	}
}

func BenchmarkRouteComesAndGoes(b *testing.B) {
	eachLayout(b, func(b *testing.B, all []objects.Object) {
		alternate(b, all, objects.Change{Object: all[1], Deleted: true}, all[1])
	})
}

func BenchmarkEndpointChanges(b *testing.B) {
	eachLayout(b, func(b *testing.B, all []objects.Object) {
		moved := all[3].(*discoveryv1.EndpointSlice).DeepCopy()
		moved.Endpoints[0].Addresses[0] = "10.0.0.2"
		alternate(b, all, objects.Change{Object: moved}, all[3])
	})
}

func BenchmarkGatewayChanges(b *testing.B) {
	eachLayout(b, func(b *testing.B, all []objects.Object) {
		moved := all[0].(*gatewayv1.Gateway).DeepCopy()
		moved.Spec.Listeners[0].Port++
		alternate(b, all, objects.Change{Object: moved}, all[0])
	})
}

// BenchmarkOneGRPCRouteAmongHTTPRoutes has a contest to settle at each change.
func BenchmarkOneGRPCRouteAmongHTTPRoutes(b *testing.B) {
	eachLayout(b, func(b *testing.B, all []objects.Object) {
		all = append(all, decode(b, edited(shop, "HTTPRoute", "GRPCRoute", "[shop]", "[calls]"))...)
		alternate(b, all, objects.Change{Object: all[1], Deleted: true}, all[1])
	})
}

// BenchmarkListenerSets gives each set a hostname, a Secret and a route of its own.
func BenchmarkListenerSets(b *testing.B) {
	tenant := strings.Join([]string{edited(team, "shop", "team"), edited(secret, "shop", "team"),
		edited(shop, "shop", "team", "{name: edge}", "{kind: ListenerSet, name: team}")}, "\n---\n")
	for _, sets := range []int{500, 5000} {
		all := decode(b, edited(edge, "spec: {", "spec: {allowedListeners: {namespaces: {from: Same}}, "))
		for i := range sets {
			all = append(all, decode(b, edited(tenant, "team", fmt.Sprint("team-", i)))...)
		}
		b.Run(fmt.Sprint("first sync/sets=", sets), func(b *testing.B) {
			for b.Loop() {
				translated(Options{AnyClass: true}, all)
			}
		})
		for _, object := range all[1:4] {
			b.Run(fmt.Sprint(idOf(object).Kind, " comes and goes/sets=", sets), func(b *testing.B) {
				alternate(b, all, objects.Change{Object: object, Deleted: true}, object)
			})
		}
	}
}
