package memory

import (
	"time"

	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
)

// Spare is what a loop holds that no client needs.
type Spare interface {
	loop.Holder
	DropMirrors()
}

// Share is one loop's part of a Budget.
type Share struct {
	// Flows is how many more UDP flows there is room for.
	Flows int

	budget     *Budget
	loop       *loop.Loop
	spare      Spare
	inKernel   int
	candidates []candidate
	madeRoomAt time.Duration
}

// census sheds what is over the share, and an eighth more so that the next is not due at once.
func (s *Share) census() (allowance int) {
	share := s.budget.perLoop
	flows := (s.budget.maxFlows() - s.Flows) * loop.SocketWeight
	held := flows + s.weighClients()
	spare := s.spare.Held() + s.loop.Buffers.Held()
	held += s.weighBackends()
	s.loop.AskKernel = held > share/4
	if held+spare > share {
		s.spare.DropMirrors()
		held -= s.shed(held - share/8*7)
		s.loop.ForgetRecycled()
		spare = 0
	}
	clear(s.candidates)
	s.candidates = s.candidates[:0]
	s.budget.kernelChanged(flows + s.loop.InKernel() - s.inKernel)
	s.inKernel = flows + s.loop.InKernel()
	return max(share-held-spare, share/16)
}

// weighClients charges each with its requests and the backend connections that they occupy.
func (s *Share) weighClients() (total int) {
	s.loop.EachConn(func(c *loop.Conn) {
		if c.FromClient {
			weight := c.Weigh() + loop.HeldBy(c.Owner())
			total += weight
			s.candidates = append(s.candidates, newCandidate(c, weight))
		}
	})
	return total
}

// weighBackends takes the connections that are shared, idle or still being made.
func (s *Share) weighBackends() (total int) {
	s.loop.EachConn(func(c *loop.Conn) {
		if c.FromClient {
			return
		}
		weight := c.Weigh() + loop.HeldBy(c.Owner())
		total += weight
		if c.Finishing() || unused(c) {
			s.candidates = append(s.candidates, newCandidate(c, weight))
		}
	})
	return total
}

func (s *Share) shed(excess int) (freed int) {
	for _, c := range worstFirst(s.candidates) {
		if freed >= excess {
			break
		}
		freed += c.weight
		s.evict(c.conn, message.OutOfMemory)
	}
	return freed
}

// MakeRoom closes up to n clients' connections that have gone a while without a whole
// request. It walks every connection, so it does nothing if it has just run.
func (s *Share) MakeRoom(n int, why message.Failure) {
	const every, patience = 50 * time.Millisecond, 2 * time.Second
	if s.loop.Now()-s.madeRoomAt < every {
		return
	}
	s.madeRoomAt = s.loop.Now()
	var idle []candidate
	s.loop.EachConn(func(c *loop.Conn) {
		if waited, _ := c.Waited(); c.FromClient && waited >= patience && unused(c) && c.Unsent() == 0 && !c.Undelivered() {
			idle = append(idle, newCandidate(c, lightWeight))
		}
	})
	for _, c := range worstFirst(idle)[:min(n, len(idle))] {
		s.evict(c.conn, why)
	}
}
