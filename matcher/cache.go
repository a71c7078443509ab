package matcher

import (
	"runtime"
	"sync"
	"weak"
)

// weakCache remembers what a text compiled to for as long as something else
// uses the result.
type weakCache[T any] struct {
	compile func(text string) (*T, error)

	mu     sync.Mutex
	byText map[string]weak.Pointer[T]
}

func newWeakCache[T any](compile func(text string) (*T, error)) *weakCache[T] {
	return &weakCache[T]{compile: compile, byText: map[string]weak.Pointer[T]{}}
}

func (c *weakCache[T]) get(text string) (*T, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if compiled := c.byText[text].Value(); compiled != nil {
		return compiled, nil
	}
	compiled, err := c.compile(text)
	if err != nil {
		return nil, err
	}
	c.byText[text] = weak.Make(compiled)
	runtime.AddCleanup(compiled, c.forget, text)
	return compiled, nil
}

func (c *weakCache[T]) forget(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byText[text].Value() == nil { // else it has been compiled again
		delete(c.byText, text)
	}
}
