package message

import (
	"slices"
	"strings"
)

// Kind classifies a field by what the proxy must do with it.
type Kind uint8

// Codecs write end-to-end and identity fields as they stand. They never write
// the others, which are kept only so that routes can match on them.
const (
	EndToEnd Kind = iota
	Identity      // says who the client is, so only we may set it
	Expect

	HopByHop
	Host
	ContentLength
	TransferEncoding
	Connection
	Upgrade
	TE
)

// Forwarded reports whether codecs copy fields of this kind to the next hop.
func (k Kind) Forwarded() bool { return k < HopByHop }

// Field is one header or trailer line.
type Field struct {
	Name  string
	Value string
	Kind  Kind
}

// Is reports whether the field has the given name, in any case.
func (f *Field) Is(name string) bool { return EqualFold(f.Name, name) }

// FieldsSize is the length of the fields as HTTP/1.1 lines.
func FieldsSize(fields []Field) (size int) {
	for i := range fields {
		size += len(fields[i].Name) + len(fields[i].Value) + len(": \r\n")
	}
	return size
}

// CloneFields copies fields that must outlive their Head.
func CloneFields(fields []Field) (clones []Field) {
	for _, field := range fields {
		clones = append(clones, Field{strings.Clone(field.Name), strings.Clone(field.Value), field.Kind})
	}
	return clones
}

type knownField struct {
	name string
	kind Kind
}

// knownByLength holds the fields that are not plainly end-to-end.
var knownByLength = func() (table [20][]knownField) {
	for _, f := range []knownField{
		{"host", Host},
		{"content-length", ContentLength},
		{"transfer-encoding", TransferEncoding},
		{"connection", Connection},
		{"upgrade", Upgrade},
		{"te", TE},
		{"expect", Expect},
		{"keep-alive", HopByHop},
		{"http2-settings", HopByHop},
		{"proxy-connection", HopByHop},
		{"proxy-authenticate", HopByHop},
		{"proxy-authorization", HopByHop},
		{"forwarded", Identity},
		{"proxy", Identity},
	} {
		table[len(f.name)] = append(table[len(f.name)], f)
	}
	return table
}()

// KindOf classifies a field name.
func KindOf(name string) Kind {
	if name == "" {
		return EndToEnd
	}
	first := Lower(name[0])
	if first == 'x' {
		if SameSpelling(name, "x-real-ip") || SameSpelling(name[:min(len(name), len(forwardedPrefix))], forwardedPrefix) {
			return Identity
		}
		return EndToEnd
	}
	if len(name) < len(knownByLength) {
		for _, known := range knownByLength[len(name)] {
			if known.name[0] == first && EqualFold(name, known.name) {
				return known.kind
			}
		}
	}
	return EndToEnd
}

const forwardedPrefix = "x-forwarded-"

// SameSpelling compares names as CGI-style backends do, which read "_" as "-". PHP
// reads "." so too.
func SameSpelling(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range len(a) {
		if Lower(a[i]) != Lower(b[i]) && (!isSeparator(a[i]) || !isSeparator(b[i])) {
			return false
		}
	}
	return true
}

func isSeparator(c byte) bool { return c == '-' || c == '_' || c == '.' }

// HasSpelling reports whether one of the fields has that name, in any spelling.
func HasSpelling(fields []Field, name string) bool {
	return slices.ContainsFunc(fields, func(f Field) bool { return SameSpelling(f.Name, name) })
}

// EqualFold compares ASCII case-insensitively. Unlike strings.EqualFold it
// does not read the Kelvin sign as a "k", which no other HTTP parser would.
func EqualFold(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range len(a) {
		if a[i] != b[i] && Lower(a[i]) != Lower(b[i]) {
			return false
		}
	}
	return true
}

// Lower returns an ASCII letter in lower case, and any other byte as it is.
func Lower(c byte) byte {
	if c-'A' < 26 {
		return c | 0x20
	}
	return c
}
