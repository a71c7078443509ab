package files

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	yaml "go.yaml.in/yaml/v2"
	"k8s.io/apimachinery/pkg/util/validation/field"
	strictjson "sigs.k8s.io/json"
)

// sections cuts text before each "---" marker and gives the parts with the
// numbers of their first lines, so that each can be parsed and cached alone.
func sections(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		start, end, firstLine, lines := 0, 0, 1, 0
		for line := range bytes.Lines(text) {
			if isMarker(line) && end > start {
				if !yield(firstLine, text[start:end]) {
					return
				}
				start, firstLine = end, lines+1
			}
			end += len(line)
			lines++
		}
		yield(firstLine, text[start:])
	}
}

func isMarker(line []byte) bool {
	rest, ok := bytes.CutPrefix(line, []byte("---"))
	return ok && (len(rest) == 0 || rest[0] <= ' ')
}

// document is one YAML or JSON value, in the types of unstructured objects.
type document struct {
	value any
	// duplicates has the path of each field that was given twice.
	duplicates []string
}

// decode reads a section, which holds one document or a stream of them.
func decode(section []byte) ([]document, error) {
	if values, ok := splitJSON(section); ok {
		return decodeJSON(values)
	}
	documents, err := decodeYAML(section, true)
	if _, ok := errors.AsType[*yaml.TypeError](err); ok {
		// The strict parser also objects to a key that overrides a merged one,
		// which is legal, and it cannot say which object has the duplicate.
		if documents, err = decodeYAML(section, false); err == nil {
			findDuplicates(section, documents)
		}
	}
	return documents, err
}

func splitJSON(section []byte) (values []json.RawMessage, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(section))
	for {
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return values, errors.Is(err, io.EOF)
		}
		values = append(values, value)
	}
}

func decodeJSON(values []json.RawMessage) ([]document, error) {
	documents := make([]document, len(values))
	for i, text := range values {
		d := &documents[i]
		duplicates, err := strictjson.UnmarshalStrict(text, &d.value, strictjson.DisallowDuplicateFields)
		if err != nil {
			return nil, err
		}
		if d.value, err = newBudget(text).normalize(d.value, 0); err != nil {
			return nil, err
		}
		for _, duplicate := range duplicates {
			if found, ok := errors.AsType[strictjson.FieldError](duplicate); ok {
				d.duplicates = append(d.duplicates, found.FieldPath())
			}
		}
	}
	return documents, nil
}

// decodeYAML uses kubectl's parser, so that "yes" and "010" mean the same here.
func decodeYAML(section []byte, strict bool) (documents []document, err error) {
	decoder, budget := yaml.NewDecoder(bytes.NewReader(section)), newBudget(section)
	decoder.SetStrict(strict)
	for {
		var value any
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		if value, err = budget.normalize(value, 0); err != nil {
			return nil, err
		}
		documents = append(documents, document{value: value})
	}
}

// findDuplicates parses a section again, into a form that keeps every key as
// it was written and leaves out merged ones.
func findDuplicates(section []byte, documents []document) {
	decoder := yaml.NewDecoder(bytes.NewReader(section))
	for i := range documents {
		var written yaml.MapSlice
		if decoder.Decode(&written) == nil { // anything but a mapping is refused later
			documents[i].duplicates = slices.Compact(appendDuplicates(nil, nil, written))
		}
	}
}

func appendDuplicates(found []string, path *field.Path, value any) []string {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			found = appendDuplicates(found, path.Index(i), item)
		}
	case yaml.MapSlice:
		seen := map[string]bool{}
		for _, item := range value {
			key := fmt.Sprint(item.Key)
			if seen[key] && len(found) < maxProblems {
				found = append(found, path.Child(key).String())
			}
			seen[key] = true
			found = appendDuplicates(found, path.Child(key), item.Value)
		}
	}
	return found
}
