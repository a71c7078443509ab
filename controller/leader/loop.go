package leader

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/status"
	"sluice.dev/sluice/controller/translate"
	"sluice.dev/sluice/controller/wake"
)

// provisioner is what the loop needs of a provision.Provisioner.
type provisioner interface {
	Run(context.Context)
	See([]objects.Change)
	Demand(types.NamespacedName, *translate.Demand)
	Settle() []types.NamespacedName
	ObservationOf(types.NamespacedName) translate.Observation
}

// A loop decides everything on one goroutine, which never waits for the API server:
//
//	source ─> translator ── demands ─> provisioner ─> Placements, Services, Secret copies
//	              │   ^──── observations ───┘
//	              └─> statuses
type loop struct {
	translator  *translate.Translator
	provisioner provisioner
	statuses    *status.Writer
	woken       wake.Signal
}

func newLoop(translator *translate.Translator, statuses *status.Writer) *loop {
	return &loop{translator: translator, statuses: statuses, woken: wake.New()}
}

// wake asks for a step, from any goroutine.
func (l *loop) wake() { l.woken.Raise() }

// run returns once ctx has ended and nothing is being written.
func (l *loop) run(ctx context.Context, source objects.Source) error {
	ctx, stop := context.WithCancel(ctx)
	var parts sync.WaitGroup
	defer parts.Wait()
	defer stop()
	batches := make(chan []objects.Change)
	parts.Go(func() { l.provisioner.Run(ctx) })
	parts.Go(func() { l.statuses.Run(ctx) })
	parts.Go(func() { l.decide(ctx, batches) })
	return source.Run(ctx, func(changes []objects.Change) {
		select {
		case batches <- changes:
		case <-ctx.Done():
		}
	})
}

func (l *loop) decide(ctx context.Context, batches <-chan []objects.Change) {
	var woken <-chan struct{} // a step before the first batch would take everything for an orphan
	for {
		select {
		case changes := <-batches:
			l.step(changes)
			woken = l.woken
		case <-woken:
			l.step(nil)
		case <-ctx.Done():
			return
		}
	}
}

func (l *loop) step(changes []objects.Change) {
	touched := l.translator.Apply(changes)
	l.provisioner.See(changes)
	for _, id := range touched {
		if name, ok := id.Gateway(); ok {
			l.provisioner.Demand(name, l.translator.DemandOf(name))
		}
	}
	for _, name := range l.provisioner.Settle() {
		touched = append(touched, l.translator.Observe(name, l.provisioner.ObservationOf(name))...)
	}
	judged := map[translate.ID]bool{}
	for _, id := range slices.Concat(touched, l.statuses.See(changes)) {
		if !judged[id] {
			judged[id] = true
			want, _ := l.translator.StatusOf(id)
			l.statuses.Want(want)
		}
	}
}
