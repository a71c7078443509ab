package node

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/objects"
)

type script [][]objects.Change

func (s script) Run(_ context.Context, deliver func([]objects.Change)) error {
	for _, batch := range s {
		deliver(batch)
	}
	return nil
}

func sliceOf(name, manager string, pod types.UID) objects.Change {
	return objects.Change{Object: &discoveryv1.EndpointSlice{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{discoveryv1.LabelManagedBy: manager}},
		Endpoints:  []discoveryv1.Endpoint{{}, {TargetRef: &corev1.ObjectReference{UID: pod}}},
	}}
}

func TestNothingIsDeliveredBeforeThePodIsListed(t *testing.T) {
	stale, stuck := sliceOf("a", api.SliceManager, "old"), sliceOf("b", api.SliceManager, "old")
	current, foreign := sliceOf("a", api.SliceManager, "new"), sliceOf("c", "another", "new")
	for name, c := range map[string]struct {
		script
		want []string // the names in each batch
	}{
		"an empty cluster":       {script{{}}, []string{""}},
		"no Gateway":             {script{{foreign}}, []string{"c"}},
		"a restarted container":  {script{{current}, {foreign}}, []string{"a", "c"}},
		"no controller":          {script{{stale}, {foreign}}, nil},
		"one slice that is late": {script{{stale, stuck, foreign}, {deleted(foreign)}, {current}, {stuck}}, []string{"ab", "b"}},
		"the last Gateway goes":  {script{{stale, foreign}, {deleted(stale)}}, []string{"c"}},
	} {
		var got []string
		err := OnceListed(c.script, "new", slog.New(slog.DiscardHandler)).Run(t.Context(), func(batch []objects.Change) {
			var names []string
			for _, change := range batch {
				names = append(names, change.Object.GetName())
			}
			slices.Sort(names)
			got = append(got, strings.Join(names, ""))
		})
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got the batches %q (%v), want %q", name, got, err, c.want)
		}
	}
}
