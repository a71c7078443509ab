package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
)

const defaultAdmin = "127.0.0.1:9901"

// adminRetry is about how long a replacement leaves the admin address unserved.
const adminRetry = 20 * time.Millisecond

// adminServer serves health checks and metrics until it is closed.
type adminServer struct {
	*http.Server
	log *slog.Logger
}

func newAdminServer(handler http.Handler, log *slog.Logger) adminServer {
	return adminServer{&http.Server{Handler: handler, ReadTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute}, log}
}

// listen takes the value of --admin. It refuses an empty one, which net.Listen takes
// for every address of the host.
func (a adminServer) listen(address string) error {
	if address == "off" {
		return nil
	}
	if _, port, err := net.SplitHostPort(address); err != nil || port == "" {
		return fmt.Errorf(`--admin: %q is neither HOST:PORT nor "off"`, address)
	}
	if err := a.serve("tcp", address); err != nil {
		return fmt.Errorf("--admin: %w", err)
	}
	return nil
}

// listenAfterPredecessor waits in the background for an address that is taken.
func (a adminServer) listenAfterPredecessor(ctx context.Context, address string) error {
	err := a.listen(address)
	if !errors.Is(err, syscall.EADDRINUSE) {
		return err
	}
	a.log.Info("the admin address is taken, and will be served once it is free", "address", address)
	go func() {
		for ctx.Err() == nil && a.listen(address) != nil {
			time.Sleep(adminRetry)
		}
	}()
	return nil
}

// giveWay leaves the address to a successor. Reporting our drain there would have load
// balancers take the whole host out of service.
func (a adminServer) giveWay() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = a.Shutdown(ctx) // an answer that takes longer is cut by Close
}

func addProbeSocketFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "probe-socket", "", "serve what --admin does, and /debug/, to this user alone on a Unix socket at `PATH`")
}

// listenForProbes takes the value of --probe-socket. It replaces a socket that is there,
// whether a killed container left it or a predecessor has it.
func (a adminServer) listenForProbes(path string) error {
	if path == "" {
		return nil
	}
	if strings.HasPrefix(path, "@") {
		return fmt.Errorf("--probe-socket: %q is an abstract socket, which anyone on this network could open", path)
	}
	if left, err := os.Lstat(path); err == nil && left.Mode().Type() == os.ModeSocket {
		os.Remove(path)
	}
	if err := a.serve("unix", path); err != nil {
		return fmt.Errorf("--probe-socket: %w", err)
	}
	return nil
}

func (a adminServer) serve(network, address string) error {
	listener, err := (&net.ListenConfig{Control: ownerOnly}).Listen(context.Background(), network, address)
	if unix, ok := listener.(*net.UnixListener); ok {
		unix.SetUnlinkOnClose(false) // by then the path may be a successor's
	}
	if err == nil {
		a.log.Info("serving health checks and metrics", "address", listener.Addr())
		go func() { _ = a.Serve(listener) }() // until Close
	}
	return err
}

// ownerOnly sets a Unix socket's mode before its file exists.
func ownerOnly(network, _ string, socket syscall.RawConn) (err error) {
	if network != "unix" {
		return nil
	}
	controlErr := socket.Control(func(fd uintptr) { err = syscall.Fchmod(int(fd), 0o600) })
	return errors.Join(controlErr, err)
}
