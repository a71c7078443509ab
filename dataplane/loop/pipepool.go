package loop

import (
	"sync/atomic"

	"golang.org/x/sys/unix"
)

const (
	usualPipe = 64 << 10 // as the kernel makes them
	largePipe = 1 << 20
	// A loop has at most maxPipes, at two descriptors each, and copies beyond that.
	maxPipes  = 64
	keptPipes = 8
	// maxLargePipes is for the whole process. Once a user's pipes have room for 64 MiB
	// (fs.pipe-user-pages-soft), every program of that user gets tiny ones.
	maxLargePipes = 16
)

var largePipes atomic.Int32

// Pipe holds bytes on their way from one socket to another, in the kernel.
type Pipe struct {
	read, write int
	size        int
	large       bool
}

// Len is the number of bytes in the pipe.
func (p *Pipe) Len() int { return p.size }

func (p *Pipe) enlarge() {
	if largePipes.Load() >= maxLargePipes {
		return
	}
	if largePipes.Add(1) <= maxLargePipes {
		_, err := unix.FcntlInt(uintptr(p.read), unix.F_SETPIPE_SZ, largePipe)
		p.large = err == nil // a smaller pipe is only slower
	}
	if !p.large {
		largePipes.Add(-1)
	}
}

type pipePool struct {
	free        []*Pipe
	large       *Pipe // only one is kept, so that an idle loop leaves the rest to others
	open        int
	descriptors *atomic.Int64
}

// get returns nil when no pipe is to be had, and a large one if it is wanted and can be.
func (pool *pipePool) get(wantLarge bool) *Pipe {
	if p := pool.large; p != nil && wantLarge {
		pool.large = nil
		return p
	}
	p := pool.getUsual()
	if p != nil && wantLarge {
		p.enlarge()
	}
	return p
}

func (pool *pipePool) getUsual() *Pipe {
	if last := len(pool.free) - 1; last >= 0 {
		p := pool.free[last]
		pool.free = pool.free[:last]
		return p
	}
	var ends [2]int
	if pool.open == maxPipes || pool.descriptors.Load() < 2*maxPipes || unix.Pipe2(ends[:], unix.O_NONBLOCK|unix.O_CLOEXEC) != nil {
		return nil
	}
	pool.open++
	pool.descriptors.Add(-2)
	return &Pipe{read: ends[0], write: ends[1]}
}

func (pool *pipePool) put(p *Pipe) {
	switch {
	case p.size == 0 && p.large && pool.large == nil:
		pool.large = p
	case p.size == 0 && !p.large && len(pool.free) < keptPipes:
		pool.free = append(pool.free, p)
	default:
		pool.discard(p)
	}
}

func (pool *pipePool) discard(p *Pipe) {
	pool.open--
	pool.descriptors.Add(2)
	unix.Close(p.read)
	unix.Close(p.write)
	if p.large {
		largePipes.Add(-1)
	}
}

func (pool *pipePool) close() {
	for _, p := range pool.free {
		pool.discard(p)
	}
	if pool.large != nil {
		pool.discard(pool.large)
	}
}
