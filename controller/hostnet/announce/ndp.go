package announce

import (
	"errors"
	"net"
	"net/netip"
	"time"

	"github.com/mdlayher/ndp"
	"golang.org/x/net/ipv6"
)

type ndpProtocol struct {
	*ndp.Conn
	device *net.Interface
}

func openNDP(device *net.Interface) (protocol, error) {
	conn, _, err := ndp.Listen(device, ndp.Unspecified)
	if err != nil {
		return nil, err
	}
	var filter ipv6.ICMPFilter
	filter.SetAll(true)
	filter.Accept(ipv6.ICMPTypeNeighborAdvertisement)
	err = errors.Join(conn.SetICMPFilter(&filter), conn.SetControlMessage(ipv6.FlagHopLimit|ipv6.FlagInterface, true))
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return ndpProtocol{conn, device}, nil
}

// announce sends the advertisement of RFC 4861, section 7.2.6.
func (p ndpProtocol) announce(address netip.Addr) error {
	if err := p.SetWriteDeadline(time.Now().Add(sendTimeout)); err != nil {
		return err
	}
	return p.WriteTo(&ndp.NeighborAdvertisement{
		Override:      true,
		TargetAddress: address,
		Options:       []ndp.Option{&ndp.LinkLayerAddress{Direction: ndp.Target, Addr: p.device.HardwareAddr}},
	}, nil, netip.IPv6LinkLocalAllNodes())
}

func (p ndpProtocol) read() (netip.Addr, net.HardwareAddr, error) {
	message, control, _, err := p.ReadFrom()
	advertisement, ok := message.(*ndp.NeighborAdvertisement)
	// A lower hop limit shows that the packet came through a router.
	onLink := control != nil && control.IfIndex == p.device.Index && control.HopLimit == ndp.HopLimit
	if !ok || !onLink || advertisement.Solicited {
		return netip.Addr{}, nil, err
	}
	for _, option := range advertisement.Options {
		if owner, ok := option.(*ndp.LinkLayerAddress); ok {
			return advertisement.TargetAddress, owner.Addr, nil
		}
	}
	return netip.Addr{}, nil, nil
}
