package loop

import (
	"bytes"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"
)

type expireFunc func()

func (f expireFunc) Expire() { f() }

// The model is a deadline per timer, checked at every tick.
func TestTimersFireOnceAtTheirLatestDeadline(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	l := &Loop{now: 1}
	var timers [50]Timer
	var deadlines [len(timers)]time.Duration
	fired := 0
	for i := range timers {
		timers[i].Init(l, expireFunc(func() {
			if deadlines[i] != l.now {
				t.Fatalf("a timer set for %d fired at %d", deadlines[i], l.now)
			}
			deadlines[i] = 0
			fired++
		}))
	}
	for range 20000 {
		i := random.IntN(len(timers))
		switch deadlines[i] = 0; random.IntN(5) {
		case 0:
			timers[i].Clear()
		case 1:
			timers[i].Release()
		default:
			deadlines[i] = l.now + 1 + time.Duration(random.IntN(100))
			timers[i].At(deadlines[i])
		}
		l.now++
		l.fireTimers()
		for _, deadline := range deadlines {
			if deadline != 0 && deadline < l.now+max(l.timers.until(l.now), 1) {
				t.Fatalf("at %d, a timer set for %d would be missed", l.now, deadline)
			}
		}
	}
	if fired < 1000 {
		t.Errorf("only %d fired", fired)
	}
}

func TestBuffersThatShareAPoolKeepTheirOwnBytes(t *testing.T) {
	source := rand.NewChaCha8([32]byte{})
	random := rand.New(source)
	var pool Pool
	var buffers [4]Buffer
	var models [len(buffers)][]byte
	for range 3000 {
		i := random.IntN(len(buffers))
		b, size := &buffers[i], random.IntN(1<<random.IntN(19))
		switch random.IntN(4) {
		case 0:
			data := make([]byte, size)
			_, _ = source.Read(data)
			b.Append(&pool, data)
			models[i] = append(models[i], data...)
		case 1:
			b.shrink(&pool)
		default:
			size = min(size, b.Len())
			b.Consume(&pool, size)
			models[i] = models[i][size:]
		}
		if !bytes.Equal(b.Bytes(), models[i]) || b.Len() == 0 && cap(b.data) > 0 {
			t.Fatalf("a buffer has %d bytes in %d, want %d", b.Len(), cap(b.data), len(models[i]))
		}
	}
}

func TestWhatWasPostedRunsAndLaterPostsAreRefused(t *testing.T) {
	l, err := New(Options{Descriptors: new(atomic.Int64)})
	if err != nil {
		t.Fatal(err)
	}
	ran := 0
	l.Post(func() { l.Post(func() { ran++ }) })
	l.Stop()
	l.Run()
	if ran != 1 || l.Post(func() {}) {
		t.Errorf("ran %d times, or took a post after its end", ran)
	}
}
