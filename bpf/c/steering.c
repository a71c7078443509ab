/* Hands new TCP connections and UDP datagrams for listed addresses and ports to the engine. */

#include "common.h"

enum family { FAMILY_IPV4, FAMILY_IPV6 };
SHARE_WITH_GO(family);

/* The address 0.0.0.0 or :: stands for every address of its family. */
struct destination {
	struct ip ip;
	__u64 port;
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 65536);
	__type(key, struct destination);
	__type(value, __u8);
} destinations SEC(".maps");

/* The engine's listening socket for each family. */
struct {
	__uint(type, BPF_MAP_TYPE_SOCKMAP);
	__uint(max_entries, 2);
	__type(key, __u32);
	__type(value, __u64);
} listeners SEC(".maps");

/* Replies leave from the port that a UDP socket is bound to, so each destination has its own. */
struct {
	__uint(type, BPF_MAP_TYPE_SOCKHASH);
	__uint(max_entries, 16384);
	__type(key, struct destination);
	__type(value, __u64);
} receivers SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} steered SEC(".maps");

static __always_inline struct bpf_sock *find_listener(struct destination *destination, bool ipv4)
{
	if (!bpf_map_lookup_elem(&destinations, destination)) {
		destination->ip = ipv4 ? mapped_ip(0) : (struct ip){};
		if (!bpf_map_lookup_elem(&destinations, destination))
			return NULL;
	}
	return element(&listeners, ipv4 ? FAMILY_IPV4 : FAMILY_IPV6);
}

static __always_inline void count_assignment(void)
{
	__u64 *count = element(&steered, 0);

	if (count)
		__sync_fetch_and_add(count, 1);
}

SEC("sk_lookup")
int steer(struct bpf_sk_lookup *ctx)
{
	bool ipv4 = ctx->family == AF_INET, tcp = ctx->protocol == IPPROTO_TCP;
	struct destination destination = {read_ip(ipv4, &ctx->local_ip4, ctx->local_ip6), ctx->local_port};
	struct bpf_sock *socket = tcp ? find_listener(&destination, ipv4) : bpf_map_lookup_elem(&receivers, &destination);

	/* Not ours, or the engine has stopped accepting. A drop would also refuse
	 * what another Sluice process, or a bound socket, can serve. */
	if (!socket)
		return SK_PASS;

	/* Programs run in the order they were attached, so the newest process
	 * wins. A failure leaves the earlier choice standing. */
	if (bpf_sk_assign(ctx, socket, BPF_SK_LOOKUP_F_REPLACE) == 0 && tcp)
		count_assignment();
	bpf_sk_release(socket);
	return SK_PASS;
}
