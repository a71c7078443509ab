package main

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/dataplane/accesslog"
)

type accessLogFlags struct {
	path string
	accesslog.Options
}

// addAccessLogFlags keeps the log open around the command's RunE, which must be set.
func (e *engineFlags) addAccessLogFlags() {
	flags, run := e.cmd.Flags(), e.cmd.RunE
	flags.StringVar(&e.accessLog.path, "access-log", "off", "write a line of JSON for each request and stream: `off|stdout|PATH`")
	flags.BoolVar(&e.accessLog.ErrorsOnly, "access-log-errors-only", false, "log only statuses from 400, failed gRPC calls, and what was cut")
	flags.BoolVar(&e.accessLog.Query, "access-log-query", false, "log query strings too, which may hold secrets")
	e.cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if e.accessLog.path != "off" {
			if err := e.openAccessLog(); err != nil {
				return fmt.Errorf("--access-log: %w", err)
			}
			defer e.options.AccessLog.Close()
		}
		return run(cmd, args)
	}
}

func (e *engineFlags) openAccessLog() (err error) {
	e.accessLog.Failed = func(err error) { e.logger().Warn("cannot write the access log", "error", err) }
	if e.options.AccessLog, err = accesslog.Open(e.accessLog.path, e.accessLog.Options); err != nil {
		return err
	}
	// Once the access log has filled or broken a pipe, our own messages to it would block or end us.
	if stderr, ok := e.cmd.ErrOrStderr().(*os.File); ok && accesslog.SharesPipe(e.accessLog.path, stderr) {
		e.cmd.SetErr(e.options.AccessLog)
	}
	signal.Ignore(syscall.SIGPIPE)
	return nil
}
