package config

import (
	"strings"
	"testing"
)

func TestAHeaderEditCannotBreakAMessage(t *testing.T) {
	for _, c := range []struct {
		header Header
		want   string
	}{
		{Header{"A", "b\r\nC: d"}, "line break"},
		{Header{"A", "\x00"}, "control character"},
		{Header{"A: b", "c"}, "not a header name"},
		{Header{"content-length", "1"}, "framing"},
		{Header{"Transfer-Encoding", "chunked"}, "framing"},
		{Header{"Connection", "close"}, "framing"},
		{Header{"Host", "a/b"}, "not a host"},
	} {
		if _, err := NewHeaderEdit([]Header{c.header}, nil, nil); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("set %q: got %v, want %q", c.header, err, c.want)
		}
		if _, err := NewHeaderEdit(nil, []Header{c.header}, nil); err == nil {
			t.Errorf("add %q was accepted", c.header)
		}
	}
}

func TestTheFirstOfEquivalentHeadersCounts(t *testing.T) {
	edit, err := NewHeaderEdit([]Header{{"a", " 1 "}, {"A", "2"}}, nil, nil)
	if err != nil || len(edit.Set) != 1 || edit.Set[0].Value != "1" {
		t.Errorf("got %+v, %v", edit, err)
	}
}
