package proxy

import "sluice.dev/sluice/dataplane/config"

const (
	// bulkyBody is a response size that is likely to overrun the fast path's
	// window, which costs the connection.
	bulkyBody = 48 << 10
	// smallToForget is how many small responses in a row end a rule's bulkiness.
	smallToForget = 256
)

// bulkyRules holds the rules that have had large responses lately, and so do
// better on plain connections, each with the small responses still to come.
type bulkyRules map[*config.Rule]int

func (b bulkyRules) has(rule *config.Rule) bool { return len(b) > 0 && b[rule] > 0 }

func (b bulkyRules) observe(rule *config.Rule, size int64) {
	if size >= bulkyBody {
		b[rule] = smallToForget
	} else if b.has(rule) {
		if b[rule]--; b[rule] == 0 {
			delete(b, rule)
		}
	}
}

// Reconfigured lets go of the previous snapshot's rules.
func (p *Proxy) Reconfigured() { clear(p.bulky) }
