package perf

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"time"

	"sluice.dev/sluice/perf/load"
	"sluice.dev/sluice/perf/server"
	"sluice.dev/sluice/perf/testbed"
	"sluice.dev/sluice/perf/workload"
)

// patience is how long anything that should be quick may take.
const patience = time.Minute

// startingPatience allows for several gateways reading 10,000 routes on one CPU.
const startingPatience = 3 * time.Minute

func (t *trial) setup(dir, program string) server.Setup {
	return server.Setup{
		Workload: t.workload, Program: t.programs[program], Certificate: t.certificate, Cores: t.Cores,
		Dir: filepath.Join(t.bed.Dir, dir), Cgroup: t.bed.NodeCgroup, Direct: t.direct(),
	}
}

func (t *trial) startBackend(ctx context.Context) (err error) {
	address := server.BackendAddress(t.workload)
	command := append([]string{t.programs[load.BuiltIn.Name].Path}, load.EchoArgs(address)...)
	if !t.workload.Echoes() {
		address = server.EchoAddress
		if command, err = server.ConfigureBackend(t.setup("backend", backendProgram)); err != nil {
			return err
		}
	}
	t.backendProcess, err = start(ctx, t.bed.Backend, command, listening(address))
	return err
}

func (t *trial) startGateway(ctx context.Context) error {
	if t.direct() {
		return t.bed.Bypass()
	}
	command, err := t.gateway.Configure(t.setup("gateway", t.gateway.Name))
	if err != nil {
		return err
	}
	ready := sluiceReady
	if t.gateway.Role == server.Peer {
		ready = t.routing
	}
	t.gatewayProcess, err = start(ctx, t.bed.Gateway, command, ready)
	return err
}

// routing waits for a peer's routes, since Traefik listens before it has read them.
func (t *trial) routing(ctx context.Context, _ *testbed.Host) error {
	if t.workload.Echoes() {
		return t.checkEcho(ctx)
	}
	c := t.checker()
	defer c.client.CloseIdleConnections()
	request := t.workload.Requests[0]
	request.Body = ""
	got, err := c.send(ctx, request, workload.Host, http.StatusOK)
	if got.status != 0 && got.status != http.StatusNotFound {
		return nil // the checks judge the answer
	}
	return err
}

// readyFunc says why the server on a host is not ready yet.
type readyFunc func(context.Context, *testbed.Host) error

// start runs a server and waits until it is ready.
func start(ctx context.Context, host *testbed.Host, command []string, ready readyFunc) (*testbed.Process, error) {
	process, err := host.Start(command)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, startingPatience)
	defer cancel()
	for {
		notReady := ready(ctx, host)
		if notReady == nil {
			return process, nil
		}
		if err := process.Exited(); err != nil {
			return nil, err
		}
		if sleep(ctx, 20*time.Millisecond) != nil {
			return nil, fmt.Errorf("not ready after %v: %w\n%s", startingPatience, notReady, process.Stop())
		}
	}
}

func listening(address string) readyFunc {
	return func(ctx context.Context, host *testbed.Host) error {
		conn, err := host.Dial(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
}

func sluiceReady(ctx context.Context, host *testbed.Host) error {
	_, err := getPage(ctx, host, server.AdminAddress, "/readyz")
	return err
}

// getPage fetches a page from a server on the host.
func getPage(ctx context.Context, host *testbed.Host, address, path string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+path, nil)
	if err != nil {
		return nil, err
	}
	client := clientOn(host, &http.Transport{})
	defer client.CloseIdleConnections()
	got, err := fetch(client, request)
	if err == nil && got.status != http.StatusOK {
		err = fmt.Errorf("%s answered %d %.80q", path, got.status, got.body)
	}
	return got.body, err
}

func clientOn(host *testbed.Host, transport *http.Transport) *http.Client {
	transport.DialContext, transport.DisableCompression = host.Dial, true
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &http.Client{Timeout: patience, Transport: transport, CheckRedirect: stay}
}

type answer struct {
	status          int
	header, trailer http.Header
	body            []byte
}

func fetch(client *http.Client, request *http.Request) (answer, error) {
	response, err := client.Do(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return answer{response.StatusCode, response.Header, response.Trailer, body}, err
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
