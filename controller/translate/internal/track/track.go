// Package track redoes only the work that a change affects. A Stage runs one
// computation per key, and notes which entries of which Tables each one read.
// When such an entry changes, the computation is due again. No computation
// declares its dependencies, so none can forget one.
//
// Nothing here is safe for concurrent use.
package track

// Stage holds the computations of one kind. The zero value is empty.
type Stage[K comparable] struct {
	readers map[K]*Reader
	due     []K
}

// Schedule makes the computation for key due, starting it if it is new.
func (s *Stage[K]) Schedule(key K) {
	if s.readers == nil {
		s.readers = map[K]*Reader{}
	}
	if s.readers[key] == nil {
		s.readers[key] = &Reader{enqueue: func() { s.due = append(s.due, key) }}
	}
	s.readers[key].wake()
}

// Run calls compute once for each key that is due. A computation that returns
// false is forgotten until it is scheduled again. It must not change a Table
// that its own Stage reads.
func (s *Stage[K]) Run(compute func(K, *Reader) (keep bool)) {
	due := s.due
	s.due = nil
	for _, key := range due {
		reader := s.readers[key]
		reader.reset()
		if !compute(key, reader) {
			reader.reset()
			delete(s.readers, key)
		}
	}
}

// Reader is the identity under which a computation reads Tables.
type Reader struct {
	lastRead *read
	isDue    bool
	enqueue  func()
}

// read joins a Reader to an entry, and is in a list of each. There are several for
// each route, and container/list would take half as much memory again.
type read struct {
	reader  *Reader
	earlier *read // of the same reader

	entry          interface{ dropRead(*read) }
	previous, next *read // of the same entry
}

func (r *Reader) wake() {
	if !r.isDue {
		r.isDue = true
		r.enqueue()
	}
}

func (r *Reader) reset() {
	for read := r.lastRead; read != nil; read = read.earlier {
		read.entry.dropRead(read)
	}
	r.lastRead, r.isDue = nil, false
}
