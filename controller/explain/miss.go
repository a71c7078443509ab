package explain

import (
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/matcher"
)

// How far each kind of loss puts a rule from a request.
const (
	hinted    = 1 // a slip of the pen
	outranked = 2
	unmet     = 3 // a method, header or parameter
	otherHost = 4
	nearPath  = 5 // with the same first segment
	faraway   = 7
)

// miss is a Reason with its weight.
type miss struct {
	Reason
	distance int
	remote   bool
}

func newMiss(r Reason, subject string, distance int) *miss {
	got := "none"
	if r.Got != nil {
		got = fmt.Sprintf("%.200q", *r.Got)
	}
	r.Message = fmt.Sprintf("%s: wants %s, got %s", subject, r.Wanted, got)
	if r.Hint != "" {
		distance = hinted
	}
	return &miss{r, distance, distance > unmet}
}

// missOf returns nil if the requirement is met.
func missOf(r matcher.Requirement, request *matcher.Request) *miss {
	met, got, present := r.Test(request)
	if met {
		return nil
	}
	reason := Reason{Cause: string(r.Part), Name: r.Name, Wanted: r.Wanted(), Hint: hintFor(r, *request, got)}
	if present {
		reason.Got = &got
	}
	switch {
	case r.Part != matcher.PathPart:
		return newMiss(reason, r.Subject(), unmet)
	case firstSegment(r.Value) == firstSegment(got):
		return newMiss(reason, r.Subject(), nearPath)
	}
	return newMiss(reason, r.Subject(), faraway)
}

func firstSegment(path string) string {
	segment, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return segment
}

// hintFor tries small changes, and names the one with which the requirement is met.
func hintFor(r matcher.Requirement, request matcher.Request, got string) string {
	metBy := func(r matcher.Requirement, path, query string) bool {
		changed := request
		changed.Path, changed.Query = path, query
		met, _, _ := r.Test(&changed)
		return met
	}
	folded, loose, isPath := r, r, r.Part == matcher.PathPart
	folded.Name, folded.Value, loose.Value = strings.ToLower(r.Name), strings.ToLower(r.Value), ".*(?:"+r.Value+").*"
	beforeStar, _, starred := strings.Cut(r.Value, "*")
	switch {
	case isPath && (metBy(r, got+"/", "") || metBy(r, strings.TrimSuffix(got, "/"), "")):
		return "only the trailing slash differs"
	case !r.Regex && (strings.EqualFold(r.Value, got) || metBy(folded, strings.ToLower(request.Path), strings.ToLower(request.Query))):
		return "only the case differs"
	case r.Regex && metBy(loose, request.Path, request.Query):
		return "a regex must match the whole value"
	case r.Prefix && strings.HasPrefix(got, r.Value):
		return "a prefix matches whole segments only"
	case isPath && !r.Regex && r.Value != "/" && strings.HasPrefix(got, strings.TrimSuffix(r.Value, "/")+"/"):
		return "an Exact path does not cover what is below it; PathPrefix does"
	case isPath && !r.Regex && starred && strings.HasPrefix(got, beforeStar):
		return `"*" is no wildcard in a path`
	}
	return ""
}

func hostMiss(hostnames []string, host string) *miss {
	reason := Reason{Cause: "hostname", Wanted: list(hostnames), Got: &host}
	switch {
	case slices.Contains(hostnames, "*."+host):
		reason.Hint = "a wildcard does not cover the bare domain"
	case slices.Contains(hostnames, "www."+host) || slices.Contains(hostnames, strings.TrimPrefix(host, "www.")):
		reason.Hint = `only "www." differs`
	}
	return newMiss(reason, "hostname", otherHost)
}
