package access

import (
	"math/rand/v2"
	"net/netip"
	"strconv"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"sluice.dev/sluice/dataplane/config"
)

func TestBucketsAgreeWithAReferenceLimiter(t *testing.T) {
	var buckets Buckets
	random := rand.New(rand.NewPCG(1, 2))
	for burst := 1; burst < 20; burst++ {
		bucket, reference := Bucket{Limit: config.RateLimit{Requests: 4, Per: time.Second, Burst: burst}}, rate.NewLimiter(4, burst)
		now := time.Duration(burst) * time.Hour
		for range 1000 {
			now += time.Duration(random.IntN(4)) * time.Second / 8
			if wait, want := buckets.Take(bucket, now), reference.AllowN(time.Unix(0, int64(now)), 1); (wait == 0) != want || wait > time.Second/4 {
				t.Fatalf("burst %d at %v: the wait is %v, and the reference says %v", burst, now, wait, want)
			}
		}
	}
}

func TestAFloodOfKeysFreesNoLimitedClient(t *testing.T) {
	var buckets Buckets
	limit := config.RateLimit{Requests: 1, Per: time.Hour, Burst: 1}
	limited := Bucket{Limit: limit, Value: "limited"}
	buckets.Take(limited, 0)
	buckets.Take(limited, 0)
	for i := range 5 * bucketSets * setSize {
		if buckets.Take(Bucket{Limit: limit, Value: strconv.Itoa(i)}, time.Duration(i)) > 0 {
			t.Fatalf("new key %d was refused", i)
		}
	}
	if buckets.Take(limited, time.Second) == 0 {
		t.Error("the limited client has a new bucket")
	}
}

func TestNetwork(t *testing.T) {
	for address, want := range map[string]string{"192.0.2.1": "192.0.2.1", "::ffff:192.0.2.1": "192.0.2.1", "2001:db8:0:1:2::3": "2001:db8:0:1::", "fe80::1%eth0": "fe80::"} {
		if got := Network(netip.MustParseAddr(address)).String(); got != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
}
