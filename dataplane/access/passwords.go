package access

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"hash/crc32"
	"net/netip"
	"runtime"
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
)

const rememberedUsers = 1 << 14

// Passwords checks credentials for all of a node's loops. The zero value is ready.
type Passwords struct {
	once sync.Once
	salt [16]byte
	// verified holds a quick digest of the password that matched each hash. It has one
	// entry for a user and none for a failure, so that guesses displace nobody.
	verified *lru.Cache[string, [sha256.Size]byte]

	mu      sync.Mutex
	queue   checkQueue
	hashing int // goroutines
}

// Check is one wait for a password to be hashed.
type Check struct {
	Guard       string
	Client      netip.Addr
	Users       map[string]string
	Credentials Credentials
	// Done is called on another goroutine.
	Done func(matched bool)

	cancelled atomic.Bool
}

// Cancel spares the work, if it has not begun.
func (c *Check) Cancel() { c.cancelled.Store(true) }

// Remembers reports whether these credentials have passed a Check against the same hash.
// It is quick enough for a loop.
func (p *Passwords) Remembers(users map[string]string, c *Credentials) bool {
	p.once.Do(func() {
		_, _ = rand.Read(p.salt[:])                                         // never fails
		p.verified, _ = lru.New[string, [sha256.Size]byte](rememberedUsers) // fails only for a size below one
	})
	offered := p.digest(c)
	known, ok := p.verified.Get(users[string(c.Name())])
	return subtle.ConstantTimeCompare(offered[:], known[:]) == 1 && ok
}

func (p *Passwords) digest(c *Credentials) [sha256.Size]byte {
	var text [len(p.salt) + maxCredentials]byte
	return sha256.Sum256(append(append(text[:0], p.salt[:]...), c.password()...))
}

// Submit queues a check, or reports that too many are waiting. Hashing gets a quarter of
// the processors at most, so that the loops keep the rest.
func (p *Passwords) Submit(check *Check) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.queue.push(check) {
		return false
	}
	if p.hashing < max(runtime.GOMAXPROCS(0)/4, 1) {
		p.hashing++
		go p.work()
	}
	return true
}

func (p *Passwords) work() {
	for check := p.next(); check != nil; check = p.next() {
		if !check.cancelled.Load() {
			check.Done(p.Remembers(check.Users, &check.Credentials) || p.verify(check.Users, &check.Credentials))
		}
	}
}

func (p *Passwords) next() *Check {
	p.mu.Lock()
	defer p.mu.Unlock()
	check := p.queue.pop()
	if check == nil {
		p.hashing--
	}
	return check
}

// verify does the same work whether or not the user exists.
func (p *Passwords) verify(users map[string]string, c *Credentials) bool {
	decoy := decoyFor(users, c.Name())
	hash, exists := users[string(c.Name())]
	if !exists {
		hash = decoy
	}
	if !matches(hash, string(c.password())) || !exists {
		return false
	}
	p.verified.Add(hash, p.digest(c))
	return true
}

// decoyFor picks some user's hash, always the same for a name, so that where costs differ
// an unknown name still takes as long as a real one could.
func decoyFor(users map[string]string, name []byte) (decoy string) {
	nearest, point := ^uint32(0), crc32.ChecksumIEEE(name)
	for _, hash := range users {
		if distance := point ^ crc32.ChecksumIEEE([]byte(hash)); distance <= nearest {
			nearest, decoy = distance, hash
		}
	}
	return decoy
}

func matches(hash, password string) bool {
	defer func() { _ = recover() }() // no loop guards this goroutine, and a panic is no match
	parsed, err := parseHash(hash)
	return err == nil && parsed.MatchesPassword(password)
}
