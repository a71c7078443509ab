package proxy

import (
	"sluice.dev/sluice/dataplane/link"
	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
)

// maxReplay is how much of a request's body is kept for another attempt. It covers
// what an HTTP/2 upstream takes before it knows that the stream was accepted.
const maxReplay = 2 * link.MaxPiece

// replay is the part of a request's body that has been passed upstream.
type replay struct {
	body     loop.Queue
	trailers []message.Field
	lost     bool // the request cannot be sent again
}

func (r *replay) record(pool *loop.Pool, p []byte) {
	if r.body.Len()+len(p) > maxReplay {
		r.release(pool)
	}
	if !r.lost {
		r.body.Append(pool, p)
	}
}

func (r *replay) recordTrailers(trailers []message.Field) {
	if !r.lost {
		r.trailers = message.CloneFields(trailers)
	}
}

func (r *replay) release(pool *loop.Pool) {
	if r.lost = true; r.body.Len() > 0 {
		r.body.Release(pool)
	}
}
