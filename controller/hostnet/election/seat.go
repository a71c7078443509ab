package election

import (
	"crypto/sha256"
	"encoding/binary"
	"net/netip"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const (
	leasePrefix            = "sluice-address-"
	managedLabel, ourValue = "app.kubernetes.io/managed-by", "sluice"
)

// seat is what this node knows of one address's Lease.
type seat struct {
	name             string
	hesitation       time.Duration // differs by node, to spread addresses over them
	wanted, eligible bool

	lease   *coordinationv1.Lease // nil if there is none
	holder  string                // outlasts a deleted Lease, so that the address stays put
	since   time.Time             // the last change, or the API server's return
	renewed time.Time             // when this process last claimed it; zero if another has since
	gaveWay bool
	blocked bool // our write failed, and nobody's has succeeded since
}

func leaseName(address netip.Addr) string {
	return leasePrefix + strings.ReplaceAll(address.StringExpanded(), ":", "-")
}

func (e *Election) seat(name string) *seat {
	if e.seats[name] == nil {
		hash := sha256.Sum256([]byte(e.node + "/" + name))
		hesitation := time.Duration(binary.BigEndian.Uint64(hash[:]) % uint64(spread))
		e.seats[name] = &seat{name: name, hesitation: hesitation, since: time.Now()}
	}
	return e.seats[name]
}

// observe records a Lease as the API server has it, or with nil its absence.
func (e *Election) observe(name string, lease *coordinationv1.Lease) {
	if !strings.HasPrefix(name, leasePrefix) {
		return
	}
	s := e.seat(name)
	before, previous := e.standing(s), s.lease
	s.lease = lease
	if lease == nil || previous != nil && previous.ResourceVersion == lease.ResourceVersion {
		return
	}
	s.holder = ptr.Deref(lease.Spec.HolderIdentity, "")
	s.since, s.gaveWay, s.blocked = time.Now(), false, false
	if s.holder != e.node {
		s.renewed = time.Time{}
	}
	if e.standing(s) != before {
		e.changed()
	}
}

// write is a change to a Lease. It succeeds only if the Lease is still as we saw it.
type write struct {
	lease          *coordinationv1.Lease
	create, remove bool
}

// due returns the write that the seat needs now, or nil.
func (e *Election) due(s *seat) *write {
	waited := time.Since(s.since) - s.hesitation
	lapsed, ours := waited >= LeaseDuration, s.holder == e.node
	switch {
	case !s.wanted && s.lease != nil && lapsed:
		// No sooner: another node may know of an address that this one has yet to hear of.
		return &write{lease: s.lease, remove: true}
	case s.wanted && !s.eligible && ours && s.lease != nil:
		return s.assign("")
	case !s.wanted || !s.eligible:
		return nil
	case ours && time.Since(s.renewed) >= renewEvery, s.holder == "" && waited >= 0:
		return s.assign(e.node)
	case !ours && lapsed && s.blocked:
		// The holder may have been unable to write too. Give it one more term.
		return s.assign(s.holder)
	case !ours && lapsed:
		return s.assign(e.node)
	}
	return nil
}

func (s *seat) assign(holder string) *write {
	lease := s.lease.DeepCopy()
	if lease == nil {
		lease = &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: s.name, Labels: map[string]string{managedLabel: ourValue}}}
	}
	now := metav1.NowMicro()
	if holder != ptr.Deref(lease.Spec.HolderIdentity, "") {
		lease.Spec.AcquireTime = &now
	}
	lease.Spec.HolderIdentity, lease.Spec.RenewTime = &holder, &now
	lease.Spec.LeaseDurationSeconds = new(int32(LeaseDuration / time.Second))
	return &write{lease: lease, create: s.lease == nil}
}
