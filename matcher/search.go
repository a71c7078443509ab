package matcher

import "strings"

// search is the state of one request's lookup in one table. It reads the
// headers and the query at most once each, and only when a rule asks.
type search struct {
	request Request
	names   *vocabulary
	winner  rank

	headersRead, queryRead, allRead bool

	fields []field
	// position has, by attribute, one more than its index in fields, or zero.
	position []int32
	repeats  []repeat
	text     arena
	findings findings
}

// field is an attribute that both the table and the request have.
type field struct {
	attribute attribute
	// lastRepeat is one more than an index in search.repeats, or zero.
	lastRepeat int32
	value      string
}

// repeat is a header line after the first of its name. The lines of one name
// form a list from last to first.
type repeat struct {
	previous int32 // as field.lastRepeat
	value    string
}

func (s *search) begin(req *Request, names *vocabulary) {
	s.request, s.names, s.winner = *req, names, noRule
	s.headersRead, s.queryRead, s.allRead = false, false, false
	for i := range s.fields {
		s.position[s.fields[i].attribute] = 0
	}
	s.fields, s.text = s.fields[:0], s.text[:0]
}

func (s *search) value(a attribute) (string, bool) {
	switch {
	case a == methodAttribute:
		return s.request.Method, true
	case a == pathAttribute:
		return s.request.Path, true
	case a.isHeader():
		s.readHeaders()
	default:
		s.readQuery()
	}
	if f := s.field(a); f != nil {
		return f.value, true
	}
	return "", false
}

// readAll completes s.fields, which then stays as it is until the next search.
func (s *search) readAll() []field {
	if !s.allRead {
		s.allRead = true
		s.add(methodAttribute, s.request.Method)
		s.add(pathAttribute, s.request.Path)
		s.readHeaders()
		s.readQuery()
	}
	return s.fields
}

func (s *search) field(a attribute) *field {
	if int(a) >= len(s.position) || s.position[a] == 0 {
		return nil
	}
	return &s.fields[s.position[a]-1]
}

func (s *search) add(a attribute, value string) {
	if int(a) >= len(s.position) {
		s.position = append(s.position, make([]int32, s.names.size()-len(s.position))...)
	}
	s.fields = append(s.fields, field{attribute: a, value: value})
	s.position[a] = int32(len(s.fields))
}

func (s *search) readHeaders() {
	lines, wanted := s.request.Headers, &s.names.headers
	if s.headersRead || lines == nil || len(wanted.known.items) == 0 {
		return
	}
	s.headersRead = true
	for i := range lines.Len() {
		if name, value := lines.At(i); wanted.mayHave(name) {
			s.addHeader(name, value)
		}
	}
	s.joinRepeats()
}

func (s *search) addHeader(name, value string) {
	a := s.names.headers.known.find(s.text.lower(name))
	if a == nil {
		return
	}
	if f := s.field(*a); f != nil {
		s.repeats = append(s.repeats, repeat{previous: f.lastRepeat, value: value})
		f.lastRepeat = int32(len(s.repeats))
	} else {
		s.add(*a, value)
	}
}

// joinRepeats copies each line once, however the names are interleaved.
func (s *search) joinRepeats() {
	for i := range s.fields {
		if f := &s.fields[i]; f.lastRepeat != 0 {
			start := len(s.text)
			s.text = append(s.text, f.value...)
			s.appendRepeats(f.lastRepeat)
			f.value = s.text.since(start)
		}
	}
	s.repeats = s.repeats[:0]
}

func (s *search) appendRepeats(last int32) {
	if last != 0 {
		line := s.repeats[last-1]
		s.appendRepeats(line.previous)
		s.text = append(append(s.text, ','), line.value...)
	}
}

func (s *search) readQuery() {
	wanted := &s.names.parameters
	if s.queryRead || len(wanted.known.items) == 0 {
		return
	}
	s.queryRead = true
	for pair := range strings.SplitSeq(s.request.Query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		if name = s.text.unescape(name); !wanted.mayHave(name) {
			continue
		}
		if a := wanted.known.find(name); a != nil && s.field(*a) == nil {
			s.add(*a, s.text.unescape(value))
		}
	}
}
