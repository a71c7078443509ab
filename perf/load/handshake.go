package load

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"sluice.dev/sluice/perf/program"
	"sluice.dev/sluice/perf/workload"
)

// handshaker is this program, run again on the client's host. Both wrk and
// h2load resume their session when they reconnect, and cannot be told not to.
var handshaker = Generator{
	Name: "handshaker",
	Find: func() (program.Program, error) {
		path, err := os.Executable()
		return program.Program{Path: path, Version: runtime.Version()}, err
	},
	Args: func(job Job) ([]string, error) {
		text, err := json.Marshal(job)
		return []string{handshakerFlag, string(text)}, err
	},
	Parse: func(_ Job, output []byte) (result Result, err error) {
		err = json.Unmarshal(output, &result)
		return result, err
	},
}

const (
	handshakerFlag    = "--be-the-handshaker"
	connectionTimeout = 10 * time.Second
)

// Main must be called first by a program that runs generators. If the process
// was started as one, it does the job and exits.
func Main() {
	if len(os.Args) != 3 || os.Args[1] != handshakerFlag {
		return
	}
	if err := runHandshaker(os.Args[2], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func runHandshaker(encodedJob string, out io.Writer) error {
	var job Job
	if err := json.Unmarshal([]byte(encodedJob), &job); err != nil {
		return err
	}
	result, err := shakeHands(job)
	if err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(result)
}

// shakeHands stops at the first failure. Each client finishes its last request.
func shakeHands(job Job) (Result, error) {
	visit, start := newVisit(job), time.Now()
	latencies := make([][]time.Duration, job.Workload.Connections)
	clients, ctx := errgroup.WithContext(context.Background())
	for i := range latencies {
		clients.Go(func() (err error) {
			for again := true; again; again = err == nil && ctx.Err() == nil && time.Since(start) < job.Duration {
				began := time.Now()
				err = visit.make()
				latencies[i] = append(latencies[i], time.Since(began))
			}
			return err
		})
	}
	err := clients.Wait()
	all := slices.Sorted(slices.Values(slices.Concat(latencies...)))
	return Result{
		Requests: int64(len(all)), Bytes: int64(len(all) * len(visit.response)), Elapsed: time.Since(start),
		P50: all[len(all)/2], P99: all[len(all)*99/100],
	}, err
}

// A visit is one connection with one request.
type visit struct {
	address  string
	config   *tls.Config
	request  []byte
	response string
}

func newVisit(job Job) visit {
	request := job.Workload.Requests[0]
	return visit{
		address: job.Address, request: appendRequest(nil, request), response: job.Workload.Response(request.Backend),
		config: &tls.Config{
			ServerName: workload.Host, NextProtos: []string{"http/1.1"},
			MinVersion: tls.VersionTLS13, CurvePreferences: []tls.CurveID{tls.X25519},
			InsecureSkipVerify: true, // the checks before the load have verified the certificate
			ClientSessionCache: forgetful{},
		},
	}
}

func (v visit) make() error {
	deadline := time.Now().Add(connectionTimeout)
	conn, err := tls.DialWithDialer(&net.Dialer{Deadline: deadline, KeepAlive: -1}, "tcp", v.address, v.config)
	if err != nil {
		return err
	}
	defer conn.Close()
	if cipher := tls.CipherSuiteName(conn.ConnectionState().CipherSuite); cipher != workload.Cipher {
		return fmt.Errorf("the cipher is %s, want %s", cipher, workload.Cipher)
	}
	_ = conn.SetDeadline(deadline) // fails only on a closed connection, as the write then does
	if _, err := conn.Write(v.request); err != nil {
		return err
	}
	return v.checkResponse(conn)
}

func (v visit) checkResponse(conn io.Reader) error {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && (response.StatusCode != http.StatusOK || string(body) != v.response) {
		err = fmt.Errorf("the answer is %d %.80q", response.StatusCode, body)
	}
	return err
}

// forgetful is a session cache that keeps nothing. Without any, the client would
// not ask for a ticket, and Go's server would skip work that OpenSSL's does anyway.
type forgetful struct{}

func (forgetful) Get(string) (*tls.ClientSessionState, bool) { return nil, false }
func (forgetful) Put(string, *tls.ClientSessionState)        {}
