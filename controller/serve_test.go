package controller

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/translate"
	"sluice.dev/sluice/dataplane/config"
)

type sourceFunc func(deliver func([]objects.Change)) error

func (f sourceFunc) Run(_ context.Context, deliver func([]objects.Change)) error { return f(deliver) }

func meta(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "default", Name: name} }

func gateway() objects.Change {
	return objects.Change{Object: &gatewayv1.Gateway{ObjectMeta: meta("edge"), Spec: gatewayv1.GatewaySpec{
		Listeners: []gatewayv1.Listener{{Name: "http", Port: 80, Protocol: gatewayv1.HTTPProtocolType}},
	}}}
}

func route(generation int64, backend gatewayv1.ObjectName) objects.Change {
	ref := gatewayv1.HTTPBackendRef{}
	ref.Name, ref.Port = backend, new(int32(80))
	r := &gatewayv1.HTTPRoute{ObjectMeta: meta("app")}
	r.Generation = generation
	r.Spec.ParentRefs = []gatewayv1.ParentReference{{Name: "edge"}}
	r.Spec.Rules = []gatewayv1.HTTPRouteRule{{BackendRefs: []gatewayv1.HTTPBackendRef{ref}}}
	return objects.Change{Object: r}
}

func service(name string) objects.Change {
	return objects.Change{Object: &corev1.Service{ObjectMeta: meta(name), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}}}}
}

func deleted(change objects.Change) objects.Change {
	return objects.Change{Object: change.Object, Deleted: true}
}

func withoutTime(_ []string, attr slog.Attr) slog.Attr {
	if attr.Key == slog.TimeKey {
		return slog.Attr{}
	}
	return attr
}

func routesInError(t *testing.T) (n int) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(objectsInError)
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			if metric.GetLabel()[0].GetValue() == "HTTPRoute" {
				n += int(metric.GetGauge().GetValue())
			}
		}
	}
	return n
}

func TestServeAppliesChangesAndLogsEachFaultOnce(t *testing.T) {
	const (
		applied   = "apply 1 ports, 0 services\n"
		recovered = `level=INFO msg="object is now served as written" kind=HTTPRoute object=default/app` + "\n"
		missing   = `level=WARN msg="object is not served as written" kind=HTTPRoute object=default/app cause="parent default/edge: ` +
			`ResolvedRefs=False (BackendNotFound): rules[0]: backendRefs[0]: Service default/%s does not exist"` + "\n"
	)
	steps := []struct {
		name  string
		batch []objects.Change
		want  string
	}{
		{"an empty first batch", nil, "apply 0 ports, 0 services\n"},
		{"an unused Service", []objects.Change{service("other")}, ""},
		{"a fault", []objects.Change{gateway(), route(1, "web")}, applied + fmt.Sprintf(missing, "web")},
		{"the same fault", []objects.Change{route(2, "web")}, ""},
		{"another fault", []objects.Change{route(3, "api")}, fmt.Sprintf(missing, "api")},
		{"a deletion", []objects.Change{deleted(route(3, "api"))}, applied},
		{"the fault in a new object", []objects.Change{route(1, "api")}, applied + fmt.Sprintf(missing, "api")},
		{"a recovery", []objects.Change{service("api")}, "apply 1 ports, 1 services\n" + recovered},
	}
	var out strings.Builder
	finished := errors.New("finished")
	source := sourceFunc(func(deliver func([]objects.Change)) error {
		for _, step := range steps {
			out.Reset()
			if deliver(step.batch); out.String() != step.want {
				t.Errorf("after %s:\n got %s\nwant %s", step.name, &out, step.want)
			}
			want := strings.Count(step.want, "level=WARN")
			if step.name == "the same fault" {
				want = 1
			}
			if got := routesInError(t); got != want {
				t.Errorf("after %s: %v routes are in error, want %d", step.name, got, want)
			}
		}
		return finished
	})
	apply := func(s *config.Snapshot) {
		fmt.Fprintf(&out, "apply %d ports, %d services\n", len(s.Ports), len(maps.Collect(s.Services.All())))
	}
	log := slog.New(slog.NewTextHandler(&out, &slog.HandlerOptions{ReplaceAttr: withoutTime}))
	if err := Serve(t.Context(), source, translate.Options{AnyClass: true}, apply, log); !errors.Is(err, finished) {
		t.Errorf("Serve returned %v, not the source's error", err)
	}
}
