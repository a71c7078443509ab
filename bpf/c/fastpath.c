/* Pairs the engine's sockets with their local peers, and redirects between them. */

#include "fastpath.h"

static __always_inline void read_parties(struct bpf_sock_ops *ctx, struct party *local, struct party *remote)
{
	/* A dual-stack socket already shows IPv4 addresses in their mapped form. */
	bool ipv4 = ctx->family == AF_INET;

	local->ip = read_ip(ipv4, &ctx->local_ip4, ctx->local_ip6);
	remote->ip = read_ip(ipv4, &ctx->remote_ip4, ctx->remote_ip6);
	local->port = ctx->local_port;
	remote->port = bpf_ntohl(READ_ONCE(ctx->remote_port));
	local->sequence = ctx->snd_nxt;
	remote->sequence = ctx->rcv_nxt;
}

static __always_inline bool same_party(const struct party *a, const struct party *b)
{
	return a->sequence == b->sequence && a->port == b->port &&
	       a->ip.halves[0] == b->ip.halves[0] && a->ip.halves[1] == b->ip.halves[1];
}

static __always_inline __u32 *pending_slot(const struct handshake *handshake)
{
	return element(&pending, handshake->engine.sequence % LIMIT_BUCKETS);
}

static __always_inline __u64 *listener_generation(struct bpf_sock_ops *ctx)
{
	const __u64 golden_ratio = 0x9e3779b97f4a7c15;
	__u64 hash = (bpf_get_netns_cookie(ctx) << 16 | ctx->local_port) * golden_ratio;

	return element(&generations, (hash >> 32) % LIMIT_BUCKETS);
}

/* Maps the socket and advances its slot, or does neither. The socket is locked
 * throughout, so no data reaches it in between. */
static __always_inline void join(struct bpf_sock_ops *ctx, struct slot *slot, const struct member *member,
				 enum phase from, enum phase to)
{
	__u64 key = SOCKET_KEY(member->cookie, member->side);

	if (bpf_sock_hash_update(ctx, &sockets, &key, BPF_NOEXIST))
		advance(slot, member->cookie, from, PHASE_PLAIN); /* full, or another program has the socket */
	else if (!advance(slot, member->cookie, from, to))
		bpf_map_delete_elem(&sockets, &key); /* the engine settled first */
}

static __always_inline void on_listen(struct bpf_sock_ops *ctx)
{
	__u64 *generation = listener_generation(ctx);

	if (generation)
		__sync_fetch_and_add(generation, 1);
}

static __always_inline void on_connected(struct bpf_sock_ops *ctx, struct bpf_sock *sk)
{
	struct member *member = bpf_sk_storage_get(&members, sk, 0, 0);
	if (!member)
		return;
	struct slot *slot = bpf_map_lookup_elem(&slots, &member->slot);
	if (!slot || READ_ONCE(slot->state) != STATE(member->cookie, PHASE_REGISTERED))
		return;

	read_parties(ctx, &slot->handshake.engine, &slot->handshake.backend);
	join(ctx, slot, member, PHASE_REGISTERED, PHASE_CONNECTED);
	__u32 *hint = pending_slot(&slot->handshake);
	if (hint)
		*hint = member->slot;
}

/* Finds the slot that waits for this very socket, and fills in the member. */
static __always_inline struct slot *find_dialler(struct bpf_sock_ops *ctx, struct member *member)
{
	struct handshake seen;

	read_parties(ctx, &seen.backend, &seen.engine);
	__u32 *hint = pending_slot(&seen);
	if (!hint)
		return 0;
	member->slot = READ_ONCE(*hint);
	struct slot *slot = bpf_map_lookup_elem(&slots, &member->slot);
	if (!slot)
		return 0;

	__u64 state = READ_ONCE(slot->state);
	member->cookie = state >> 2;
	member->peer = SOCKET_KEY(member->cookie, SIDE_ENGINE);
	if (state != STATE(member->cookie, PHASE_CONNECTED) || !same_party(&seen.engine, &slot->handshake.engine) ||
	    !same_party(&seen.backend, &slot->handshake.backend))
		return 0;
	return slot;
}

/* Holds the listener to the one the engine asked for, or tells a probe which it is. */
static __always_inline bool identify_server(struct bpf_sock_ops *ctx, struct server *wanted)
{
	__u64 *generation = listener_generation(ctx);
	if (!generation)
		return false;
	struct server found = {bpf_get_netns_cookie(ctx), READ_ONCE(*generation)};

	if (wanted->netns)
		return wanted->netns == found.netns && wanted->generation == found.generation;
	*wanted = found;
	return true;
}

static __always_inline void on_accepted(struct bpf_sock_ops *ctx, struct bpf_sock *sk)
{
	struct member member = {.side = SIDE_BACKEND};
	struct slot *slot = find_dialler(ctx, &member);

	if (slot && identify_server(ctx, &slot->server) &&
	    bpf_sk_storage_get(&members, sk, &member, BPF_SK_STORAGE_GET_F_CREATE))
		join(ctx, slot, &member, PHASE_CONNECTED, PHASE_PAIRED);
}

SEC("sockops")
int pair_sockets(struct bpf_sock_ops *ctx)
{
	struct bpf_sock *sk = ctx->sk;

	if (!sk)
		return 1;
	switch (ctx->op) {
	case BPF_SOCK_OPS_TCP_LISTEN_CB:
		on_listen(ctx);
		break;
	case BPF_SOCK_OPS_ACTIVE_ESTABLISHED_CB:
		on_connected(ctx, sk);
		break;
	case BPF_SOCK_OPS_PASSIVE_ESTABLISHED_CB:
		on_accepted(ctx, sk);
		break;
	}
	return 1; /* anything else would void the replies of the cgroup's other programs */
}

static __always_inline bool fits(struct sk_msg_md *msg, struct flow *flow)
{
	return READ_ONCE(flow->sent) - READ_ONCE(flow->consumed) + msg->size <= LIMIT_WINDOW;
}

/* Fails if the peer is not mapped. Otherwise SK_PASS now means a redirect. */
static __always_inline bool aim_at_peer(struct sk_msg_md *msg, struct member *member)
{
	return bpf_msg_redirect_hash(msg, &sockets, &member->peer, BPF_F_INGRESS) == SK_PASS;
}

/* The add is atomic because a backend may be preempted here while its slot
 * changes hands. Too high a count only makes the next owner more cautious. */
static __always_inline int redirect(struct sk_msg_md *msg, struct flow *flow)
{
	__sync_fetch_and_add(&flow->sent, msg->size);
	return SK_PASS;
}

static __always_inline int stop(struct slot *slot, int verdict)
{
	slot->stopped = true;
	return verdict;
}

static __always_inline int from_backend(struct sk_msg_md *msg, struct member *member, struct slot *slot)
{
	/* The engine has closed, and the slot may be another's by now. */
	if (READ_ONCE(slot->state) != STATE(member->cookie, PHASE_PAIRED))
		return SK_PASS;
	/* A reader takes redirected bytes first, so none may follow TCP. */
	if (READ_ONCE(slot->stopped) || !fits(msg, &slot->from_backend) || !aim_at_peer(msg, member))
		return stop(slot, SK_PASS);
	return redirect(msg, &slot->from_backend);
}

static __always_inline int from_engine(struct sk_msg_md *msg, struct member *member, struct slot *slot)
{
	/* A write settles the connection, should the engine not have done so. */
	if (READ_ONCE(slot->state) != STATE(member->cookie, PHASE_PAIRED)) {
		advance(slot, member->cookie, PHASE_CONNECTED, PHASE_PLAIN);
		if (READ_ONCE(slot->state) != STATE(member->cookie, PHASE_PAIRED))
			return SK_PASS;
	}
	if (READ_ONCE(slot->bypassed))
		return SK_PASS;
	/* The backend has closed, or the engine has unmapped it. */
	if (!aim_at_peer(msg, member))
		return stop(slot, SK_PASS);
	/* On some kernels FIONREAD misses TCP data on a mapped socket, and the
	 * backend would hang. The writer gets EACCES instead. */
	if (!fits(msg, &slot->to_backend))
		return stop(slot, SK_DROP);
	return redirect(msg, &slot->to_backend);
}

/* Map keys point into the member, not the stack: without CAP_PERFMON the
 * verifier puts a speculation barrier after stores to the stack. */
SEC("sk_msg")
int route_message(struct sk_msg_md *msg)
{
	struct member *member = bpf_sk_storage_get(&members, msg->sk, 0, 0);
	if (!member)
		return SK_PASS;
	struct slot *slot = bpf_map_lookup_elem(&slots, &member->slot);
	if (!slot)
		return SK_PASS;

	if (member->side == SIDE_ENGINE)
		return from_engine(msg, member, slot);
	return from_backend(msg, member, slot);
}
