package announce

import (
	"net"
	"net/netip"
	"time"

	"github.com/mdlayher/arp"
	"github.com/mdlayher/ethernet"
)

// sendTimeout keeps an interface with a stuck queue from holding up the caller.
const sendTimeout = 100 * time.Millisecond

type arpProtocol struct{ *arp.Client }

func openARP(device *net.Interface) (protocol, error) {
	client, err := arp.Dial(device)
	return arpProtocol{client}, err
}

// announce sends the request of RFC 5227, section 2.3.
func (p arpProtocol) announce(address netip.Addr) error {
	nobody := make(net.HardwareAddr, len(p.HardwareAddr()))
	packet, err := arp.NewPacket(arp.OperationRequest, p.HardwareAddr(), address, nobody, address)
	if err != nil {
		return err
	}
	if err := p.SetWriteDeadline(time.Now().Add(sendTimeout)); err != nil {
		return err
	}
	return p.WriteTo(packet, ethernet.Broadcast)
}

func (p arpProtocol) read() (netip.Addr, net.HardwareAddr, error) {
	packet, _, err := p.Read()
	if err != nil || packet.SenderIP != packet.TargetIP {
		return netip.Addr{}, nil, err
	}
	return packet.SenderIP, packet.SenderHardwareAddr, nil
}
