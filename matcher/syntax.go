package matcher

import (
	"regexp"
	"regexp/syntax"
	"strings"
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
