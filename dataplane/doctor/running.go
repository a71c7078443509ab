package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"sluice.dev/sluice/dataplane"
)

// Running is what a running Sluice found at its start, or else the Error of asking it.
type Running struct {
	Admin string `json:"admin"`
	Error string `json:"error,omitempty"`
	*dataplane.Kernel
}

func ask(ctx context.Context, admin string) *Running {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	kernel, err := fetchKernel(ctx, admin)
	if err == nil {
		return &Running{Admin: admin, Kernel: kernel}
	}
	if dial, ok := errors.AsType[*net.OpError](err); ok {
		err = dial.Err
	}
	return &Running{Admin: admin, Error: err.Error()}
}

func fetchKernel(ctx context.Context, admin string) (*dataplane.Kernel, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://localhost/kernel", nil)
	if err != nil {
		return nil, err
	}
	response, err := transportTo(admin).RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("/kernel answered %d", response.StatusCode)
	}
	kernel := new(dataplane.Kernel)
	return kernel, json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(kernel)
}

func transportTo(admin string) *http.Transport {
	network := "tcp"
	if strings.Contains(admin, "/") {
		network = "unix"
	}
	return &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, admin)
	}}
}
