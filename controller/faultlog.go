package controller

import (
	"log/slog"
	"path"
	"strings"

	"sluice.dev/sluice/controller/translate"
)

// faultLog says what is wrong with an object once, and again only if that changes.
type faultLog struct {
	log    *slog.Logger
	causes map[translate.ID]string // of the objects that are not OK
}

func (f faultLog) update(id translate.ID, report translate.ObjectReport) {
	cause := causeOf(report)
	if cause == f.causes[id] {
		return
	}
	log := f.log.With("kind", id.Kind, "object", path.Join(id.Namespace, id.Name))
	if f.set(id, cause); cause == "" {
		log.Info("object is now served as written")
		return
	}
	log.Warn("object is not served as written", "cause", cause)
}

// set takes "" for an object that is OK or gone.
func (f faultLog) set(id translate.ID, cause string) {
	inError := objectsInError.WithLabelValues(id.Kind)
	if f.causes[id] != "" {
		delete(f.causes, id)
		inError.Dec()
	}
	if cause != "" {
		f.causes[id] = cause
		inError.Inc()
	}
}

func causeOf(report translate.ObjectReport) string {
	var causes []string
	for _, condition := range report.Conditions {
		if !condition.OK() {
			causes = append(causes, condition.String())
		}
	}
	return strings.Join(causes, "; ")
}
