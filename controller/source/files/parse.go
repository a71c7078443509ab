package files

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"sluice.dev/sluice/controller/source/files/admission"
)

type digest = [sha256.Size]byte

// entry is one manifest of a section, or the reason why the section has none.
type entry struct {
	admission.Verdict
	digest     digest // of the manifest, whatever its layout
	duplicates []error
}

// memo remembers the work done on one version of a file.
type memo struct {
	sections map[digest][]entry
	verdicts map[digest]admission.Verdict // spares the unchanged items of a changed List
}

// parser does only the work that none of its memos holds.
type parser []memo

func (p parser) section(text []byte) (digest, []entry) {
	sum := sha256.Sum256(text)
	for _, earlier := range p {
		if entries, ok := earlier.sections[sum]; ok {
			return sum, entries
		}
	}
	documents, err := decode(text)
	if err != nil {
		return sum, failure(withoutSecrets(err, text))
	}
	documents = slices.DeleteFunc(documents, func(d document) bool { return d.value == nil })
	return sum, p.documents(documents)
}

func (p parser) documents(documents []document) []entry {
	entries := make([][]entry, len(documents))
	inParallel(len(documents), func(i int) { entries[i] = p.document(documents[i]) })
	return slices.Concat(entries...)
}

func (p parser) document(d document) []entry {
	manifest, ok := d.value.(map[string]any)
	switch {
	case !ok:
		return failure(errors.New("expected a Kubernetes object, with apiVersion and kind"))
	case admission.IsList(manifest):
		return p.list(manifest, d.duplicates)
	}
	e := p.manifest(manifest)
	// Another project's manifest is none of our business, unless a missing
	// "---" has let it overwrite one that may be ours.
	if e.Strict() || slices.Contains(d.duplicates, "kind") {
		e.duplicates = duplicateErrors(d.duplicates)
	} else if e.Object == nil && e.Errors == nil && e.Unread == nil {
		return nil
	}
	return []entry{e}
}

func (p parser) list(list map[string]any, duplicates []string) []entry {
	items, err := admission.Items(list)
	if err != nil {
		return failure(err)
	}
	documents := make([]document, len(items))
	for i, item := range items {
		documents[i].value = item
	}
	if own := handOut(duplicates, documents); len(own) > 0 {
		return failure(duplicateErrors(own)...)
	}
	return p.documents(documents)
}

// handOut gives a list's items their duplicate fields, and returns the list's own.
func handOut(duplicates []string, items []document) (own []string) {
	for _, path := range duplicates {
		var i int
		if _, err := fmt.Sscanf(path, "items[%d].", &i); err != nil || i < 0 || i >= len(items) {
			own = append(own, path)
			continue
		}
		_, within, _ := strings.Cut(path, ".")
		items[i].duplicates = append(items[i].duplicates, within)
	}
	return own
}

func (p parser) manifest(manifest map[string]any) entry {
	canonical, err := json.Marshal(manifest)
	if err != nil {
		return failure(err)[0]
	}
	sum := sha256.Sum256(canonical)
	for _, earlier := range p {
		if verdict, ok := earlier.verdicts[sum]; ok {
			return entry{Verdict: verdict, digest: sum}
		}
	}
	return entry{Verdict: admission.Admit(manifest), digest: sum}
}

func failure(errs ...error) []entry {
	return []entry{{Verdict: admission.Verdict{Errors: errs}}}
}

func duplicateErrors(paths []string) (errs []error) {
	for _, path := range paths {
		hint := ""
		if path == "kind" {
			hint = ` (is a "---" missing?)`
		}
		errs = append(errs, fmt.Errorf("duplicate field %q%s", path, hint))
	}
	return errs
}

// inParallel calls do for each index below n, on every core.
func inParallel(n int, do func(i int)) {
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			do(i)
		}
	}
	var helpers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
}
