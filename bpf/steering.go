package bpf

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"os"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/link"
	"golang.org/x/sys/unix"
)

// Steering sends new TCP connections and UDP datagrams for chosen addresses and
// ports to the engine's sockets, ahead of any socket that is bound there. It lasts
// until Close or the end of the process. Its methods, but for Promote and Close,
// are safe for concurrent use.
type Steering struct {
	objects  steeringObjects
	attached link.Link
}

// OpenSteering attaches steering to the caller's network namespace. Without
// privileges, the error wraps [os.ErrPermission].
func OpenSteering() (*Steering, error) {
	s := &Steering{}
	if err := loadSteeringObjects(&s.objects, nil); err != nil {
		return nil, fmt.Errorf("load steering: %w", explain(err))
	}
	if err := s.Promote(); err != nil {
		return nil, errors.Join(err, s.objects.Close())
	}
	return s, nil
}

// Promote makes this steering win over all that is attached so far, with no gap.
func (s *Steering) Promote() error {
	namespace, err := os.Open("/proc/thread-self/ns/net")
	if err != nil {
		return fmt.Errorf("attach steering: %w", err)
	}
	defer namespace.Close()
	attached, err := link.AttachNetNs(int(namespace.Fd()), s.objects.Steer)
	if err != nil {
		return fmt.Errorf("attach steering: %w", explain(err))
	}
	earlier := s.attached
	if s.attached = attached; earlier != nil {
		return earlier.Close()
	}
	return nil
}

// SetSocket names the listening socket that receives a family's connections,
// in place of any earlier one. It may be bound to any port, and must not be
// MPTCP. If it is one of an SO_REUSEPORT group, the whole group shares the
// connections. Closing it ends steering for the family.
func (s *Steering) SetSocket(fd int, ipv6 bool) error {
	family, domain := steeringFamilyFAMILY_IPV4, unix.AF_INET
	if ipv6 {
		family, domain = steeringFamilyFAMILY_IPV6, unix.AF_INET6
	}
	err := checkListener(fd, domain)
	if err == nil {
		err = s.objects.Listeners.Put(family, uint64(fd))
	}
	if err != nil {
		return fmt.Errorf("steer to descriptor %d: %w", fd, err)
	}
	return nil
}

// checkListener refuses sockets that the map would take but the program could never assign.
func checkListener(fd, domain int) error {
	for _, check := range []struct {
		option, want int
		otherwise    string
	}{
		{unix.SO_DOMAIN, domain, "the socket is of another address family"},
		{unix.SO_PROTOCOL, unix.IPPROTO_TCP, "the socket is not plain TCP"},
		{unix.SO_ACCEPTCONN, 1, "the socket is not listening"},
	} {
		got, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, check.option)
		if err != nil {
			return err
		}
		if got != check.want {
			return errors.New(check.otherwise)
		}
	}
	return nil
}

// Add steers TCP for an address and port. 0.0.0.0 and :: stand for every address of
// their family, and the zero Addr for both. Adding twice changes nothing.
func (s *Steering) Add(ip netip.Addr, port uint16) error {
	if port == 0 {
		return errors.New("port 0 cannot be steered")
	}
	for _, address := range expand(ip) {
		if err := steer(s.objects.Destinations, address, port, uint8(1)); err != nil {
			return err
		}
	}
	return nil
}

// Remove undoes an Add with the same arguments, if there was one. Established
// connections carry on.
func (s *Steering) Remove(ip netip.Addr, port uint16) error {
	for _, address := range expand(ip) {
		if err := stopSteering(s.objects.Destinations, address, port); err != nil {
			return err
		}
	}
	return nil
}

// AddUDP steers the datagrams for one address and port to a bound UDP socket, in
// place of any earlier one, for as long as any process has that socket open.
func (s *Steering) AddUDP(ip netip.Addr, port uint16, fd int) error {
	return steer(s.objects.Receivers, ip, port, uint64(fd))
}

// RemoveUDP undoes an AddUDP, if there was one.
func (s *Steering) RemoveUDP(ip netip.Addr, port uint16) error {
	return stopSteering(s.objects.Receivers, ip, port)
}

func steer(table *ebpf.Map, ip netip.Addr, port uint16, value any) error {
	err := table.Put(destination(ip, port), value)
	if errors.Is(err, unix.E2BIG) {
		err = fmt.Errorf("the limit of %d addresses and ports is reached", table.MaxEntries())
	}
	if err != nil {
		return fmt.Errorf("steer %s: %w", netip.AddrPortFrom(ip, port), err)
	}
	return nil
}

func stopSteering(table *ebpf.Map, ip netip.Addr, port uint16) error {
	if err := table.Delete(destination(ip, port)); err != nil && !errors.Is(err, ebpf.ErrKeyNotExist) {
		return fmt.Errorf("stop steering %s: %w", netip.AddrPortFrom(ip, port), err)
	}
	return nil
}

func expand(ip netip.Addr) []netip.Addr {
	if ip.IsValid() {
		return []netip.Addr{ip}
	}
	return []netip.Addr{netip.IPv4Unspecified(), netip.IPv6Unspecified()}
}

func destination(ip netip.Addr, port uint16) steeringDestination {
	key := steeringDestination{Port: uint64(port)}
	bytes := ip.As16()
	for i := range key.Ip.Halves {
		key.Ip.Halves[i] = binary.NativeEndian.Uint64(bytes[8*i:])
	}
	return key
}

// Steered returns how often the program has chosen one of the engine's TCP
// sockets: once for each connection, and again if its SYN is repeated.
func (s *Steering) Steered() (uint64, error) {
	var perCPU []uint64
	if err := s.objects.Steered.Lookup(uint32(0), &perCPU); err != nil {
		return 0, fmt.Errorf("read the steering counter: %w", err)
	}
	var total uint64
	for _, count := range perCPU {
		total += count
	}
	return total, nil
}

// Close detaches the program. Established connections carry on.
func (s *Steering) Close() error {
	return closers{&s.objects, s.attached}.close()
}
