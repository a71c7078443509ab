package matcher

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// This file is the slow, obvious matcher. It shares no logic with the real one.

var (
	anEscape        = regexp.MustCompile(`%[0-9a-fA-F]{2}`)
	anUnreserved    = regexp.MustCompile(`^[-._~0-9a-zA-Z]$`)
	slashRun        = regexp.MustCompile(`/+`)
	capitals        = regexp.MustCompile(`[A-Z]+`)
	hostOfAuthority = regexp.MustCompile(`^(?:\[[^\]]*\]?)?[^:]*`)
)

func slowUnescape(s string) string {
	return anEscape.ReplaceAllStringFunc(s, func(escape string) string {
		decoded, _ := url.PathUnescape(escape)
		return decoded
	})
}

func slowLower(s string) string { return capitals.ReplaceAllStringFunc(s, strings.ToLower) }

func slowHost(authority string) string {
	return slowLower(strings.TrimSuffix(hostOfAuthority.FindString(authority), "."))
}

func slowPath(raw string) (forward, match string) {
	var kept []string
	segments := strings.Split(raw, "/")[1:]
	for i, segment := range segments {
		switch slowUnescape(segment) {
		case "..":
			kept = kept[:max(0, len(kept)-1)]
		case ".":
		default:
			kept = append(kept, segment)
			continue
		}
		if i == len(segments)-1 {
			kept = append(kept, "")
		}
	}
	forward = "/" + strings.Join(kept, "/")
	return forward, slowRespell(forward)
}

func slowRespell(path string) string {
	path = anEscape.ReplaceAllStringFunc(path, func(escape string) string {
		if decoded := slowUnescape(escape); anUnreserved.MatchString(decoded) {
			return decoded
		}
		return strings.ToUpper(escape)
	})
	for c := 0x80; c <= 0xff; c++ {
		path = strings.ReplaceAll(path, string([]byte{byte(c)}), url.PathEscape(string([]byte{byte(c)})))
	}
	return slashRun.ReplaceAllString(path, "/")
}

// slowRegex needs no anchors: a whole match is the leftmost and longest one.
func slowRegex(expr, value string) bool {
	re := regexp.MustCompile(expr)
	re.Longest()
	return slices.Equal(re.FindStringIndex(value), []int{0, len(value)})
}

func slowCovers(pattern, host string) bool {
	if suffix, ok := strings.CutPrefix(pattern, "*"); ok {
		return strings.HasSuffix(host, suffix) && host != suffix
	}
	return pattern == "" || pattern == host
}

func slowLookup(hosts map[string][]Match, req Request) (pattern string, position int) {
	var covering []string
	for pattern := range hosts {
		if slowCovers(pattern, req.Host) {
			covering = append(covering, pattern)
		}
	}
	slices.SortFunc(covering, func(a, b string) int {
		return cmp.Compare(len(strings.TrimPrefix(b, "*")), len(strings.TrimPrefix(a, "*")))
	})
	for _, pattern := range covering {
		if position := slowWinner(hosts[pattern], req); position != none {
			return pattern, position
		}
	}
	return "", none
}

func slowWinner(matches []Match, req Request) int {
	best, bestScore := none, []int(nil)
	for i, m := range matches {
		m = slowCanonical(m)
		kind := slices.Index([]PathKind{PathPrefix, PathRegex, PathExact}, m.PathKind)
		score := []int{0, kind, len(m.Path)}
		if m.PathRank != 0 {
			score = []int{int(m.PathRank), 0, 0}
		}
		score = append(score, min(len(m.Method), 1), len(m.Headers), len(m.Query))
		if slowAccepts(m, req) && slices.Compare(score, bestScore) > 0 {
			best, bestScore = i, score
		}
	}
	return best
}

func slowCanonical(m Match) Match {
	if m.PathKind != PathRegex {
		_, m.Path = slowPath(m.Path)
	}
	if m.PathKind == PathPrefix {
		m.Path = strings.TrimSuffix(m.Path, "/")
	}
	m.Headers = firstOfEach(m.Headers, slowLower)
	m.Query = firstOfEach(m.Query, strings.Clone)
	return m
}

func firstOfEach(all []Condition, canonical func(string) string) (first []Condition) {
	seen := map[string]bool{}
	for _, c := range all {
		if c.Name = canonical(c.Name); !seen[c.Name] {
			seen[c.Name] = true
			first = append(first, c)
		}
	}
	return first
}

func slowAccepts(m Match, req Request) bool {
	ok := m.Method == "" || m.Method == req.Method
	if m.PathKind == PathPrefix {
		ok = ok && strings.HasPrefix(req.Path+"/", m.Path+"/")
	} else {
		ok = ok && slowHolds(Condition{Value: m.Path, Regex: m.PathKind == PathRegex}, req.Path)
	}
	for _, c := range m.Headers {
		values := headerValues(req.Headers, c.Name)
		ok = ok && values != nil && slowHolds(c, strings.Join(values, ","))
	}
	for _, c := range m.Query {
		values := parameterValues(req.Query, c.Name)
		ok = ok && values != nil && slowHolds(c, values[0])
	}
	return ok
}

func slowHolds(c Condition, value string) bool {
	if c.Regex {
		return slowRegex(c.Value, value)
	}
	return c.Value == value
}

func headerValues(headers Headers, want string) (values []string) {
	for i := 0; headers != nil && i < headers.Len(); i++ {
		if name, value := headers.At(i); slowLower(name) == want {
			values = append(values, value)
		}
	}
	return values
}

func parameterValues(query, want string) (values []string) {
	for _, pair := range strings.Split(query, "&") {
		if name, value, _ := strings.Cut(pair, "="); slowUnescape(name) == want {
			values = append(values, slowUnescape(value))
		}
	}
	return values
}
