package wire

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"sync"
)

// An Entry is what the backends saw of one request.
type Entry struct{ Arrivals, Corrupt int }

// A Ledger lists the requests that reached any number of backends. Its zero value is ready.
type Ledger struct {
	// Journal, if set, gets each record at once, so that it outlives the process.
	Journal io.Writer

	mu      sync.Mutex
	entries map[uint64]Entry
}

// Record adds to a request's entry.
func (l *Ledger) Record(id uint64, e Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.entries == nil {
		l.entries = map[uint64]Entry{}
	}
	old := l.entries[id]
	l.entries[id] = Entry{old.Arrivals + e.Arrivals, old.Corrupt + e.Corrupt}
	if l.Journal != nil {
		fmt.Fprintln(l.Journal, id, e.Arrivals, e.Corrupt) // a lost line fails the audit
	}
}

// Entries gives a copy, by request ID.
func (l *Ledger) Entries() map[uint64]Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.entries)
}

// Export writes the entries in the journal's form.
func (l *Ledger) Export(w io.Writer) error {
	out := bufio.NewWriter(w)
	for id, e := range l.Entries() {
		fmt.Fprintln(out, id, e.Arrivals, e.Corrupt)
	}
	return out.Flush()
}

// Import adds a journal, or another ledger's export.
func (l *Ledger) Import(r io.Reader) error {
	lines := bufio.NewScanner(r)
	for lines.Scan() {
		var id uint64
		var e Entry
		if _, err := fmt.Sscan(lines.Text(), &id, &e.Arrivals, &e.Corrupt); err != nil {
			return fmt.Errorf("ledger line %q: %w", lines.Text(), err)
		}
		l.Record(id, e)
	}
	return lines.Err()
}
