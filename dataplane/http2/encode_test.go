package http2

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/http2/hpack"
)

func TestEncodedBlocksDecodeToTheirFields(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		var e encoder
		e.init()
		decoder, variety := hpack.NewDecoder(defaultTableSize, nil), 1+random.IntN(200)
		for range 300 {
			if random.IntN(100) == 0 {
				size := random.Uint32N(2 * defaultTableSize)
				e.limitTable(size)
				decoder.SetAllowedMaxDynamicTableSize(size)
				decoder.SetMaxDynamicTableSize(min(size, e.tableSize))
			}
			var want []hpack.HeaderField
			block := e.startBlock(nil)
			for range 1 + random.IntN(10) {
				n := random.IntN(variety)
				name := []string{"Server", "X-A", "x-b", ":status", "Cookie"}[n%5]
				value := fmt.Sprint(200+n/5, strings.Repeat("v", n*n%3000*(n%2)))
				block = e.appendField(block, name, value)
				want = append(want, hpack.HeaderField{Name: strings.ToLower(name), Value: value, Sensitive: name == "Cookie"})
			}
			if got, err := decoder.DecodeFull(block); err != nil || !slices.Equal(got, want) {
				t.Fatalf("seed %d: got %.60v (%v), want %.60v", seed, got, err, want)
			}
		}
	}
}

func TestARepeatedFieldTakesOneByteAndNoAllocation(t *testing.T) {
	var e encoder
	e.init()
	block := make([]byte, 0, 1024)
	encode := func() {
		block = e.appendField(e.appendField(block[:0], "Server", "backend"), "Content-Type", "text/plain")
	}
	for range 5 {
		encode()
	}
	if allocations := testing.AllocsPerRun(10, encode); len(block) != 2 || allocations != 0 {
		t.Errorf("%d bytes and %v allocations", len(block), allocations)
	}
}
