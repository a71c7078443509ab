package main

import (
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/admin"
)

const defaultAdmin = "127.0.0.1:9901"

// startAdmin does without the default address if it is taken, so that several
// instances can share a machine with no flags. stop is never nil.
func (e *engineFlags) startAdmin(engine *dataplane.Engine, log *slog.Logger) (stop func(), err error) {
	server := &http.Server{Handler: admin.Handler(engine), ReadTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute}
	stop = func() { server.Close() }
	if e.admin == "off" {
		return stop, nil
	}
	listener, err := listen(e.admin)
	switch {
	case err == nil:
		log.Info("serving health checks and metrics", "address", listener.Addr())
		go func() { _ = server.Serve(listener) }() // until stop
	case e.cmd.Flags().Changed("admin"):
		return stop, fmt.Errorf("--admin: %w", err)
	default:
		log.Warn("running without health checks and metrics; choose another address with --admin", "error", err)
	}
	return stop, nil
}

// listen refuses an empty address, which net.Listen takes for all of the host's.
func listen(address string) (net.Listener, error) {
	if _, port, err := net.SplitHostPort(address); err != nil || port == "" {
		return nil, fmt.Errorf(`%q is neither HOST:PORT nor "off"`, address)
	}
	return net.Listen("tcp", address)
}
