package http2

import (
	"hash/maphash"
	"strings"

	"golang.org/x/net/http2/hpack"

	"sluice.dev/sluice/dataplane/message"
)

const defaultTableSize = 4096

// encoder puts a cache in front of hpack's. That one searches four maps for each
// field and keeps the strings that it indexes, which ours do not outlive.
//
// A field is sent as a plain literal until it has been seen twice, so that values
// which never repeat cost no allocation and evict nothing. After that hpack
// indexes it, and its one-byte code is reused for as long as the table stays as it is.
type encoder struct {
	hpack *hpack.Encoder
	block []byte // what hpack is writing to

	cache      [64]cachedField
	generation uint32 // of the table
	tableSize  uint32
	resized    bool
}

type cachedField struct {
	hash        uint64
	name, value string // as given; empty until seen twice
	lowerName   string
	code        byte // zero if unknown
	generation  uint32
	// rival is the hash of another field that last wanted this place.
	rival uint64
}

var cacheSeed = maphash.MakeSeed()

func (e *encoder) init() { e.hpack, e.tableSize = hpack.NewEncoder(e), defaultTableSize }

// Write takes hpack's output.
func (e *encoder) Write(p []byte) (int, error) {
	e.block = append(e.block, p...)
	return len(p), nil
}

// limitTable follows the peer's setting. The table never grows again, so one size
// update at the start of the next block always says it all.
func (e *encoder) limitTable(size uint32) {
	if size < e.tableSize {
		e.tableSize, e.resized = size, true
	}
}

// startBlock must begin each block.
func (e *encoder) startBlock(block []byte) []byte {
	if !e.resized {
		return block
	}
	// A new encoder has forgotten every entry, and never refers to those that the
	// peer still has. hpack would announce the size only before a field of its own.
	e.hpack, e.resized = hpack.NewEncoder(e), false
	e.hpack.SetMaxDynamicTableSize(e.tableSize)
	e.generation++
	const sizeUpdate = 0x20
	e.appendByHpack(nil, "a", "", true) // discards its own announcement
	return appendInteger(block, sizeUpdate, 5, int(e.tableSize))
}

func (e *encoder) appendByHpack(block []byte, name, value string, sensitive bool) []byte {
	e.block = block
	_ = e.hpack.WriteField(hpack.HeaderField{Name: name, Value: value, Sensitive: sensitive}) // our Write cannot fail
	block, e.block = e.block, nil
	return block
}

func (e *encoder) appendFields(block []byte, fields []message.Field) []byte {
	for i := range fields {
		if field := &fields[i]; field.Kind.Forwarded() {
			block = e.appendField(block, field.Name, field.Value)
		}
	}
	return block
}

func (e *encoder) appendField(block []byte, name, value string) []byte {
	if isSecret(name) {
		return appendLiteral(block, neverIndexed, name, value)
	}
	hash := maphash.String(cacheSeed, value) + uint64(len(name))*0x9e3779b97f4a7c15 + uint64(name[len(name)-1])<<7
	cached := e.place(hash)
	if cached.hash != hash || cached.value != value || cached.name != name {
		if cached.rival != hash || len(name)+len(value) > int(e.tableSize)/2 {
			cached.rival = hash
			return appendLiteral(block, notIndexed, name, value)
		}
		name = strings.Clone(name)
		*cached = cachedField{hash: hash, name: name, value: strings.Clone(value), lowerName: strings.ToLower(name)}
	}
	cached.rival = 0
	if cached.code != 0 && cached.generation == e.generation {
		return append(block, cached.code)
	}
	return e.appendAndLearn(block, cached)
}

// place gives each field two to choose from, so that a pair seldom collides.
func (e *encoder) place(hash uint64) *cachedField {
	const size = uint64(len(e.cache))
	first, second := &e.cache[hash%size], &e.cache[hash>>32%size]
	if first.hash != hash && (second.hash == hash || first.name != "" && second.name == "") {
		return second
	}
	return first
}

func (e *encoder) appendAndLearn(block []byte, cached *cachedField) []byte {
	start := len(block)
	block = e.appendByHpack(block, cached.lowerName, cached.value, false)
	const indexed = 0x80
	if code := block[start]; code&indexed == 0 {
		e.generation++ // it went into the table, which renumbers the rest
	} else if len(block) == start+1 {
		cached.code, cached.generation = code, e.generation
	}
	return block
}

// isSecret names the fields that stay out of the table, where a guess could be
// confirmed by the size of a block on a connection that clients share (RFC 7541, 7.1).
func isSecret(name string) bool {
	return message.EqualFold(name, "cookie") || message.EqualFold(name, "set-cookie") || message.EqualFold(name, "authorization")
}

// The first bytes of the literals that leave the table alone (RFC 7541, 6.2).
const (
	notIndexed   = 0x00
	neverIndexed = 0x10
)

func appendLiteral(block []byte, kind byte, name, value string) []byte {
	block = appendInteger(append(block, kind), 0, 7, len(name))
	for i := range len(name) {
		block = append(block, message.Lower(name[i]))
	}
	return append(appendInteger(block, 0, 7, len(value)), value...)
}

// appendInteger writes n in the low bits of a first byte, and onwards (RFC 7541, 5.1).
func appendInteger(block []byte, first byte, bits, n int) []byte {
	most := 1<<bits - 1
	if n < most {
		return append(block, first|byte(n))
	}
	block = append(block, first|byte(most))
	for n -= most; n >= 0x80; n >>= 7 {
		block = append(block, byte(n)|0x80)
	}
	return append(block, byte(n))
}

// appendHead adds what follows the pseudo-fields.
func (e *encoder) appendHead(block []byte, h *message.Head) []byte {
	if block = e.appendFields(block, h.Fields); h.Length >= 0 {
		block = e.appendField(block, "content-length", h.Decimal(int(h.Length)))
	}
	return block
}
