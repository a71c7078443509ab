package dataplane

// Quiesce returns once every loop has dealt with what was already on its sockets.
func (e *Engine) Quiesce() {
	for range 2 {
		for _, w := range e.workers {
			if turned := make(chan struct{}); w.loop.Post(func() { close(turned) }) {
				<-turned
			}
		}
	}
}

// Hold runs f while the first loop stands still.
func (e *Engine) Hold(f func()) {
	held, released := make(chan struct{}), make(chan struct{})
	e.workers[0].loop.Post(func() {
		close(held)
		<-released
	})
	<-held
	defer close(released)
	f()
}
