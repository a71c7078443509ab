package matcher

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// token is a value that tells entries apart.
type token struct {
	id      int
	guarded bool
}

func (k token) Guarded() bool { return k.guarded }

// history is a table beside the bundles that it should hold.
type history struct {
	table   *Table[token]
	bundles []*Bundle[token]
	tokens  int
}

func (h *history) newBundle(t *rapid.T, matches *rapid.Generator[Match]) *Bundle[token] {
	b := &Bundle[token]{Seniority: Seniority{time.Unix(rapid.Int64Range(0, 3).Draw(t, "created"), 0), sprint("%d", h.tokens)}}
	for _, m := range rapid.SliceOfN(matches, 1, 3).Draw(t, "matches") {
		h.tokens++
		b.Entries = append(b.Entries, Entry[token]{m, token{h.tokens, rapid.IntRange(0, 3).Draw(t, "guarded") == 0}})
	}
	return b
}

func (h *history) edit(t *rapid.T, matches *rapid.Generator[Match]) {
	var gone, coming []*Bundle[token]
	for range rapid.IntRange(0, min(2, len(h.bundles))).Draw(t, "gone") {
		i := rapid.IntRange(0, len(h.bundles)-1).Draw(t, "which")
		gone = append(gone, h.bundles[i])
		h.bundles = slices.Delete(h.bundles, i, i+1)
	}
	for range rapid.IntRange(0, 3).Draw(t, "coming") {
		coming = append(coming, h.newBundle(t, matches))
	}
	h.table, h.bundles = h.table.Edited(gone, coming), append(h.bundles, coming...)
	slices.SortFunc(h.bundles, func(a, b *Bundle[token]) int { return a.Compare(b.Seniority) })
}

// behaviour is all that a router says of the requests, and then its values in order.
func behaviour(router *Router[token], requests []Request) (said []any) {
	var scratch Scratch
	for _, req := range requests {
		plain, _ := router.Lookup(&req, &scratch)
		folded, _ := router.LookupFolded(&req, scratch.Fold(req.Path), &scratch)
		said = append(said, plain, folded, router.Caution(req.Host))
	}
	for _, value := range router.All() {
		said = append(said, value)
	}
	guarded := 0
	router.AnyGuarded("", func(k token) bool { guarded += k.id; return false })
	return append(said, guarded)
}

func TestEditedTableEqualsAFreshOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h, router := history{}, NewRouter[token](nil)
		matches := rapid.SampledFrom([]*rapid.Generator[Match]{genMatch, genRankedMatch}).Draw(t, "sort")
		requests := rapid.SliceOfN(genRequest, 10, 10).Draw(t, "requests")
		for range 12 {
			before, saidBefore := router, behaviour(router, requests)
			h.edit(t, matches)
			router = router.With(map[string]*Table[token]{"": h.table})
			var entries []Entry[token]
			for _, b := range h.bundles {
				entries = append(entries, b.Entries...)
			}
			want := behaviour(NewRouter(map[string]*Table[token]{"": mustCompile(t, entries)}), requests)
			if got := behaviour(router, requests); !slices.Equal(got, want) {
				t.Fatalf("got %v, want %v", got, want)
			}
			if !slices.Equal(behaviour(before, requests), saidBefore) {
				t.Fatalf("the edit changed the previous router")
			}
			if (h.table == nil) != (len(h.bundles) == 0) || h.table != nil && !slices.Equal(h.table.Bundles(), h.bundles) {
				t.Fatalf("the table does not list its %d bundles", len(h.bundles))
			}
		}
	})
}

func TestNamesOfRulesThatHaveGoneAreDropped(t *testing.T) {
	staying := Match{Path: "/stays", Headers: is("kept", "1")}
	table := mustCompile(t, numbered(staying))
	var last []*Bundle[int]
	for i := range 1000 {
		next := []*Bundle[int]{{Entries: numbered(Match{Path: "/goes", Headers: is(sprint("h%d", i), "1")})}}
		table, last = table.Edited(last, next), next
	}
	if size := table.index.names.size(); size > 2*spareNames {
		t.Errorf("the vocabulary has grown to %d", size)
	}
	router := NewRouter(map[string]*Table[int]{"": table})
	for path, name := range map[string]string{"/stays": "kept", "/goes": "h999"} {
		if winner(router, Request{Path: path, Headers: lines{name, "1"}}, new(Scratch)) == none {
			t.Errorf("%s is not matched", path)
		}
	}
}
