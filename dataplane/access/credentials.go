package access

import (
	"bytes"
	"encoding/base64"
	"strings"

	"sluice.dev/sluice/dataplane/message"
)

// maxCredentials bounds a name and password together. Some hashes take time in the
// square of a password's length.
const maxCredentials = 384

// Credentials are a name and a password, held by value so that reading them
// allocates nothing.
type Credentials struct {
	text        [maxCredentials]byte
	colon, size int
}

// Read takes them from a request's only Authorization field (RFC 7617). With two such
// fields, a backend might believe the one that we did not check.
func (c *Credentials) Read(request *message.Head) bool {
	scheme, encoded, _ := strings.Cut(SoleValue(request, "authorization"), " ")
	encoded = message.TrimBlanks(encoded)
	if !message.EqualFold(scheme, "basic") || len(encoded) > base64.StdEncoding.EncodedLen(maxCredentials) {
		return false
	}
	size, err := base64.StdEncoding.Decode(c.text[:], []byte(encoded))
	c.size, c.colon = size, bytes.IndexByte(c.text[:size], ':')
	return err == nil && c.colon > 0
}

// Name is the user's.
func (c *Credentials) Name() []byte { return c.text[:c.colon] }

func (c *Credentials) password() []byte { return c.text[c.colon+1 : c.size] }
