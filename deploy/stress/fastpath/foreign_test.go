//go:build e2e

package fastpath

import (
	"fmt"
	"testing"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
	"github.com/cilium/ebpf/link"

	"sluice.dev/sluice/deploy/stress/rig"
)

// From linux/bpf.h.
const (
	opOffset, localPortOffset = 0, 68 // in struct bpf_sock_ops
	passiveEstablished        = 5
	pass                      = 1
)

// A stranger is another agent on the node, which maps the backend's sockets.
type stranger struct {
	program ebpf.ProgramType // on its map, if any
	attach  ebpf.AttachType
	// shares is whether a socket that it has mapped can still take the fast path.
	sharesBefore, sharesAfter bool
}

var strangers = map[string]stranger{
	"no-program": {sharesBefore: true, sharesAfter: true},
	"sk_msg":     {program: ebpf.SkMsg, attach: ebpf.AttachSkMsgVerdict, sharesAfter: true},
	"sk_skb":     {program: ebpf.SkSKB, attach: ebpf.AttachSkSKBStreamVerdict},
}

func load(t *testing.T, kind ebpf.ProgramType, body ...asm.Instruction) *ebpf.Program {
	body = append(body, asm.Mov.Imm(asm.R0, pass).WithSymbol("end"), asm.Return())
	program, err := ebpf.NewProgram(&ebpf.ProgramSpec{Type: kind, Instructions: body})
	rig.Must(t, err)
	t.Cleanup(func() { program.Close() })
	return program
}

// mapBackends puts each socket accepted on the backends' port in the map, under its cookie.
func mapBackends(sockets *ebpf.Map) asm.Instructions {
	return asm.Instructions{
		asm.Mov.Reg(asm.R6, asm.R1),
		asm.LoadMem(asm.R2, asm.R6, opOffset, asm.Word),
		asm.JNE.Imm(asm.R2, passiveEstablished, "end"),
		asm.LoadMem(asm.R2, asm.R6, localPortOffset, asm.Word),
		asm.JNE.Imm(asm.R2, 7080, "end"),
		asm.FnGetSocketCookie.Call(),
		asm.StoreMem(asm.RFP, -8, asm.R0, asm.DWord),
		asm.Mov.Reg(asm.R1, asm.R6),
		asm.LoadMapPtr(asm.R2, sockets.FD()),
		asm.Mov.Reg(asm.R3, asm.RFP),
		asm.Add.Imm(asm.R3, -8),
		asm.Mov.Imm(asm.R4, 0),
		asm.FnSockHashUpdate.Call(),
	}
}

// arrive attaches to the sandbox's cgroup, whose programs run in the order that they came.
func (x stranger) arrive(s *site) *ebpf.Map {
	sockets, err := ebpf.NewMap(&ebpf.MapSpec{Type: ebpf.SockHash, KeySize: 8, ValueSize: 8, MaxEntries: 1024})
	rig.Must(s.t, err)
	s.t.Cleanup(func() { sockets.Close() })
	if x.program != ebpf.UnspecifiedProgram {
		rig.Must(s.t, link.RawAttachProgram(link.RawAttachProgramOptions{Target: sockets.FD(), Program: load(s.t, x.program), Attach: x.attach}))
	}
	program := load(s.t, ebpf.SockOps, mapBackends(sockets)...)
	attached, err := link.AttachCgroup(link.CgroupOptions{Path: s.Cgroup, Program: program, Attach: ebpf.AttachCGroupSockOps})
	rig.Must(s.t, err)
	s.t.Cleanup(func() { attached.Close() })
	return sockets
}

func entries(t *testing.T, sockets *ebpf.Map) (count int) {
	var key, cookie uint64
	all := sockets.Iterate()
	for all.Next(&key, &cookie) {
		count++
	}
	rig.Must(t, all.Err())
	return count
}

func TestAnotherProgramMapsTheBackend(t *testing.T) {
	for name, x := range strangers {
		t.Run(name+"-before", func(t *testing.T) { inSite(t, func(s *site) { x.try(s, true, x.sharesBefore) }) })
		t.Run(name+"-after", func(t *testing.T) { inSite(t, func(s *site) { x.try(s, false, x.sharesAfter) }) })
	}
}

func (x stranger) try(s *site, first, shares bool) {
	p := s.newPod()
	serveGo(s.t, p.listen(), respond)
	s.route(p.IPv4.String())
	var sockets *ebpf.Map
	if first {
		sockets = x.arrive(s)
	}
	if s.serve("on"); !first {
		sockets = x.arrive(s)
	}
	s.awaitProbes(shares, 1)
	fast := s.play()
	s.requirePath(fast, shares)
	held := entries(s.t, sockets)
	if held == 0 {
		s.t.Error("the other program has mapped nothing")
	}
	s.compareWithTCP(fast, fmt.Sprintf("; the other program held %d sockets", held))
}
