/* The state that the fast path's programs share with each other and with Go. */

#pragma once

#include "common.h"

enum limit {
	/* The most redirected bytes that may be unread in one direction. */
	LIMIT_WINDOW = 64 * 1024,
	LIMIT_SLOTS = 16384,
	LIMIT_BUCKETS = 4096,
};
SHARE_WITH_GO(limit);

enum side { SIDE_ENGINE, SIDE_BACKEND };
SHARE_WITH_GO(side);

/*
 *   REGISTERED ──> CONNECTED ──> PAIRED
 *        └─────────────┴───────> PLAIN
 *
 * Each step is a compare-and-swap, since the handshake races with the engine's
 * first write. PAIRED and PLAIN are final.
 */
enum phase {
	PHASE_REGISTERED, /* the engine is about to connect */
	PHASE_CONNECTED,  /* the engine's socket is mapped */
	PHASE_PAIRED,     /* so is the backend's */
	PHASE_PLAIN,      /* the connection is ordinary TCP */
};
SHARE_WITH_GO(phase);

/* A slot's state holds the cookie of the engine's socket beside the phase, so
 * that one comparison also shows that the slot has not changed hands. */
#define STATE(cookie, phase) ((cookie) << 2 | (phase))

/* Both sockets of a pair are mapped under the engine's cookie. */
#define SOCKET_KEY(cookie, side) ((cookie) << 1 | (side))

/* One direction. The counts run on from owner to owner, so that the sum of
 * `sent` over all slots is the total redirected. */
struct flow {
	__u64 sent;     /* written by the sk_msg program */
	__u64 consumed; /* written by the engine */
};

/* One life of a listening socket. No namespace has the cookie 0. */
struct server {
	__u64 netns;
	__u64 generation;
};

struct party {
	struct ip ip;
	__u64 port;
	__u64 sequence; /* the initial sequence number, plus one */
};

/* Addresses and ports alone are ambiguous: each namespace has a 127.0.0.1. */
struct handshake {
	struct party engine, backend;
};

/* One registered connection. A message touches only the first cache line. */
struct slot {
	__u64 state;
	struct flow to_backend, from_backend;
	__u32 stopped;  /* the backend's writes take TCP from now on */
	__u32 bypassed; /* so do the engine's, for a moment in a probe */
	struct server server;

	struct handshake handshake;
};
_Static_assert(sizeof(struct slot) == 128, "a slot is two whole cache lines");

/* What a socket knows of its pair. */
struct member {
	__u64 cookie; /* of the engine's socket */
	__u64 peer;   /* the other socket's key */
	__u64 slot;
	__u64 side;
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, LIMIT_SLOTS);
	__type(key, __u32);
	__type(value, struct slot);
} slots SEC(".maps");

/* An entry goes when its socket does. */
struct {
	__uint(type, BPF_MAP_TYPE_SK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct member);
} members SEC(".maps");

/* Two sockets a slot, and room for backends that are slow to close theirs. */
struct {
	__uint(type, BPF_MAP_TYPE_SOCKHASH);
	__uint(max_entries, 4 * LIMIT_SLOTS);
	__type(key, __u64);
	__type(value, __u64);
} sockets SEC(".maps");

/* The slot that last connected, by sequence number. It is only a hint, checked
 * against the slot's handshake, so nothing needs deleting when the peer turns
 * out to be remote. A collision leaves one connection on TCP. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, LIMIT_BUCKETS);
	__type(key, __u32);
	__type(value, __u32);
} pending SEC(".maps");

/* Calls of listen(2), by namespace and port. A collision costs a new probe. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, LIMIT_BUCKETS);
	__type(key, __u32);
	__type(value, __u64);
} generations SEC(".maps");

static __always_inline bool advance(struct slot *slot, __u64 cookie, enum phase from, enum phase to)
{
	__u64 expected = STATE(cookie, from);

	return __sync_val_compare_and_swap(&slot->state, expected, STATE(cookie, to)) == expected;
}
