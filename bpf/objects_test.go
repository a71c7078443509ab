package bpf

import (
	"testing"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
)

// A recent kernel would not notice a breach of the rule in c/common.h.
func TestStackStoresAre64BitsWide(t *testing.T) {
	for _, load := range []func() (*ebpf.CollectionSpec, error){loadSteering, loadFastPath, loadFence} {
		spec, err := load()
		if err != nil {
			t.Fatal(err)
		}
		for name, program := range spec.Programs {
			for _, instruction := range program.Instructions {
				if op := instruction.OpCode; op.Class().IsStore() && instruction.Dst == asm.RFP && op.Size() != asm.DWord {
					t.Errorf("%s: %v", name, instruction)
				}
			}
		}
	}
}
