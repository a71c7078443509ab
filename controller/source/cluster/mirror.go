package cluster

import (
	"crypto/sha256"
	"encoding/json"
	"sync"

	toolscache "k8s.io/client-go/tools/cache"

	"sluice.dev/sluice/controller/objects"
)

// A mirror is a reflector's store: it remembers one kind's objects as they were
// delivered, and passes the differences on. It outlives its reflectors, so that a
// list in another version changes only what differs. One of them uses it at a time.
type mirror struct {
	kind
	changes *backlog
	held    map[toolscache.ObjectName]delivered // by their names on the server

	settled chan struct{} // closed once the first list is in changes
	settle  func()
}

type delivered struct {
	object objects.Object // nil for a bulk kind
	digest [sha256.Size]byte
}

func newMirror(k kind, changes *backlog) *mirror {
	m := &mirror{kind: k, changes: changes, held: map[toolscache.ObjectName]delivered{}, settled: make(chan struct{})}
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
	if !wanted {
		m.remove(name)
		return name
	}
	now := m.remember(after)
	if before, known := m.held[name]; !known || before.digest != now.digest {
		m.held[name] = now
		m.changes.put(entry{Change: objects.Change{Object: after}, unseen: !known})
	}
	return name
}

// remember takes an object that nobody else has yet.
func (m *mirror) remember(object objects.Object) delivered {
	if !m.everyVersion {
		defer object.SetResourceVersion(object.GetResourceVersion())
		object.SetResourceVersion("")
	}
	text, _ := json.Marshal(object) // it has just been decoded
	if m.bulk {
		return delivered{digest: sha256.Sum256(text)}
	}
	return delivered{object, sha256.Sum256(text)}
}

func (m *mirror) remove(name toolscache.ObjectName) {
	last, known := m.held[name]
	if !known {
		return
	}
	if m.bulk {
		last.object = m.object.DeepCopyObject().(objects.Object)
		last.object.SetNamespace(name.Namespace)
		last.object.SetName(name.Name)
	}
	delete(m.held, name)
	m.changes.put(entry{Change: objects.Change{Object: last.object, Deleted: true}})
}
