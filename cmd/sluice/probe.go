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
		Use:   "probe [--socket PATH] PAGE",
		Short: "Ask a running Sluice for its health, configuration or a profile, through its --probe-socket",
		Long: `Print the answer, and fail unless it is 200. The pages are /readyz, /healthz,
/metrics, /debug/config and those under /debug/pprof/. Pods on the host network are
probed this way, since an old and a new one cannot share a port.`,
		Example: `  sluice probe --socket /run/sluice/probe.sock /readyz
  kubectl -n sluice-system exec POD -- /sluice probe /debug/config
  kubectl -n sluice-system exec POD -- /sluice probe '/debug/pprof/profile?seconds=10' > cpu.pprof`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return probe(cmd.OutOrStdout(), socket, args[0]) },
	}
	cmd.Flags().StringVar(&socket, "socket", "/run/sluice/probe.sock", "the Unix socket's `PATH`")
	return cmd
}

func probe(out io.Writer, socket, path string) error {
	client := http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		},
	}}
	page := strings.TrimPrefix(path, "/")
	if strings.HasPrefix(page, "debug/") {
		client.Timeout = 0 // a profile takes as long as it is asked to
	}
	response, err := client.Get("http://sluice/" + page)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if _, err = io.Copy(out, response.Body); err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answered %s", path, response.Status)
	}
	return err
}
