package upstream

import (
	"errors"
	"io"
	"net/netip"

	"golang.org/x/net/http2"
)

// A question is something harmless to send a server, which it can answer only by reading it.
type question struct {
	text string
	// postscript means nothing after the text, and ruins it if read in the middle.
	postscript string
	// readAnswer returns what should be the same each time that a server is asked.
	readAnswer func(io.Reader) (string, error)
}

// longestAnswer bounds what a probe reads.
const longestAnswer = 64 << 10

func askHTTP1(address netip.AddrPort) question {
	return question{
		text:       "OPTIONS * HTTP/1.1\r\nHost: " + address.String() + "\r\nUser-Agent: sluice-fast-path-probe\r\nConnection: close\r\n\r\n",
		postscript: "\r\n",
		readAnswer: readStatus,
	}
}

func readStatus(from io.Reader) (string, error) {
	var start [len("HTTP/1.1 200")]byte
	if _, err := io.ReadFull(from, start[:]); err != nil {
		return "", err
	}
	// A server that never saw the request may still say 408 when it tires of waiting.
	if string(start[:5]) != "HTTP/" || string(start[9:]) == "408" {
		return "", errors.New("the request was not understood")
	}
	return string(start[:]), nil
}

var askHTTP2 = question{
	text:       http2.ClientPreface + "\x00\x00\x00\x04\x00\x00\x00\x00\x00", // and empty SETTINGS
	postscript: "\x00\x00\x04\x08\x00\x00\x00\x00\x00\x00\x00\x00\x01",       // WINDOW_UPDATE, by one byte
	readAnswer: readAcknowledgement,
}

// readAcknowledgement passes over a server's own settings, which it may send unasked.
func readAcknowledgement(from io.Reader) (string, error) {
	framer := http2.NewFramer(nil, io.LimitReader(from, longestAnswer))
	framer.SetMaxReadFrameSize(16 << 10)
	for {
		frame, err := framer.ReadFrame()
		if err != nil {
			return "", err
		}
		if settings, ok := frame.(*http2.SettingsFrame); ok && settings.IsAck() {
			return "acknowledged", nil
		}
	}
}
