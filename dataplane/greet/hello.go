package greet

import (
	"errors"

	"golang.org/x/crypto/cryptobyte"
)

const (
	// maxHello is crypto/tls's limit. maxHelloRecords stops a hello that comes a
	// byte to a record.
	maxHello        = 64 << 10
	maxHelloRecords = 256

	handshakeRecord     = 22
	clientHello         = 1
	serverNameExtension = 0
	hostName            = 0
)

var (
	errIncomplete = errors.New("the ClientHello is incomplete")
	errNotHello   = errors.New("not a ClientHello")
)

// helloReader finds the SNI in a ClientHello (RFC 8446, 4.1.2) without consuming
// it, so that the same bytes can go to crypto/tls or to a backend.
type helloReader struct {
	message       []byte // put together from the records so far
	read, records int
}

// serverName returns "" if there is none. Call it again, with more of the same
// input, after errIncomplete.
func (r *helloReader) serverName(in []byte) (string, error) {
	for {
		var kind uint8
		var body cryptobyte.String
		if message := cryptobyte.String(r.message); message.ReadUint8(&kind) && kind != clientHello {
			return "", errNotHello
		} else if message.ReadUint24LengthPrefixed(&body) {
			return findServerName(body)
		}
		if err := r.readRecord(in[r.read:]); err != nil {
			return "", err
		}
	}
}

func (r *helloReader) readRecord(in cryptobyte.String) error {
	if len(in) > 0 && in[0] != handshakeRecord || len(r.message) > maxHello || r.records == maxHelloRecords {
		return errNotHello
	}
	const typeAndVersion = 3
	var fragment cryptobyte.String
	before := len(in)
	if !in.Skip(typeAndVersion) || !in.ReadUint16LengthPrefixed(&fragment) {
		return errIncomplete
	}
	r.message, r.read, r.records = append(r.message, fragment...), r.read+before-len(in), r.records+1
	return nil
}

func findServerName(hello cryptobyte.String) (string, error) {
	const versionAndRandom = 2 + 32
	var skipped, extensions cryptobyte.String
	if !hello.Skip(versionAndRandom) || !hello.ReadUint8LengthPrefixed(&skipped) || // session
		!hello.ReadUint16LengthPrefixed(&skipped) || !hello.ReadUint8LengthPrefixed(&skipped) || // ciphers, compression
		!hello.Empty() && !hello.ReadUint16LengthPrefixed(&extensions) {
		return "", errNotHello
	}
	// Two names are refused, as a backend might read the one that we did not route by.
	var name []byte
	for !extensions.Empty() {
		var kind uint16
		var data cryptobyte.String
		if !extensions.ReadUint16(&kind) || !extensions.ReadUint16LengthPrefixed(&data) ||
			kind == serverNameExtension && !readHostName(data, &name) {
			return "", errNotHello
		}
	}
	return string(name), nil
}

func readHostName(data cryptobyte.String, name *[]byte) bool {
	var list cryptobyte.String
	if !data.ReadUint16LengthPrefixed(&list) {
		return false
	}
	for !list.Empty() {
		var kind uint8
		var value cryptobyte.String
		if !list.ReadUint8(&kind) || !list.ReadUint16LengthPrefixed(&value) || kind == hostName && (*name != nil || value.Empty()) {
			return false
		}
		if kind == hostName {
			*name = value
		}
	}
	return true
}
