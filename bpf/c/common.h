/*
 * Everything that the programs put on the stack is 64 bits wide. Without
 * CAP_PERFMON, older verifiers (6.1's among them) take a narrower store over an
 * earlier value for an "attempt to corrupt spilled pointer". A test holds this.
 */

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

/* The object is little-endian, so a 64-bit index begins with its 32-bit key. */
static __always_inline void *element(void *array, __u64 index)
{
	return bpf_map_lookup_elem(array, &index);
}

/* An IPv6 address, or an IPv4 one as ::ffff:a.b.c.d, in network byte order. */
struct ip {
	__u64 halves[2];
};

static __always_inline __u64 half(__u32 first, __u32 second)
{
	return first | (__u64)second << 32;
}

static __always_inline struct ip mapped_ip(__u32 ip4)
{
	return (struct ip){{0, half(bpf_htonl(0xffff), ip4)}};
}

/* Reads an address from a program's context. Every word is read, as volatile and
 * before choosing, since the verifier rejects loads that the compiler has merged. */
static __always_inline struct ip read_ip(bool ipv4, const volatile __u32 *ip4, const volatile __u32 *ip6)
{
	struct ip as_ipv4 = mapped_ip(*ip4);
	struct ip as_ipv6 = {{half(ip6[0], ip6[1]), half(ip6[2], ip6[3])}};

	return ipv4 ? as_ipv4 : as_ipv6;
}
