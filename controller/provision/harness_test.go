package provision

import (
	"context"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/uuid"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/translate"
)

// cluster runs a Provisioner against a fake API server, on synctest's clock.
type cluster struct {
	*Provisioner
	t       *testing.T
	server  client.WithWatch // for what others do
	options Options
	demands map[name]*translate.Demand
	shown   map[string]client.Object
	stop    func()

	mu     sync.Mutex
	writes []string
	logged strings.Builder
	// admit sees the Provisioner's writes, and may block.
	admit func(context.Context, client.Object) error
}

func inCluster(t *testing.T, options Options, test func(*cluster)) {
	synctest.Test(t, func(t *testing.T) {
		c := &cluster{t: t, server: newServer(t), options: options, demands: map[name]*translate.Demand{}, stop: func() {}}
		c.options.Namespace, c.options.Client, c.options.Wake = api.DefaultNamespace, c.countingClient(), func() {}
		c.options.Log = slog.New(slog.NewTextHandler(&c.logged, nil))
		c.restart()
		defer func() { c.stop() }()
		test(c)
	})
}

func newServer(t *testing.T) client.WithWatch {
	scheme, builder := runtime.NewScheme(), runtime.NewSchemeBuilder(corev1.AddToScheme, discoveryv1.AddToScheme, api.AddToScheme)
	must(t, builder.AddToScheme(scheme))
	tracker := clienttesting.NewObjectTracker(scheme, serializer.NewCodecFactory(scheme).UniversalDecoder())
	return fake.NewClientBuilder().WithScheme(scheme).WithObjectTracker(tracker).WithInterceptorFuncs(interceptor.Funcs{
		Create: func(ctx context.Context, server client.WithWatch, object client.Object, how ...client.CreateOption) error {
			object.SetUID(uuid.NewUUID())
			return server.Create(ctx, object, how...)
		},
	}).Build()
}

func (c *cluster) countingClient() client.Client {
	return interceptor.NewClient(c.server, interceptor.Funcs{
		Create: func(ctx context.Context, server client.WithWatch, object client.Object, how ...client.CreateOption) error {
			verb := "create"
			if new(client.CreateOptions).ApplyOptions(how).DryRun != nil {
				verb = "rehearse"
			}
			return c.count(ctx, verb, object, func() error { return server.Create(ctx, object, how...) })
		},
		Patch: func(ctx context.Context, server client.WithWatch, object client.Object, patch client.Patch, how ...client.PatchOption) error {
			return c.count(ctx, "patch", object, func() error { return server.Patch(ctx, object, patch, how...) })
		},
		Delete: func(ctx context.Context, server client.WithWatch, object client.Object, how ...client.DeleteOption) error {
			if only := new(client.DeleteOptions).ApplyOptions(how).Preconditions; only == nil || *only.UID != object.GetUID() {
				c.t.Errorf("%s is deleted without a UID precondition", object.GetName())
			}
			return c.count(ctx, "delete", object, func() error { return server.Delete(ctx, object, how...) })
		},
	})
}

func (c *cluster) count(ctx context.Context, verb string, object client.Object, write func() error) error {
	c.mu.Lock()
	c.writes = append(c.writes, verb+" "+reflect.TypeOf(object).Elem().Name())
	admit := c.admit
	c.mu.Unlock()
	if admit != nil {
		if err := admit(ctx, object); err != nil {
			return err
		}
	}
	return write()
}

func (c *cluster) setAdmit(admit func(context.Context, client.Object) error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.admit = admit
}

// restart puts a new leader in the place of the old, with the options as they now are.
func (c *cluster) restart() {
	c.stop()
	p, done := New(c.options), make(chan struct{})
	ctx, cancel := context.WithCancel(c.t.Context())
	go func() { p.Run(ctx); close(done) }()
	c.Provisioner, c.shown, c.stop = p, nil, func() { cancel(); <-done }
	for gateway, demand := range c.demands {
		p.Demand(gateway, demand)
	}
}

// demand passes on a copy, so that a test may edit its Demand and give it again.
func (c *cluster) demand(gateway name, demand *translate.Demand) {
	if demand != nil {
		demand = new(*demand)
	}
	put(c.demands, gateway, demand, demand != nil)
	c.Demand(gateway, demand)
}

// step is one turn of the leader's loop, and then all the writing that needs no time.
func (c *cluster) step() []name {
	now := c.everything()
	for key, object := range now {
		if !reflect.DeepEqual(c.shown[key], object) {
			c.See([]objects.Change{{Object: object}})
		}
	}
	for key, object := range c.shown {
		if now[key] == nil {
			c.See([]objects.Change{{Object: object, Deleted: true}})
		}
	}
	c.shown = now
	touched := c.Settle()
	synctest.Wait()
	return touched
}

func (c *cluster) everything() map[string]client.Object {
	all := map[string]client.Object{}
	for _, list := range []client.ObjectList{
		&corev1.SecretList{}, &corev1.ServiceList{}, &corev1.NodeList{}, &corev1.PodList{},
		&discoveryv1.EndpointSliceList{}, &api.EdgePolicyList{}, &api.PlacementList{}, &api.NodeReportList{},
	} {
		must(c.t, c.server.List(c.t.Context(), list))
		must(c.t, meta.EachListItem(list, func(item runtime.Object) error {
			object := item.(client.Object)
			all[fmt.Sprintf("%T %s", object, client.ObjectKeyFromObject(object))] = object
			return nil
		}))
	}
	return all
}

// settle runs for long enough that every retry has come, and gives the writes since it last did.
func (c *cluster) settle() []string {
	for range 5 {
		c.step()
		c.step()
		time.Sleep(30 * time.Second)
		synctest.Wait()
	}
	c.step()
	c.mu.Lock()
	defer c.mu.Unlock()
	writes := c.writes
	c.writes = nil
	return slices.Sorted(slices.Values(writes))
}

func (c *cluster) expectWrites(want ...string) {
	c.t.Helper()
	equal(c.t, "writes", c.settle(), slices.Sorted(slices.Values(want)))
}

func (c *cluster) create(all ...client.Object) {
	for _, object := range all {
		must(c.t, c.server.Create(c.t.Context(), object))
	}
}

func (c *cluster) delete(object client.Object) { must(c.t, c.server.Delete(c.t.Context(), object)) }

// edit changes the present version of an object, status included.
func edit[T client.Object](c *cluster, object T, change func(T)) {
	ctx := c.t.Context()
	must(c.t, c.server.Get(ctx, client.ObjectKeyFromObject(object), object))
	change(object)
	must(c.t, c.server.Update(ctx, object))
	change(object)
	must(c.t, client.IgnoreNotFound(c.server.Status().Update(ctx, object)))
}

// stored gives the server's objects of a kind, in order of name.
func stored[T client.Object](c *cluster) (found []T) {
	for _, object := range c.everything() {
		if typed, ok := object.(T); ok {
			found = append(found, typed)
		}
	}
	slices.SortFunc(found, func(a, b T) int { return strings.Compare(a.GetName(), b.GetName()) })
	return found
}

func sole[T client.Object](c *cluster) T {
	c.t.Helper()
	found := stored[T](c)
	if len(found) != 1 {
		c.t.Fatalf("%d objects of type %T, want one", len(found), found)
	}
	return found[0]
}
