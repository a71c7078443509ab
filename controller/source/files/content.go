package files

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/source/files/admission"
)

// batch is how many sections are parsed before the problems are counted.
const batch = 1024

// content is what one version of a file says. It never changes once parsed.
type content struct {
	path     string
	size     int
	digest   digest
	problems problems
	// definitions are in the file's order. In a file with problems, some may
	// lack their object.
	definitions []definition
	memo        memo

	unread  []admission.Unread
	locks   []*api.EdgePolicy // as in admission.Verdict
	obscure bool              // whether there may be one more, whose targets cannot be read
}

// definition is an object and where it was found.
type definition struct {
	id         admission.ID
	object     objects.Object
	place      place
	incidental bool
}

// clashes reports whether it matters which of two definitions of one object counts.
func (d definition) clashes(other definition) bool { return !d.incidental || !other.incidental }

func (d definition) repeats(first definition) problem {
	return problem{d.place, d.id, fmt.Errorf("is already defined at %s", first.place)}
}

type section struct {
	line    int
	text    []byte
	digest  digest
	entries []entry
}

func (p parser) file(path string, data []byte) *content {
	c := &content{path: path, size: len(data), digest: sha256.Sum256(data)}
	c.memo = memo{map[digest][]entry{}, map[digest]admission.Verdict{}}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return unreadable(path, err)
	}
	var pending []section
	for line, part := range sections(text) {
		if pending = append(pending, section{line: line, text: part}); len(pending) == batch {
			if c.parse(p, pending); len(c.problems) > maxProblems {
				c.obscure = mentionsPolicy(text)
				return c
			}
			pending = pending[:0]
		}
	}
	c.parse(p, pending)
	c.findRepeats()
	return c
}

func unreadable(path string, err error) *content {
	return &content{path: path, problems: problems{{place: place{path: path}, err: err}}}
}

func (c *content) parse(p parser, sections []section) {
	inParallel(len(sections), func(i int) {
		s := &sections[i]
		s.digest, s.entries = p.section(s.text)
	})
	for _, s := range sections {
		c.memo.sections[s.digest] = s.entries
		for _, e := range s.entries {
			c.add(place{c.path, s.line}, e)
			c.noteLock(e, s.text)
		}
	}
}

func (c *content) add(at place, e entry) {
	c.memo.verdicts[e.digest] = e.Verdict
	for _, err := range slices.Concat(e.duplicates, e.Errors) {
		c.problems = append(c.problems, problem{at, e.ID, err})
	}
	if e.Unread != nil {
		c.unread = append(c.unread, *e.Unread)
	}
	if e.ID.Name != "" {
		c.definitions = append(c.definitions, definition{e.ID, e.Object, at, e.Incidental})
	}
}

func (c *content) findRepeats() {
	seen := make(map[admission.ID]definition, len(c.definitions))
	for _, d := range c.definitions {
		if first, ok := seen[d.id]; ok && d.clashes(first) {
			c.problems = append(c.problems, d.repeats(first))
		} else {
			seen[d.id] = d
		}
	}
}
