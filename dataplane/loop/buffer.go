package loop

import "math/bits"

// Pooled sizes are the powers of two from 1 KiB to 256 KiB.
const (
	smallestShift = 10
	sizeClasses   = 9
	// keptPerClass bounds the free memory of each size that a burst leaves behind.
	keptPerClass = 4 << 20
)

// Pool recycles the memory of Buffers, last in first out, so that most requests
// pass through the same few cache lines.
type Pool struct {
	free   [sizeClasses][][]byte
	growth int // of all the loop's memory, at most, since its last census
}

func sizeClass(size int) int { return bits.Len(uint(max(size, 1)-1) >> smallestShift) }

func (p *Pool) get(size int) []byte {
	class := sizeClass(size)
	if class < sizeClasses {
		if last := len(p.free[class]) - 1; last >= 0 {
			b := p.free[class][last]
			p.free[class][last], p.free[class] = nil, p.free[class][:last]
			return b
		}
	}
	p.growth += 1 << (class + smallestShift)
	return make([]byte, 0, 1<<(class+smallestShift))
}

func (p *Pool) put(b []byte) {
	if class := sizeClass(cap(b)); cap(b) > 0 && class < sizeClasses && len(p.free[class])*cap(b) < keptPerClass {
		p.free[class] = append(p.free[class], b[:0])
	}
}

// Buffer is a queue of bytes that holds memory only while it has some. The zero
// value is empty.
type Buffer struct {
	data  []byte
	start int
}

// Bytes returns the content, valid until the next change.
func (b *Buffer) Bytes() []byte { return b.data[b.start:] }

// Len is the size of the content.
func (b *Buffer) Len() int { return len(b.data) - b.start }

// Spare returns an empty slice of at least n bytes' capacity that follows the
// content. Append to it, within that capacity, and Commit the length.
func (b *Buffer) Spare(p *Pool, n int) []byte {
	if cap(b.data)-len(b.data) < n {
		b.makeRoom(p, b.Len()+n)
	}
	return b.data[len(b.data):]
}

// Commit adds n bytes written to Spare.
func (b *Buffer) Commit(n int) { b.data = b.data[:len(b.data)+n] }

// Append adds data.
func (b *Buffer) Append(p *Pool, data []byte) {
	b.Commit(len(append(b.Spare(p, len(data)), data...)))
}

// Consume drops the first n bytes.
func (b *Buffer) Consume(p *Pool, n int) {
	if b.start += n; b.start == len(b.data) {
		b.Release(p)
	}
}

// Release drops everything.
func (b *Buffer) Release(p *Pool) {
	p.put(b.data)
	*b = Buffer{}
}

// shrink moves a small remainder out of a large array, so that a slow peer
// costs little more than what it has sent.
func (b *Buffer) shrink(p *Pool) {
	if cap(b.data) > 1<<smallestShift && b.Len() < cap(b.data)/4 {
		b.resize(p, b.Len())
	}
}

func (b *Buffer) makeRoom(p *Pool, size int) {
	if size > cap(b.data) || b.Len() > b.start { // the second keeps the copying linear
		b.resize(p, max(size, min(2*b.Len(), cap(b.data)+1)))
		return
	}
	b.data, b.start = append(b.data[:0], b.Bytes()...), 0
}

func (b *Buffer) resize(p *Pool, size int) {
	data := append(p.get(size), b.Bytes()...)
	p.put(b.data)
	*b = Buffer{data: data}
}

// FreeList recycles objects within one loop.
type FreeList[T any] struct{ free []*T }

// keptObjects bounds what a burst leaves in a FreeList.
const keptObjects = 4096

// Get returns a recycled object as it was put, or else a new one.
func (f *FreeList[T]) Get() *T {
	last := len(f.free) - 1
	if last < 0 {
		return new(T)
	}
	object := f.free[last]
	f.free[last], f.free = nil, f.free[:last]
	return object
}

// Put offers an object for reuse, and reports whether it was kept.
func (f *FreeList[T]) Put(object *T) bool {
	if len(f.free) == keptObjects {
		return false
	}
	f.free = append(f.free, object)
	return true
}

// Forget empties the list.
func (f *FreeList[T]) Forget() { f.free = nil }
