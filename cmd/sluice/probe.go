package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

func probeCommand() *cobra.Command {
	var socket string
	cmd := &cobra.Command{
		Use:   "probe --socket PATH /readyz|/healthz|/metrics",
		Short: "Ask a node for its health, through its --probe-socket",
		Long: `Print the answer, and fail unless it is 200. Pods on the host network are probed
this way, since an old and a new one cannot share a port.`,
		Example: "  sluice probe --socket /run/sluice/probe.sock /readyz",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return probe(cmd.OutOrStdout(), socket, args[0]) },
	}
	cmd.Flags().StringVar(&socket, "socket", "", "the Unix socket's `PATH`")
	_ = cmd.MarkFlagRequired("socket") // fails only for a flag that does not exist
	return cmd
}

func probe(out io.Writer, socket, path string) error {
	client := http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		},
	}}
	response, err := client.Get("http://sluice/" + strings.TrimPrefix(path, "/"))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if _, err = io.Copy(out, response.Body); err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answered %s", path, response.Status)
	}
	return err
}
