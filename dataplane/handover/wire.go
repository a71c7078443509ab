package handover

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"time"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/dataplane/config"
)

// The names and messages are spoken between versions: add to them, and change nothing.
const (
	network    = "unixpacket"
	namePrefix = "@sluice/engine/"

	// Questions. Each gets any number of verbHave, and then verbEnd.
	verbServes = "serves" // have, if anything that overlaps the address is served
	verbLend   = "lend"   // have, with its descriptor, for each socket that overlaps it
	verbHave   = "have"
	verbEnd    = "end"

	// Notices from a successor, which get no reply.
	verbHold    = "hold" // it reads the socket at the address, until release or hang-up
	verbRelease = "release"
	verbDismiss = "dismiss"
)

const (
	// patience is how long a process that has hung can hold up another.
	patience   = 5 * time.Second
	maxMessage = 1024
	noSocket   = -1
)

type message struct {
	Verb    string
	Address config.Address
}

var namePattern = regexp.MustCompile(`(?m) (` + namePrefix + `\w+)$`)

// names lists the processes in this network namespace, or any that pose as one.
func names() (map[string]bool, error) {
	table, err := os.ReadFile("/proc/thread-self/net/unix")
	found := map[string]bool{}
	for line := range bytes.Lines(table) {
		if match := namePattern.FindSubmatch(line); match != nil {
			found[string(match[1])] = true
		}
	}
	return found, err
}

// channel is a connection to another process.
type channel struct{ *net.UnixConn }

func dial(name string) (channel, error) {
	conn, err := net.DialUnix(network, nil, &net.UnixAddr{Name: name})
	if err != nil {
		return channel{}, err
	}
	return authenticate(conn)
}

var errStranger = errors.New("the process belongs to another user")

// authenticate closes a connection with another user, as anyone may take or dial
// an abstract name.
func authenticate(conn *net.UnixConn) (channel, error) {
	var peer *unix.Ucred
	raw, err := conn.SyscallConn()
	if err == nil {
		err = raw.Control(func(fd uintptr) { peer, _ = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	}
	if err == nil && (peer == nil || int(peer.Uid) != os.Geteuid()) {
		err = errStranger
	}
	if err != nil {
		conn.Close()
	}
	return channel{conn}, err
}

func (c channel) send(m message, fds ...int) error {
	packet, err := json.Marshal(m)
	if err != nil {
		return err
	}
	_ = c.SetWriteDeadline(time.Now().Add(patience)) // on a closed connection, the write fails too
	_, _, err = c.WriteMsgUnix(packet, unix.UnixRights(fds...), nil)
	return err
}

// receive returns a message, and the descriptor that came with it or noSocket.
func (c channel) receive() (m message, fd int, err error) {
	// With room for one descriptor, the kernel closes any others.
	packet, control := make([]byte, maxMessage), make([]byte, unix.CmsgLen(4))
	n, controlSize, _, _, err := c.ReadMsgUnix(packet, control)
	if err != nil {
		return m, noSocket, err
	}
	fd = descriptorIn(control[:controlSize])
	if err := json.Unmarshal(packet[:n], &m); err != nil {
		discard(fd)
		return m, noSocket, fmt.Errorf("read a message: %w", err)
	}
	return m, fd, nil
}

func descriptorIn(control []byte) int {
	if messages, _ := unix.ParseSocketControlMessage(control); len(messages) > 0 {
		if fds, _ := unix.ParseUnixRights(&messages[0]); len(fds) > 0 {
			return fds[0]
		}
	}
	return noSocket
}

func discard(fds ...int) {
	for _, fd := range fds {
		if fd != noSocket {
			unix.Close(fd)
		}
	}
}

// ask returns an entry for each verbHave: a descriptor or noSocket.
func (c channel) ask(verb string, address config.Address) (fds []int, err error) {
	_ = c.SetReadDeadline(time.Now().Add(patience))
	for err = c.send(message{verb, address}); err == nil; {
		var reply message
		var fd int
		if reply, fd, err = c.receive(); err == nil && reply.Verb != verbHave {
			discard(fd)
			return fds, nil
		}
		fds = append(fds, fd)
	}
	discard(fds...)
	return nil, err
}
