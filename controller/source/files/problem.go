package files

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"sluice.dev/sluice/controller/source/files/admission"
)

const (
	maxProblems     = 100 // reported for one file
	maxProblemRunes = 1000
)

// place is a file and the first line of a document, or 0 for the whole file.
type place struct {
	path string
	line int
}

func (p place) String() string {
	if p.line == 0 {
		return p.path
	}
	return p.path + ":" + strconv.Itoa(p.line)
}

// problem is one fault in a file.
type problem struct {
	place place
	id    admission.ID
	err   error
}

// Error gives one line: "file:line: Kind namespace/name: field: fault".
func (p problem) Error() string {
	at, text := p.place, p.err.Error()
	var line int
	if _, err := fmt.Sscanf(text, "yaml: line %d:", &line); err == nil {
		at.line += line - 1 // the parser saw one section alone
		text = strings.Replace(text, fmt.Sprintf(" line %d:", line), "", 1)
	}
	if p.id.Kind != "" {
		text = p.id.String() + ": " + text
	}
	if short := fmt.Sprintf("%.*s", maxProblemRunes, text); short != text {
		text = short + "…"
	}
	return Printable(at.String() + ": " + text)
}

func (p problem) Unwrap() error { return p.err }

// quotesInput matches the YAML parser's errors that go on to quote a value.
var quotesInput = regexp.MustCompile(`^yaml: (unknown anchor|invalid map key|cannot decode|anchor)`)

// withoutSecrets cuts such an error short if its section may hold a Secret.
func withoutSecrets(err error, section []byte) error {
	if start := quotesInput.FindString(err.Error()); start != "" && bytes.Contains(section, []byte("Secret")) {
		return errors.New(start + " … (not shown, as it may be part of a Secret; does a value need quotes?)")
	}
	return err
}

// problems are those of one file.
type problems []problem

func (all problems) err() error {
	var errs []error
	for i, p := range all {
		if i == maxProblems {
			errs = append(errs, problem{place: place{path: p.place.path}, err: errors.New("too many errors")})
			break
		}
		errs = append(errs, p)
	}
	return errors.Join(errs...)
}

// Printable escapes whatever in a manifest's text could start a new line or
// command a terminal.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if strconv.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}
