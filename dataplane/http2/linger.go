package http2

import (
	"net/http"
	"time"

	"sluice.dev/sluice/dataplane/message"
)

// refusalGrace is how long a refused upload is left to end by itself. Some clients, such
// as curl 7.88, lose a response that they read together with its stream's reset.
const refusalGrace = 500 * time.Millisecond

// lingerIfRefused puts off the reset that follows a response which comes before its request's end.
func (d *Downstream) lingerIfRefused(st *stream, h *message.Head) {
	if st.in.ended || h.Status < http.StatusMultipleChoices {
		return
	}
	st.lingersUntil = d.codec.loop.Now() + refusalGrace
	(*lingerer)(d).watch()
}

type lingerer Downstream

func (d *lingerer) watch() {
	if !d.lingering {
		d.lingering = true
		d.lingerTimer.After(refusalGrace)
	}
}

func (d *lingerer) Expire() {
	d.lingering = false
	for _, st := range d.streams {
		if st.lingersUntil > d.codec.loop.Now() {
			d.watch()
		} else if st.lingersUntil != 0 {
			st.lingersUntil = 0
			st.settle()
		}
	}
}

func (d *lingerer) Abandon() { d.conn.Abandon() }
