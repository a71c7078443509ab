package main

import (
	"errors"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/config"
)

// engineFlags are those of every command that serves traffic.
type engineFlags struct {
	cmd     *cobra.Command
	options dataplane.Options
	logger  func() *slog.Logger

	admin, probeSocket string
	accessLog          accessLogFlags

	deregistrationDelay, drainTimeout time.Duration
}

func (e *engineFlags) addTo(cmd *cobra.Command) {
	e.cmd, e.options.FastPath = cmd, true
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.IntVar(&e.options.Workers, "workers", 0, "number of event loops (default: the CPUs allowed)")
	flags.Var((*onOff)(&e.options.FastPath), "fast-path", "reach backends on this machine through eBPF, where that is safe")
	flags.StringVar(&e.options.Cgroup, "cgroup", "", "narrow the fast path to the cgroup v2 directory at `PATH`")
	flags.StringVar(&e.admin, "admin", defaultAdmin, "serve /healthz, /readyz and /metrics on `ADDR`, or \"off\"")
	addProbeSocketFlag(cmd, &e.probeSocket)
	e.logger = addLogFlag(cmd)
	e.addAccessLogFlags()
	flags.DurationVar(&e.deregistrationDelay, "deregistration-delay", 0, "time to go on serving, unready, after SIGTERM or SIGINT")
	flags.DurationVar(&e.drainTimeout, "drain-timeout", 25*time.Second, "time for requests to finish after that")
	addLimitFlags(cmd, &e.options.Limits)
}

func addLimitFlags(cmd *cobra.Command, l *config.Limits) {
	flags, d := cmd.Flags(), config.DefaultLimits()
	flags.IntVar(&l.HeadBytes, "max-head-bytes", d.HeadBytes, "size of a request or response head")
	flags.IntVar(&l.HeadFields, "max-head-fields", d.HeadFields, "header fields in a request or response")
	flags.IntVar(&l.Connections, "max-connections", d.Connections, "client connections (default: what the descriptor limit allows)")
	flags.IntVar(&l.Memory, "max-memory-bytes", d.Memory, "memory of the whole process (default: the limit of its cgroup, or the machine's)")
	flags.IntVar(&l.Streams, "max-streams", d.Streams, "open requests on a client's HTTP/2 connection")
	flags.DurationVar(&l.HandshakeTimeout, "handshake-timeout", d.HandshakeTimeout, "time for a client's TLS handshake")
	flags.DurationVar(&l.HeadTimeout, "head-timeout", d.HeadTimeout, "time for a client to send a request's head")
	flags.DurationVar(&l.ConnectTimeout, "connect-timeout", d.ConnectTimeout, "time to connect to a backend")
	flags.DurationVar(&l.SilenceTimeout, "silence-timeout", d.SilenceTimeout, "silence within an exchange whose rule has no timeouts")
	flags.DurationVar(&l.IdleTimeout, "idle-timeout", d.IdleTimeout, "time between requests on a client's connection")
	flags.DurationVar(&l.TunnelTimeout, "tunnel-timeout", d.TunnelTimeout, "silence in a WebSocket, or on a TCPRoute's or TLSRoute's connection")
	flags.DurationVar(&l.UDPTimeout, "udp-timeout", d.UDPTimeout, "silence in a UDP flow")
}

// onOff is a boolean flag that is written "on" or "off".
type onOff bool

func (*onOff) Type() string { return "on|off" }

func (v *onOff) String() string {
	if *v {
		return "on"
	}
	return "off"
}

func (v *onOff) Set(text string) error {
	if text != "on" && text != "off" {
		return errors.New(`must be "on" or "off"`)
	}
	*v = text == "on"
	return nil
}
