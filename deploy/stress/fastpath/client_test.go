//go:build e2e

package fastpath

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"time"

	"sluice.dev/sluice/deploy/stress/rig"
)

const gatewayAddress = "127.0.0.1:8080"

// A client takes one step through the gateway.
type client func(step) outcome

func fault(err error) outcome { return outcome(err.Error()) }

func byHTTP(s step) outcome {
	conn, err := s.send()
	if err != nil {
		return fault(err)
	}
	defer conn.Close()
	if s.manner == halfCloses {
		_ = conn.CloseWrite() // the response shows any fault
	}
	return s.receive(conn)
}

func (s step) request() *http.Request {
	request, _ := http.NewRequest(http.MethodGet, "http://"+gatewayAddress+"/corpus", nil) // well formed
	request.Header = s.header()
	if s.upload { // with no length, so that over h2c it takes the fast path however large
		request.Method, request.URL.Path, request.Body = http.MethodPost, "/upload", io.NopCloser(bytes.NewReader(s.part()))
	}
	return request
}

// send uses a new connection, which will close with a reset.
func (s step) send() (*net.TCPConn, error) {
	dialled, err := net.DialTimeout("tcp", gatewayAddress, rig.Patience)
	if err != nil {
		return nil, err
	}
	conn := dialled.(*net.TCPConn)
	if err := errors.Join(conn.SetLinger(0), conn.SetDeadline(time.Now().Add(rig.Patience)), s.request().Write(conn)); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func (s step) receive(conn net.Conn) outcome {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // which would read to the end
	if err != nil {
		return failure(err)
	}
	return s.judge(response)
}

func (s step) judge(response *http.Response) outcome {
	switch response.StatusCode {
	case http.StatusPartialContent:
		return s.read(response.Header.Get("Pad"), response.Body)
	case http.StatusBadGateway: // a reset can overtake the head
		return broken
	}
	return outcome(response.Status)
}

// read checks every byte that the step waits for.
func (s step) read(pad string, body io.Reader) outcome {
	if pad != s.pad {
		return outcome(fmt.Sprintf("a different pad, of %d bytes", len(pad)))
	}
	if s.manner == stalls {
		time.Sleep(40 * time.Millisecond)
	}
	if s.manner == abandons {
		body = io.LimitReader(body, int64(s.size/2))
	}
	got, err := io.ReadAll(body)
	switch {
	case !bytes.HasPrefix(s.part(), got):
		return "corrupt"
	case err != nil:
		return failure(err)
	case s.manner == abandons && len(got) == s.size/2:
		return abandoned
	case len(got) < s.size:
		return "cut short with no error"
	}
	return whole
}

func failure(err error) outcome {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return "hung"
	}
	return broken
}
