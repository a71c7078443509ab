// Package leasetest is a store of Leases for tests, with the resource versions
// and conflicts that client-go's fake lacks.
package leasetest

import (
	"errors"
	"strconv"
	"sync"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/kubernetes/typed/coordination/v1/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/ptr"
)

// Namespace is where the Leases are kept.
const Namespace = "sluice-system"

var (
	resource = coordinationv1.SchemeGroupVersion.WithResource("leases")
	errAway  = errors.New("the API server is away")
)

// Server holds the Leases.
type Server struct {
	mu      sync.Mutex
	tracker clienttesting.ObjectTracker
	version int
}

// NewServer returns a server with no Leases.
func NewServer() *Server {
	return &Server{tracker: clienttesting.NewObjectTracker(scheme.Scheme, scheme.Codecs.UniversalDecoder())}
}

// Holder returns a Lease's holder, and whether the Lease exists.
func (s *Server) Holder(name string) (string, bool) {
	stored := s.get(name)
	if stored == nil {
		return "", false
	}
	return ptr.Deref(stored.Spec.HolderIdentity, ""), true
}

func (s *Server) get(name string) *coordinationv1.Lease {
	object, _ := s.tracker.Get(resource, Namespace, name)
	lease, _ := object.(*coordinationv1.Lease)
	return lease
}

// Access is how much of the API server a client can use.
type Access int

// The degrees of access.
const (
	Full Access = iota
	ReadOnly
	None
)

// Client is one process's connection.
type Client struct {
	fake.FakeCoordinationV1
	server *Server
	access Access
}

// NewClient returns a client with full access.
func (s *Server) NewClient() *Client {
	c := &Client{FakeCoordinationV1: fake.FakeCoordinationV1{Fake: &clienttesting.Fake{}}, server: s}
	c.AddReactor("*", "*", c.react)
	c.AddWatchReactor("*", c.watch)
	return c
}

// SetAccess cuts or restores the connection. Watches fall silent rather than end.
func (c *Client) SetAccess(access Access) {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	c.access = access
}

func (c *Client) watch(clienttesting.Action) (bool, watch.Interface, error) {
	watcher, err := c.server.tracker.Watch(resource, Namespace)
	if err != nil {
		return true, nil, err
	}
	return true, newGate(watcher, c), nil
}

func (c *Client) isAway() bool {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	return c.access == None
}

func (c *Client) react(action clienttesting.Action) (bool, runtime.Object, error) {
	s := c.server
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.access == None || c.access == ReadOnly && action.GetVerb() != "list" {
		return true, nil, errAway
	}
	if err := s.admit(action); err != nil {
		return true, nil, err
	}
	return clienttesting.ObjectReaction(s.tracker)(action)
}

func (s *Server) admit(action clienttesting.Action) error {
	switch action := action.(type) {
	case clienttesting.CreateAction: // updates too
		lease := action.GetObject().(*coordinationv1.Lease)
		version := lease.ResourceVersion
		s.version++
		lease.ResourceVersion = strconv.Itoa(s.version)
		return s.checkVersion(lease.Name, version)
	case clienttesting.DeleteAction:
		if conditions := action.GetDeleteOptions().Preconditions; conditions != nil {
			return s.checkVersion(action.GetName(), *conditions.ResourceVersion)
		}
	}
	return nil
}

func (s *Server) checkVersion(name, version string) error {
	if stored := s.get(name); stored != nil && version != "" && stored.ResourceVersion != version {
		return apierrors.NewConflict(resource.GroupResource(), name, errors.New("the Lease has changed"))
	}
	return nil
}

// newGate drops the events that come while a client is away.
func newGate(source watch.Interface, c *Client) watch.Interface {
	events := make(chan watch.Event, watch.DefaultChanSize)
	gate := watch.NewProxyWatcher(events)
	go func() {
		defer source.Stop()
		for {
			select {
			case <-gate.StopChan():
				return
			case event := <-source.ResultChan():
				if !c.isAway() {
					events <- event
				}
			}
		}
	}()
	return gate
}
