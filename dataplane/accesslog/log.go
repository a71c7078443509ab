// Package accesslog writes one line of JSON for each request and stream.
//
//	each loop's Batch ──> the Log's backlog ──> one goroutine ──> the file
//
// Only the last step can block. While it does the backlog fills, and then lines are dropped.
package accesslog

import (
	"bytes"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

const (
	// maxBacklog bytes may wait while as many again are being written.
	maxBacklog = 4 << 20
	// closeTimeout is how long a blocked file can delay the process's exit.
	closeTimeout = 2 * time.Second
)

// Options configure a Log.
type Options struct {
	// ErrorsOnly leaves out what went well.
	ErrorsOnly bool
	// Query includes query strings, which often hold secrets.
	Query bool
	// Failed, unless nil, hears of a failing file once a minute.
	Failed func(error)
}

// Log is safe for concurrent use.
type Log struct {
	options Options
	file    *file
	dropped atomic.Uint64
	warning rate.Sometimes
	done    chan struct{}

	mu      sync.Mutex // never held during a write
	filled  sync.Cond
	backlog []byte
	closed  bool
}

// Open appends to the file at a path, or to Stdout.
func Open(path string, options Options) (*Log, error) {
	f, err := openFile(path)
	if err != nil {
		return nil, err
	}
	l := &Log{options: options, file: f, warning: rate.Sometimes{Interval: time.Minute}, done: make(chan struct{}), backlog: make([]byte, 0, maxBacklog)}
	l.filled.L = &l.mu
	go l.run()
	return l, nil
}

// Write takes whole lines, or drops them. It neither blocks nor fails.
func (l *Log) Write(lines []byte) (int, error) {
	l.mu.Lock()
	fits := !l.closed && len(l.backlog)+len(lines) <= maxBacklog
	if fits {
		l.backlog = append(l.backlog, lines...)
		l.filled.Signal()
	}
	l.mu.Unlock()
	if !fits {
		l.drop(lines)
	}
	return len(lines), nil
}

func (l *Log) drop(lines []byte) { l.dropped.Add(uint64(bytes.Count(lines, []byte{'\n'}))) }

// Dropped counts the lines that found the backlog full, or that the file refused.
func (l *Log) Dropped() uint64 { return l.dropped.Load() }

func (l *Log) run() {
	defer close(l.done)
	defer l.file.Close()
	for lines := l.swap(make([]byte, 0, maxBacklog)); len(lines) > 0; lines = l.swap(lines) {
		l.warn(l.file.followRotation())
		lost, err := l.file.writeLines(lines)
		l.drop(lost)
		l.warn(err)
	}
}

// swap waits for lines, and returns none only after Close.
func (l *Log) swap(spent []byte) (lines []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.backlog) == 0 && !l.closed {
		l.filled.Wait()
	}
	lines, l.backlog = l.backlog, spent[:0]
	return lines
}

func (l *Log) warn(err error) {
	if err != nil && l.options.Failed != nil {
		l.warning.Do(func() { l.options.Failed(err) })
	}
}

// Close writes out the backlog, unless the file is blocked.
func (l *Log) Close() {
	l.mu.Lock()
	l.closed = true
	l.filled.Signal()
	l.mu.Unlock()
	select {
	case <-l.done:
	case <-time.After(closeTimeout):
	}
}
