#pragma once

#include <stdbool.h>

#include <linux/bpf.h>
#include <linux/in.h>

#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#define AF_INET 2

/* Reads memory that another processor may be writing, exactly once. */
#define READ_ONCE(x) (*(volatile typeof(x) *)&(x))

/* Keeps an enum in the object's BTF, so that bpf2go gives Go its values. */
#define SHARE_WITH_GO(name) const enum name *shared_##name __attribute__((unused))

/* An IPv6 address, or an IPv4 one as ::ffff:a.b.c.d, in network byte order. */
struct ip {
	__u32 words[4];
};

#define IP4(address) ((struct ip){{0, 0, bpf_htonl(0xffff), address}})
#define IP6(address) ((struct ip){{address[0], address[1], address[2], address[3]}})
