package matcher

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

// closeQuote ends a \Q that runs to the end of a valid expression, and would
// quote the anchor too. Only then is one more \E valid.
func closeQuote(expr string) string {
	if strings.Contains(expr, `\Q`) {
		if _, err := syntax.Parse(expr+`\E`, syntax.Perl); err == nil {
			return expr + `\E`
		}
	}
	return expr
}

func expandedSize(tree *syntax.Regexp) int {
	if tree.Op == syntax.OpLiteral {
		return len(tree.Rune)
	}
	size := 0
	for _, sub := range tree.Sub {
		size += expandedSize(sub)
	}
	if tree.Op == syntax.OpRepeat {
		size *= max(tree.Min, tree.Max, 1)
	}
	return size + 1
}

// appendLiteral appends, in lower case, the ASCII text that starts every match
// of tree, and reports whether a match has nothing more. Regexp.LiteralPrefix
// would give up at "(?i)", and at "^" for most expressions.
func appendLiteral(text []byte, tree *syntax.Regexp) (_ []byte, complete bool) {
	switch tree.Op {
	case syntax.OpEmptyMatch, syntax.OpBeginText, syntax.OpBeginLine:
		return text, true
	case syntax.OpLiteral:
		for _, r := range tree.Rune {
			if r >= utf8.RuneSelf {
				return text, false
			}
			text = append(text, lower(byte(r)))
		}
		return text, true
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range tree.Sub {
			if text, complete = appendLiteral(text, sub); !complete {
				break
			}
		}
	}
	return text, complete
}

// plainStart finds an expression's opening "(?i)" and "^", and the plain text
// after them up to a character that is repeated.
var plainStart = regexp.MustCompile(`^((?:\^?(\(\?i\)))?\^?((?:[\w/ ,:;=@%~&-]|\\[[:punct:]])+))(?:[^*+?{]|$)`)

var escapedPunctuation = regexp.MustCompile(`\\(.)`)

// splitHead cuts an expression, which parses to tree, into plain ASCII text and
// an expression for the rest. The head is empty if there is no such cut.
func splitHead(expr string, tree *syntax.Regexp) (head string, anyCase bool, tail string) {
	parts := plainStart.FindStringSubmatch(expr)
	if parts == nil {
		return "", false, expr
	}
	start, flags, text := parts[1], parts[2], parts[3]
	if tail = expr[len(start):]; tail != "" {
		// The parser judges whether the cut keeps the meaning: in "ab|c" it does not.
		grouped, err := syntax.Parse(start+"(?:"+tail+")", syntax.Perl)
		if err != nil || !grouped.Equal(tree) {
			return "", false, expr
		}
	}
	return escapedPunctuation.ReplaceAllString(text, "$1"), flags != "", flags + tail
}
