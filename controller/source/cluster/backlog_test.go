package cluster

import (
	"reflect"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

func serviceMirror() (*mirror, *backlog) {
	b := newBacklog()
	return newMirror(newKind("", &corev1.ServiceList{}, trimService), b), b
}

func TestBacklogKeepsTheLatestChange(t *testing.T) {
	m, b := serviceMirror()
	m.put(service(1))
	m.put(service(2))
	m.put(service(3))
	if batch := b.take(); len(batch) != 1 || !reflect.DeepEqual(batch[0], objects.Change{Object: service(3)}) {
		t.Errorf("got %v", batch)
	}
	expectBatch(t, b.take())
}

func TestBacklogForgetsAnObjectThatCameAndWent(t *testing.T) {
	m, b := serviceMirror()
	m.put(service(1))
	m.put(service(2))
	_ = m.Delete(service(2))
	expectBatch(t, b.take())
}

func TestBacklogKeepsTheDeletionOfADeliveredObject(t *testing.T) {
	m, b := serviceMirror()
	m.put(service(1))
	b.take()
	_ = m.Delete(service(1))
	m.put(service(2))
	_ = m.Replace(nil, "")
	expectBatch(t, b.take(), "-Service a")
}

func TestBacklogTellsNamespacesApart(t *testing.T) {
	m, b := serviceMirror()
	elsewhere := service(1)
	elsewhere.Namespace = "other"
	m.put(service(1))
	m.put(elsewhere)
	expectBatch(t, b.take(), "+Service a", "+Service a")
}
