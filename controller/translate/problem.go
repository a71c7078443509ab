package translate

import (
	"fmt"
	"strings"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// problem is one cause for a condition to be in its bad state.
type problem struct{ reason, message string }

// problems holds every cause for one condition. The first gives its reason.
type problems []problem

func problemf[Reason ~string](reason Reason, format string, args ...any) problems {
	return problems{{string(reason), fmt.Sprintf(format, args...)}}
}

// add appends the problems of a part, such as a field, under that part's name.
func (p *problems) add(found problems, partFormat string, args ...any) {
	for _, one := range found {
		*p = append(*p, problem{one.reason, fmt.Sprintf(partFormat, args...) + ": " + one.message})
	}
}

// maxMessage leaves room for a prefix within the 32,768 bytes that the API
// server allows. A longer message would fail the object's whole status update.
const maxMessage = 32000

func (p problems) String() string {
	messages := make([]string, len(p))
	for i, one := range p {
		messages[i] = one.message
	}
	return clip(strings.Map(printable, strings.Join(messages, "; ")))
}

func clip(text string) string {
	if len(text) > maxMessage {
		return strings.ToValidUTF8(text[:maxMessage], "") + "..."
	}
	return text
}

// printable keeps a message on its line, though libraries' errors quote a
// route's text as it stands.
func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return unicode.ReplacementChar
}

// condition gives a condition that is True unless there are problems. The API
// names the good reason of each such condition after its type.
func condition[Type ~string](kind Type, found problems, messageIfNone string) metav1.Condition {
	if len(found) > 0 {
		return metav1.Condition{Type: string(kind), Status: metav1.ConditionFalse, Reason: found[0].reason, Message: found.String()}
	}
	return trueCondition(kind, kind, messageIfNone)
}

func trueCondition[Type, Reason ~string](kind Type, reason Reason, message string) metav1.Condition {
	return metav1.Condition{Type: string(kind), Status: metav1.ConditionTrue, Reason: string(reason), Message: message}
}

// appendIfAny adds a condition that exists only while it has a cause.
func appendIfAny[Type ~string](conditions []metav1.Condition, kind Type, causes problems) []metav1.Condition {
	if len(causes) == 0 {
		return conditions
	}
	return append(conditions, trueCondition(kind, causes[0].reason, causes.String()))
}

// ignoredNote ends the message of an object that is accepted.
func ignoredNote(fields []string) string {
	if len(fields) == 0 {
		return ""
	}
	return "; not supported and without effect: " + strings.Join(fields, ", ")
}

func observed(generation int64, conditions ...metav1.Condition) []metav1.Condition {
	for i := range conditions {
		conditions[i].ObservedGeneration = generation
	}
	return conditions
}
