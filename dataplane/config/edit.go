package config

import (
	"fmt"
	"strings"

	"golang.org/x/net/http/httpguts"

	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/matcher"
)

// Header is a name and a value from a route.
type Header struct{ Name, Value string }

// HeaderEdit removes, sets and adds fields, in that order. Build one with
// NewHeaderEdit, which keeps a route's text from changing a message's framing.
type HeaderEdit struct {
	Remove []string
	Set    []message.Field
	Add    []message.Field
}

// NewHeaderEdit checks a header modifier. Of several entries in one list that
// have the same name, the first counts.
func NewHeaderEdit(set, add []Header, remove []string) (*HeaderEdit, error) {
	edit := &HeaderEdit{Remove: remove}
	var err error
	if edit.Set, err = editFields(set, true); err != nil {
		return nil, fmt.Errorf("set: %w", err)
	}
	if edit.Add, err = editFields(add, false); err != nil {
		return nil, fmt.Errorf("add: %w", err)
	}
	return edit, nil
}

func editFields(headers []Header, replaces bool) ([]message.Field, error) {
	var fields []message.Field
	seen := map[string]bool{}
	for _, h := range headers {
		field := message.Field{Name: h.Name, Value: strings.Trim(h.Value, " \t"), Kind: message.KindOf(h.Name)}
		setsHost := replaces && field.Kind == message.Host
		switch {
		case !httpguts.ValidHeaderFieldName(h.Name):
			return nil, fmt.Errorf("%q is not a header name", h.Name)
		case !httpguts.ValidHeaderFieldValue(h.Value):
			return nil, fmt.Errorf("the value of header %q has a line break or another control character", h.Name)
		case setsHost && !httpguts.ValidHostHeader(field.Value):
			return nil, fmt.Errorf("%q is not a host", h.Value)
		case !setsHost && !field.Kind.Forwarded():
			return nil, fmt.Errorf("header %q describes the connection or the message's framing, so only the gateway may write it", h.Name)
		}
		if name := strings.ToLower(h.Name); !seen[name] {
			seen[name] = true
			fields = append(fields, field)
		}
	}
	return fields, nil
}

// PathEdit replaces a path, or its first segments.
type PathEdit struct {
	// Segments is how many leading segments give way to With, or WholePath.
	Segments int
	// With is escaped. For a prefix it has no trailing slash, and may be empty.
	With string
}

// WholePath is the PathEdit.Segments of a full replacement.
const WholePath = -1

// ReplaceFullPath returns the edit that makes every path the given one.
func ReplaceFullPath(path string) *PathEdit {
	return &PathEdit{Segments: WholePath, With: escapePath(path)}
}

// ReplacePrefix returns the edit for a rule that matches the given prefix.
func ReplacePrefix(prefix, with string) *PathEdit {
	return &PathEdit{Segments: matcher.PrefixSegments(prefix), With: strings.TrimRight(escapePath(with), "/")}
}

// escapePath makes a route's text an absolute path, keeping its own escapes.
func escapePath(path string) string {
	var out strings.Builder
	if !strings.HasPrefix(path, "/") {
		out.WriteByte('/')
	}
	for _, c := range []byte(path) {
		if c <= ' ' || c >= 0x7f || strings.IndexByte("\"#<>?\\^`{|}", c) >= 0 {
			fmt.Fprintf(&out, "%%%02X", c)
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}
