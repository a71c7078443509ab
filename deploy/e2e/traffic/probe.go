package traffic

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"syscall"
	"time"
)

// Reach passes if a TCP port accepts a connection, or a UDP port answers a datagram.
func (c *Client) Reach(network string, address netip.AddrPort) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	conn, err := c.dialer.DialContext(ctx, network, address.String())
	if err != nil {
		return err
	}
	defer conn.Close()
	if network == "udp" {
		_, writeErr := conn.Write([]byte("hello"))
		deadlineErr := conn.SetReadDeadline(time.Now().Add(timeout))
		_, err = conn.Read(make([]byte, 1024))
		err = errors.Join(writeErr, deadlineErr, err)
	}
	return err
}

// Refused passes only if the host says that the port is closed. Silence is no
// proof: a UDP server may have answered from another of its addresses.
func (c *Client) Refused(network string, address netip.AddrPort) error {
	err := c.Reach(network, address)
	if errors.Is(err, syscall.ECONNREFUSED) {
		return nil
	}
	return errors.Join(fmt.Errorf("%s %s was not refused", network, address), err)
}
