package hostnet

import (
	"errors"
	"fmt"
	"net/netip"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// check refuses an address that the node needs for something else. To fence it
// or make it local could cut the node off.
func (h *host) check(address netip.Addr) error {
	if !address.IsGlobalUnicast() || address.Is4In6() || address.Zone() != "" {
		return fmt.Errorf("%s is not a plain unicast address", address)
	}
	if use, reserved := h.reserved[address]; reserved {
		return fmt.Errorf("%s is %s", address, use)
	}
	for _, prefix := range h.localRanges {
		if prefix.Contains(address) {
			return fmt.Errorf("%s is already local to the node, as part of %s", address, prefix)
		}
	}
	return nil
}

// deviceFor finds the interface with the narrowest subnet around an address. If
// several have that subnet, it prefers the first with a carrier.
func (h *host) deviceFor(address netip.Addr) (found *device, err error) {
	for bits := address.BitLen(); bits > 0 && found == nil; bits-- {
		for _, index := range h.subnets[netip.PrefixFrom(address, bits).Masked()] {
			candidate, err := h.device(index)
			if err != nil {
				return nil, err
			}
			if candidate != nil && (found == nil || candidate.hasCarrier && !found.hasCarrier) {
				found = candidate
			}
		}
	}
	return found, nil
}

func (h *host) device(index int) (*device, error) {
	if known, ok := h.devices[index]; ok {
		return known, nil
	}
	link, err := netlink.LinkByIndex(index)
	if errors.As(err, &netlink.LinkNotFoundError{}) {
		return &device{index: index}, nil // deleted just now
	}
	if err != nil {
		return nil, fmt.Errorf("read interface %d: %w", index, err)
	}
	h.devices[index] = nil
	if attrs := link.Attrs(); attrs.RawFlags&(unix.IFF_LOOPBACK|unix.IFF_POINTOPOINT|unix.IFF_NOARP) == 0 {
		const working = unix.IFF_RUNNING | unix.IFF_LOWER_UP
		h.devices[index] = &device{index, attrs.HardwareAddr.String(), attrs.RawFlags&working == working}
	}
	return h.devices[index], nil
}
