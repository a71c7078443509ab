package status

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"sluice.dev/sluice/controller/translate"
)

// maxEventMessage is the API's limit, in bytes.
const maxEventMessage = 1024

type event struct{ kind, reason, message string }

// eventFor tells what replacing one status with another means. As it needs no
// memory of its own, a new leader repeats nothing.
func eventFor(before, after translate.Status) (event, bool) {
	wereBad, areBad := findings(before, isBad), findings(after, isBad)
	isProgrammed := func(s translate.Status) bool { return meta.IsStatusConditionTrue(ownConditions(s), programmed) }
	switch news := added(wereBad, areBad); {
	case len(news) > 0:
		return event{corev1.EventTypeWarning, news[0].Reason, describe(news)}, true
	case isProgrammed(after) && !isProgrammed(before):
		return event{corev1.EventTypeNormal, programmed, "A ready node serves the " + after.Kind}, true
	case len(wereBad) > 0 && len(areBad) == 0 && !slices.ContainsFunc(ownConditions(after), isWaiting):
		return event{corev1.EventTypeNormal, "Recovered", "No condition reports a fault any more"}, true
	}
	return event{}, false
}

func describe(found []finding) string {
	text := strings.Join(mapped(found, func(f finding) string {
		return fmt.Sprintf("%s%s is %s: %s", f.part, f.Type, f.Status, f.Message)
	}), "; ")
	if len(text) > maxEventMessage {
		return strings.ToValidUTF8(text[:maxEventMessage-len("...")], "") + "..."
	}
	return text
}
