package main

import (
	"log/slog"

	"github.com/spf13/cobra"
)

// addLogFlag returns a logger that follows --log-level.
func addLogFlag(cmd *cobra.Command) func() *slog.Logger {
	var level slog.Level
	cmd.Flags().TextVar(&level, "log-level", slog.LevelInfo, "log from this `LEVEL` up: debug, info, warn or error")
	return func() *slog.Logger {
		return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level}))
	}
}
