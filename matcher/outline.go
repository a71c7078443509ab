package matcher

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// An expression's outline is the text that all its matches have, in lower-case
// ASCII, with a gap wherever they may have anything else. That of
// "/API/[a-z]+/(v1)?/x" is "/api/", gap, "/", gap, "/x". The markers are not ASCII.
const (
	gap        = "\x80"
	endOfValue = "\x81"
)

func appendOutline(text []byte, tree *syntax.Regexp) []byte {
	switch tree.Op {
	case syntax.OpEmptyMatch, syntax.OpBeginText, syntax.OpEndText, syntax.OpBeginLine, syntax.OpEndLine,
		syntax.OpWordBoundary, syntax.OpNoWordBoundary:
	case syntax.OpLiteral:
		for _, r := range tree.Rune {
			text = append(text, foldRune(r))
		}
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range tree.Sub {
			text = appendOutline(text, sub)
		}
	default:
		if tree.Op == syntax.OpPlus || tree.Op == syntax.OpRepeat && tree.Min > 0 {
			text = appendOutline(append(text, gap...), tree.Sub[0])
		}
		text = append(text, gap...)
	}
	return text
}

// splitOutline returns the text before the first gap, and the pieces after it.
// A piece that ends the outline gets endOfValue, so that it is found only there.
func splitOutline(outline string) (prefix string, inner []string) {
	pieces := strings.Split(outline, gap)
	prefix, inner = pieces[0], pieces[1:]
	if len(inner) > 0 && inner[len(inner)-1] != "" {
		inner[len(inner)-1] += endOfValue
	}
	return prefix, slices.Clone(slices.DeleteFunc(inner, func(piece string) bool { return piece == "" }))
}

// foldRune spells a character as outlines do.
func foldRune(r rune) byte {
	switch {
	case r < utf8.RuneSelf:
		return lower(byte(r))
	case r == '\u017f': // these two are the only others that "(?i)" equates with ASCII letters
		return 's'
	case r == '\u212a':
		return 'k'
	}
	return gap[0]
}

// fold spells the start of value as outlines do, up to limit bytes or a gap.
func (a *arena) fold(value string, limit int) string {
	start, out := len(*a), *a
	for _, r := range value {
		c := foldRune(r)
		if c == gap[0] || len(out)-start == limit {
			break
		}
		out = append(out, c)
	}
	*a = out
	return out.since(start)
}
