package access

import (
	"hash/maphash"
	"math"
	"net/netip"
	"sync"
	"time"

	"sluice.dev/sluice/dataplane/config"
)

// The table has room for 131,072 buckets, in 3.3 MiB.
const (
	bucketSets = 1 << 14
	setSize    = 8
)

// Network is what counts as one client: an IPv4 address, or the /64 that an IPv6
// subscriber is given.
func Network(client netip.Addr) netip.Addr {
	if client = client.Unmap(); client.Is4() {
		return client
	}
	prefix, _ := client.Prefix(64)
	return prefix.Addr()
}

// Bucket names one token bucket.
type Bucket struct {
	Guard  string
	Limit  config.RateLimit
	Client netip.Addr
	Value  string // of the limit's header
}

func (b *Bucket) interval() time.Duration {
	return max(b.Limit.Per/time.Duration(max(b.Limit.Requests, 1)), 1)
}

// tolerance is how far from full a bucket can be and still hold a token.
func (b *Bucket) tolerance() time.Duration {
	return time.Duration(min(float64(max(b.Limit.Burst-1, 0))*float64(b.interval()), math.MaxInt64/4))
}

// Buckets holds those of all of a node's rate limits, in a table of fixed size. A full
// bucket needs no entry, so snapshots come and go without any upkeep. The zero value is
// ready, and any goroutine may use it.
type Buckets struct {
	once sync.Once
	seed maphash.Seed // secret, so that nobody can aim keys at one set
	sets *[bucketSets]bucketSet
}

type bucketSet struct {
	sync.Mutex
	now     time.Duration // the latest that any loop has told
	entries [setSize]bucketEntry
}

type bucketEntry struct {
	key      uint64
	fullAt   time.Duration
	interval float32
	refused  bool // since it was last full
}

// Take spends a token and returns zero, or returns how long it is until there is one.
func (t *Buckets) Take(b Bucket, now time.Duration) (wait time.Duration) {
	set, key := t.lock(b)
	defer set.Unlock()
	set.now = max(set.now, now)
	entry := set.find(key)
	if entry == nil {
		entry = set.leastMissed()
	}
	if entry.key != key || entry.fullAt <= set.now {
		*entry = bucketEntry{key: key, fullAt: set.now, interval: float32(b.interval())}
	}
	if wait = entry.fullAt - set.now - b.tolerance(); wait > 0 {
		entry.refused = true
		return wait
	}
	entry.fullAt += b.interval()
	return 0
}

// Refund undoes a Take.
func (t *Buckets) Refund(b Bucket) {
	set, key := t.lock(b)
	defer set.Unlock()
	if entry := set.find(key); entry != nil {
		entry.fullAt -= b.interval()
	}
}

func (t *Buckets) lock(b Bucket) (*bucketSet, uint64) {
	t.once.Do(func() { t.seed, t.sets = maphash.MakeSeed(), new([bucketSets]bucketSet) })
	key := maphash.Comparable(t.seed, b)
	set := &t.sets[key%bucketSets]
	set.Lock()
	return set, key
}

func (s *bucketSet) find(key uint64) *bucketEntry {
	for i := range s.entries {
		if s.entries[i].key == key {
			return &s.entries[i]
		}
	}
	return nil
}

// leastMissed picks the entry to forget. A flood of new keys, which have spent one token
// each, thus displaces its own entries and not those of the clients being held back.
func (s *bucketSet) leastMissed() *bucketEntry {
	least := &s.entries[0]
	for i := 1; i < setSize; i++ {
		if s.entries[i].worth(s.now) < least.worth(s.now) {
			least = &s.entries[i]
		}
	}
	return least
}

// worth is the tokens that are spent, and far more for a bucket that has run dry.
func (e *bucketEntry) worth(now time.Duration) float64 {
	if e.fullAt <= now {
		return 0
	}
	spent := float64(e.fullAt-now) / float64(e.interval)
	if e.refused {
		return spent + math.MaxInt32
	}
	return spent
}
