package loop

// chunkSize is the most that a Queue rounds a piece up to.
const chunkSize = 16 << 10

// Queue holds bytes in pieces, so that it can grow large and be drained slowly
// without copying or leaving smaller arrays behind. The zero value is empty.
type Queue struct {
	chunks []Buffer
	size   int
}

// Len is the size of the content.
func (q *Queue) Len() int { return q.size }

// Append adds data.
func (q *Queue) Append(p *Pool, data []byte) {
	q.size += len(data)
	for len(data) > 0 {
		if len(q.chunks) == 0 || cap(q.chunks[len(q.chunks)-1].Spare(p, 0)) == 0 {
			q.chunks = append(q.chunks, Buffer{data: p.get(min(q.size, chunkSize))})
		}
		last := &q.chunks[len(q.chunks)-1]
		n := min(len(data), cap(last.Spare(p, 0)))
		last.Append(p, data[:n])
		data = data[n:]
	}
}

// Pieces is the number of pieces.
func (q *Queue) Pieces() int { return len(q.chunks) }

// Piece returns one, valid until the next change.
func (q *Queue) Piece(i int) []byte { return q.chunks[i].Bytes() }

// Consume drops n bytes of the first piece.
func (q *Queue) Consume(p *Pool, n int) {
	q.size -= n
	if q.chunks[0].Consume(p, n); q.chunks[0].Len() == 0 {
		last := copy(q.chunks, q.chunks[1:])
		q.chunks[last], q.chunks = Buffer{}, q.chunks[:last]
	}
}

// Release drops everything.
func (q *Queue) Release(p *Pool) {
	for i := range q.chunks {
		q.chunks[i].Release(p)
	}
	q.chunks, q.size = q.chunks[:0], 0
}
