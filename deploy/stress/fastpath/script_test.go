//go:build e2e

package fastpath

import (
	"encoding/hex"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"sluice.dev/sluice/deploy/stress/wire"
)

var corpus = sync.OnceValue(func() []byte { return noise(0, 8<<20) })

func noise(seed uint64, size int) []byte {
	data, _ := io.ReadAll(wire.Random(seed, int64(size))) // never fails
	return data
}

// An ending is how a server ends a response. On HTTP/2, each that fails resets the stream.
type ending string

const (
	keep          ending = "keep"           // with a length, and the connection stays open
	closing       ending = "close"          // with a length and Connection: close
	unframed      ending = "unframed"       // with no length, and a half-close
	cut           ending = "cut"            // closes halfway
	reset         ending = "reset"          // resets halfway
	unframedReset ending = "unframed-reset" // which must not pass for the end of the body
)

var allEndings = []ending{closing, unframed, cut, reset, unframedReset}

func (e ending) fails() bool { return e == cut || strings.HasSuffix(string(e), "reset") }

// A manner is how a client behaves.
type manner int

const (
	prompt manner = iota
	stalls
	halfCloses
	abandons // resets halfway
)

// A step is one request.
type step struct {
	offset, size int
	pad          string
	upload       bool
	piece        int
	stall        time.Duration
	ending       ending
	manner       manner
	// lane picks a rule. After one large response a rule keeps off the fast path,
	// so each step that is to overrun the window has a rule to itself.
	lane int
}

const largeResponse = 40 << 10

// newScript spreads sizes over the powers of two. One step in four has one of the endings.
func newScript(length int, endings []ending) []step {
	random := rand.New(rand.NewPCG(5, 3))
	upTo := func(shift int) int { return 2 + random.IntN(1<<(1+random.IntN(shift))) }
	script, lanes := make([]step, length), 0
	for i := range script {
		s := step{size: upTo(21), upload: random.IntN(6) == 0, ending: keep}
		s.offset, s.piece = random.IntN(len(corpus())-s.size), max(upTo(17), s.size/200)
		s.pad = hex.EncodeToString(noise(random.Uint64(), min(upTo(17), 30_000)))
		if random.IntN(8) == 0 {
			s.stall = time.Duration(random.IntN(30)) * time.Millisecond
		}
		if len(endings) > 0 && random.IntN(4) == 0 {
			s.ending = endings[random.IntN(len(endings))]
		} else if random.IntN(3) == 0 {
			s.manner = manner(1 + random.IntN(int(abandons)))
		}
		if s.size > largeResponse {
			lanes++
			s.lane = lanes
		}
		script[i] = s
	}
	return script
}

// withoutBulk keeps each step's manner and ending, at a size that stays on the fast path.
func withoutBulk(script []step) []step {
	small := slices.Clone(script)
	for i := range small {
		s := &small[i]
		s.size, s.pad = min(s.size, 500+s.size%3000), s.pad[:min(len(s.pad), 1000)]
	}
	return small
}

func (s step) part() []byte { return corpus()[s.offset:][:s.size] }

func (s step) header() http.Header {
	return http.Header{
		"Range": {fmt.Sprintf("bytes=%d-%d", s.offset, s.offset+s.size-1)}, "Pad": {s.pad}, "Lane": {strconv.Itoa(s.lane)},
		"Piece": {strconv.Itoa(s.piece)}, "Stall": {fmt.Sprint(s.stall.Milliseconds())}, "Ending": {string(s.ending)},
	}
}

// parseStep gives the server's side of a step.
func parseStep(field func(name string) string) (s step, err error) {
	var last int
	text := strings.Join([]string{field("Range"), field("Piece"), field("Stall"), field("Ending")}, " ")
	_, err = fmt.Sscanf(text, "bytes=%d-%d %d %d %s", &s.offset, &last, &s.piece, &s.stall, &s.ending)
	s.size, s.stall, s.pad = last+1-s.offset, s.stall*time.Millisecond, field("Pad")
	return s, err
}

func (s step) String() string {
	return fmt.Sprintf("{%d bytes in pieces of %d, pad %d, upload %v, ending %s, manner %d}", s.size, s.piece, len(s.pad), s.upload, s.ending, s.manner)
}

// An outcome is what a client saw. Any but these three describes a fault.
type outcome string

const (
	whole     outcome = "whole"
	broken    outcome = "broken" // visibly so, and right as far as it went
	abandoned outcome = "abandoned"
)

func (s step) expected() outcome {
	switch {
	case s.ending.fails():
		return broken
	case s.manner == abandons:
		return abandoned
	}
	return whole
}
