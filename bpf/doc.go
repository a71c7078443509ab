// Package bpf loads Sluice's eBPF programs: [Steering] hands new connections to
// the engine, and [FastPath] carries bytes between the engine and backends on
// the same node. Both need CAP_BPF and CAP_NET_ADMIN. docs/ebpf.md describes
// the design.
//
// The programs are in c/. Their objects are committed; after a change, run
// go generate with clang 14 and libbpf's headers installed.
package bpf

// Version 3 of the instruction set would spill 32-bit registers: see c/common.h.
// The include paths are where Debian keeps <asm/types.h>.
//go:generate -command bpf2go go tool bpf2go -cc clang-14 -target bpfel -cflags "-mcpu=v2 -Wall -Werror -I/usr/include/x86_64-linux-gnu -I/usr/include/aarch64-linux-gnu"
//go:generate bpf2go -type family steering c/steering.c
//go:generate bpf2go -type phase -type side -type limit fastPath c/fastpath.c
