package proxy

import (
	"iter"
	"net/http"
	"net/netip"
	"slices"
	"time"

	"sluice.dev/sluice/dataplane/access"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/message"
)

var rateExceeded = message.Failure{Status: http.StatusTooManyRequests, Reason: "rate limit exceeded"}

// throttle spends a token of every rate limit, or of none and returns how long to wait.
// A client that its own limit refuses thus cannot drain one that it shares.
func (p *Proxy) throttle(both policies, client netip.Addr, request *message.Head) (wait time.Duration) {
	if p.rehearsing {
		return 0
	}
	taken := 0
	for bucket := range both.buckets(client, request) {
		if wait = p.shared.buckets.Take(bucket, p.loop.Now()); wait > 0 {
			break
		}
		taken++
	}
	if wait == 0 {
		return 0
	}
	for bucket := range both.buckets(client, request) {
		if taken--; taken < 0 {
			break
		}
		p.shared.buckets.Refund(bucket)
	}
	return wait
}

func (both policies) buckets(client netip.Addr, request *message.Head) iter.Seq[access.Bucket] {
	return func(yield func(access.Bucket) bool) {
		for guard := range both.guards() {
			for i, limit := range guard.RateLimits {
				if !slices.Contains(guard.RateLimits[:i], limit) && !yield(bucketFor(guard, limit, client, request)) {
					return
				}
			}
		}
	}
}

// bucketFor counts a repeated header by client, as we cannot know which line a backend reads.
func bucketFor(guard *config.Guard, limit config.RateLimit, client netip.Addr, request *message.Head) access.Bucket {
	bucket := access.Bucket{Guard: guard.Name, Limit: limit}
	if limit.Key == config.ByHeader {
		bucket.Value = access.SoleValue(request, limit.Header)
	}
	if limit.Key != config.Together && bucket.Value == "" {
		bucket.Client = access.Network(client)
	}
	return bucket
}

func (x *exchange) answerThrottled(wait time.Duration) {
	h := x.proxy.answers.head(rateExceeded.Status)
	h.Add("Retry-After", h.Decimal(int((wait+time.Second-1)/time.Second)), message.EndToEnd)
	x.answer(h, rateExceeded.Reason)
}
