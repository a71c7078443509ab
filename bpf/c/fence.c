/* Refuses TCP and UDP to pool addresses, unless another program selects a socket. */

#include "common.h"

/* Both maps are pinned, and later releases open them: a change to either needs
 * new pin names in fence_pins.go. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 16384);
	__type(key, __u8[16]); /* the bytes of a struct ip */
	__type(value, __u8);
} fenced SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} refusals SEC(".maps");

SEC("sk_lookup")
int refuse(struct bpf_sk_lookup *ctx)
{
	/* An earlier program's choice stands whatever we return, and is no refusal. */
	if (ctx->sk)
		return SK_PASS;

	struct ip ip = read_ip(ctx->family == AF_INET, &ctx->local_ip4, ctx->local_ip6);
	if (!bpf_map_lookup_elem(&fenced, &ip))
		return SK_PASS;

	__u64 *count = element(&refusals, 0);
	if (count)
		__sync_fetch_and_add(count, 1);

	/* Keeps the kernel from looking for a bound socket. A later program may
	 * still select one: see BPF_PROG_SK_LOOKUP_RUN_ARRAY in linux/filter.h. */
	return SK_DROP;
}
