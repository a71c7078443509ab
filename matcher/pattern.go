package matcher

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

// maxRegexSize bounds the characters and operators of an expression once its
// counted repetitions are written out, since its memory and its time per byte
// of input grow with that.
const maxRegexSize = 5000

// Recompiling a hostname compiles only the expressions that no table has.
var (
	patterns = newWeakCache(compilePattern)
	programs = newWeakCache(regexp.Compile)
)

// pattern is a regular expression for a whole value.
//
// Its plain head is compared directly and only the tail is a program, because
// many expressions differ only in their heads: "/orders/[0-9]+" and
// "/users/[0-9]+" share one program, which stays in the processor's cache.
type pattern struct {
	head    string
	anyCase bool // of the head
	// tail starts at the head's last character, so that "\b" and "^" can see it.
	tail    *regexp.Regexp
	outline string
	// prefix starts every matching value, once that is folded by arena.fold.
	// It covers the head, and may reach further.
	prefix string
	inner  []string // the outline's other literals
}

func compilePattern(expr string) (*pattern, error) {
	tree, err := parseRegex(expr)
	if err != nil {
		return nil, err
	}
	head, anyCase, tail := splitHead(closeQuote(expr), tree)
	start := `\A`
	if head != "" {
		start = `\A(?s:.)`
	}
	program, err := programs.get(start + `(?:` + tail + `)\z`)
	if err != nil {
		return nil, err
	}
	p := &pattern{head: head, anyCase: anyCase, tail: program, outline: string(appendOutline(nil, tree))}
	p.prefix, p.inner = splitOutline(p.outline)
	return p, nil
}

// parseRegex reads an expression on its own, and so refuses text like "a)|(b",
// which would be valid between the anchors and escape them.
func parseRegex(expr string) (*syntax.Regexp, error) {
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, err
	}
	if size := expandedSize(tree); size > maxRegexSize {
		return nil, fmt.Errorf("its size with repetitions written out is %d, over the limit of %d", size, maxRegexSize)
	}
	return tree, nil
}

// matches tests a value that, folded, is known to start with p.prefix.
func (p *pattern) matches(value string) bool {
	if !p.anyCase {
		return strings.HasPrefix(value, p.head) && p.tail.MatchString(value[max(0, len(p.head)-1):])
	}
	for range len(p.head) - 1 {
		_, size := utf8.DecodeRuneInString(value)
		value = value[size:]
	}
	return p.tail.MatchString(value)
}
