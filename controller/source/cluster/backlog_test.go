package cluster

import (
	"reflect"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"

	"sluice.dev/sluice/controller/objects"
)

// expectBatch compares batch with entries such as "+Service a" and "-Gateway b".
func expectBatch(t *testing.T, batch []objects.Change, want ...string) {
	t.Helper()
	var got []string
	for _, change := range batch {
		sign := map[bool]string{false: "+", true: "-"}[change.Deleted]
		got = append(got, sign+reflect.TypeOf(change.Object).Elem().Name()+" "+change.Object.GetName())
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Fatalf("got batch %q, want %q", got, want)
	}
}

func service(port int32) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "a"},
		Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: port}}},
	}
}

func TestBacklogKeepsTheLatestChange(t *testing.T) {
	b, latest := newBacklog(), service(3)
	b.OnAdd(service(1), true)
	b.OnUpdate(service(1), service(2))
	b.OnUpdate(service(2), latest)
	if batch := b.take(); len(batch) != 1 || batch[0] != (objects.Change{Object: latest}) {
		t.Errorf("got %v", batch)
	}
	expectBatch(t, b.take())
}

func TestBacklogForgetsAnObjectThatCameAndWent(t *testing.T) {
	b := newBacklog()
	b.OnAdd(service(1), false)
	b.OnUpdate(service(1), service(2))
	b.OnDelete(service(2))
	expectBatch(t, b.take())
}

func TestBacklogKeepsTheDeletionOfADeliveredObject(t *testing.T) {
	b := newBacklog()
	b.OnAdd(service(1), true)
	b.take()
	b.OnDelete(service(1))
	b.OnAdd(service(2), false)
	b.OnDelete(toolscache.DeletedFinalStateUnknown{Key: "a", Obj: service(2)})
	expectBatch(t, b.take(), "-Service a")
}

func TestBacklogTellsNamespacesApart(t *testing.T) {
	b, elsewhere := newBacklog(), service(1)
	elsewhere.Namespace = "other"
	b.OnAdd(service(1), true)
	b.OnAdd(elsewhere, true)
	expectBatch(t, b.take(), "+Service a", "+Service a")
}
