package cluster

import (
	"sync"

	toolscache "k8s.io/client-go/tools/cache"

	"sluice.dev/sluice/controller/objects"
)

// A mirror is a reflector's store: it holds one kind's objects as they were
// delivered, and passes the differences on. It outlives its reflectors, so that a
// list in another version changes only what differs. One of them uses it at a time.
type mirror struct {
	kind
	changes *backlog
	held    map[toolscache.ObjectName]objects.Object // by their names on the server

	settled chan struct{} // closed once the first list is in changes
	settle  func()
}

func newMirror(k kind, changes *backlog) *mirror {
	m := &mirror{kind: k, changes: changes, held: map[toolscache.ObjectName]objects.Object{}, settled: make(chan struct{})}
	m.settle = sync.OnceFunc(func() { close(m.settled) })
	return m
}

// Transformer trims a streamed list as it arrives, so that it is never held whole.
func (m *mirror) Transformer() toolscache.TransformFunc {
	return func(object any) (any, error) { return m.trim(object.(objects.Object)), nil }
}

func (m *mirror) Add(object any) error { return m.Update(object) }

func (m *mirror) Update(object any) error {
	m.put(object.(objects.Object))
	return nil
}

func (m *mirror) Delete(object any) error {
	m.remove(toolscache.MetaObjectToName(object.(objects.Object)))
	return nil
}

func (m *mirror) Replace(list []any, _ string) error {
	listed := make(map[toolscache.ObjectName]bool, len(list))
	for _, object := range list {
		listed[m.put(object.(objects.Object))] = true
	}
	for name := range m.held {
		if !listed[name] {
			m.remove(name)
		}
	}
	m.settle()
	return nil
}

func (*mirror) Resync() error { return nil }

func (m *mirror) put(object objects.Object) toolscache.ObjectName {
	name := toolscache.MetaObjectToName(object)
	after, wanted := m.present(m.trim(object))
	switch before, known := m.held[name]; {
	case !wanted:
		m.remove(name)
	case !known || m.differ(before, after):
		m.held[name] = after
		m.changes.put(entry{Change: objects.Change{Object: after}, unseen: !known})
	}
	return name
}

func (m *mirror) differ(before, after objects.Object) bool {
	return m.everyVersion && before.GetResourceVersion() != after.GetResourceVersion() || !sameContent(before, after)
}

func (m *mirror) remove(name toolscache.ObjectName) {
	if object, known := m.held[name]; known {
		delete(m.held, name)
		m.changes.put(entry{Change: objects.Change{Object: object, Deleted: true}})
	}
}
