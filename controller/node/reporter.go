package node

import (
	"context"
	"log/slog"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/wake"
)

const (
	// reportGap bounds what each node writes while many Gateways change.
	reportGap = 100 * time.Millisecond
	// gapPerGateway lengthens that for a long report, as every write carries all of it.
	gapPerGateway = 2 * time.Millisecond
	// reportAudit is how soon a report that someone deleted or edited is put right.
	reportAudit  = time.Minute
	longestRetry = 4 * time.Second
	writeTimeout = 10 * time.Second
)

// Pod names the pod that this process runs in.
type Pod struct {
	Namespace, Name string
	UID             types.UID
}

// Reporter keeps a pod's NodeReport, and writes it only when it differs.
type Reporter struct {
	client  client.Client
	pod     Pod
	log     *slog.Logger
	changed wake.Signal
	stored  *api.NodeReport // nil when it must be read again
}

// NewReporter returns a Reporter for Parts. The client must know package api.
func NewReporter(client client.Client, pod Pod, log *slog.Logger) *Reporter {
	return &Reporter{client: client, pod: pod, log: log, changed: wake.New()}
}

func (r *Reporter) wake() {
	if r != nil {
		r.changed.Raise()
	}
}

// run writes nothing before the first wake, when there is nothing to report yet.
func (r *Reporter) run(ctx context.Context, report func() api.NodeReportSpec) {
	var audit <-chan time.Time
	for pause := reportGap; ; {
		select {
		case <-ctx.Done():
			return
		case <-audit:
			r.stored = nil
		case <-r.changed:
		}
		spec := report()
		pause = r.nextPause(pause, r.write(ctx, spec))
		audit = time.After(wait.Jitter(reportAudit, 0.5))
		select {
		case <-ctx.Done():
		case <-time.After(wait.Jitter(max(pause, time.Duration(len(spec.Gateways))*gapPerGateway), 0.5)):
		}
	}
}

func (r *Reporter) nextPause(last time.Duration, failure error) time.Duration {
	if failure == nil {
		return reportGap
	}
	if last == reportGap {
		r.log.Warn("cannot write this pod's NodeReport, and will keep trying", "error", failure)
	}
	r.stored = nil
	r.wake()
	return min(2*last, longestRetry)
}

func (r *Reporter) write(ctx context.Context, spec api.NodeReportSpec) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	if r.stored == nil {
		r.stored = &api.NodeReport{}
		err := r.client.Get(ctx, client.ObjectKey{Namespace: r.pod.Namespace, Name: r.pod.Name}, r.stored)
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	owners := []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: r.pod.Name, UID: r.pod.UID}}
	if equality.Semantic.DeepEqual(r.stored.Spec, spec) && equality.Semantic.DeepEqual(r.stored.OwnerReferences, owners) {
		return nil
	}
	r.stored = &api.NodeReport{Spec: spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: r.pod.Namespace, Name: r.pod.Name, ResourceVersion: r.stored.ResourceVersion,
		Labels: map[string]string{api.ManagedByLabel: api.Manager}, OwnerReferences: owners,
	}}
	if r.stored.ResourceVersion == "" {
		return r.client.Create(ctx, r.stored)
	}
	return r.client.Update(ctx, r.stored)
}
