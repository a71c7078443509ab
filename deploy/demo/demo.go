// Package demo is what `sluice demo` serves: the example manifests, a built-in
// backend for each of their Services, and requests to try.
package demo

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/source/files"
	"sluice.dev/sluice/deploy/examples"
)

// DefaultPort is the example Gateway's own.
const DefaultPort = 8080

// Demo is an objects.Source that never changes.
type Demo struct {
	// Backends has the address of each built-in backend, by its Service's name.
	Backends map[string][]netip.AddrPort

	port    uint16
	changes []objects.Change
	servers []*http.Server
}

// Start starts the backends, and moves the example's Gateway to the port.
func Start(port uint16) (*Demo, error) {
	example, err := readExample()
	if err != nil {
		return nil, err
	}
	d := &Demo{Backends: map[string][]netip.AddrPort{}, port: port}
	for _, object := range example {
		switch object := object.(type) {
		case *gatewayv1.Gateway:
			object.Spec.Listeners[0].Port = gatewayv1.PortNumber(port)
		case *corev1.Service:
			err = errors.Join(err, d.startBackend(object.Name))
		}
		d.changes = append(d.changes, objects.Change{Object: object})
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func readExample() (all []objects.Object, err error) {
	entries, err := examples.Manifests.ReadDir(".")
	for _, entry := range entries {
		text, readErr := examples.Manifests.ReadFile(entry.Name())
		parsed, parseErr := files.Parse(entry.Name(), text)
		all, err = append(all, parsed...), errors.Join(err, readErr, parseErr)
	}
	return all, err
}

// Run implements objects.Source.
func (d *Demo) Run(ctx context.Context, deliver func([]objects.Change)) error {
	deliver(d.changes)
	<-ctx.Done()
	return nil
}

// Close stops the backends.
func (d *Demo) Close() {
	for _, server := range d.servers {
		server.Close()
	}
}

// FreePort returns the preferred port of 127.0.0.1 if it is free, or else another.
func FreePort(preferred uint16) (uint16, error) {
	listener, address, err := listen(preferred)
	if err != nil {
		if listener, address, err = listen(0); err != nil {
			return 0, err
		}
	}
	return address.Port(), listener.Close()
}

func listen(port uint16) (net.Listener, netip.AddrPort, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: int(port)})
	if err != nil {
		return nil, netip.AddrPort{}, err
	}
	return listener, listener.Addr().(*net.TCPAddr).AddrPort(), nil
}
