package metrics

import (
	"iter"
	"strconv"
)

// Expose writes every series, and returns the backends that have any.
func (r *Registry) Expose(p *Page) (backends map[string]bool) {
	r.sweep()
	gateways, all := r.lists()
	exposeOutcomes(p, all)
	exposeLatencies(p, all)
	exposeSums(p, all)
	exposeGateways(p, gateways)
	backends = map[string]bool{}
	for _, s := range all {
		backends[s.backend] = true
	}
	return backends
}

func (s *series) label(p *Page) {
	p.Labels("gateway", s.gateway, "route_kind", s.kind, "route", s.route, "rule", s.rule, "backend", s.backend)
}

// outcomesOf yields those of streams or of requests, having set their series' labels.
func outcomesOf(p *Page, all []*series, streams bool) iter.Seq2[Outcome, uint64] {
	return func(yield func(Outcome, uint64) bool) {
		var tallies []tally[Outcome]
		for _, s := range all {
			tallies = s.outcomes(tallies[:0])
			if len(tallies) == 0 || streams != (tallies[0].key.Stream != 0) {
				continue
			}
			s.label(p)
			for _, t := range tallies {
				if !yield(t.key, t.n) {
					return
				}
			}
		}
	}
}

func exposeOutcomes(p *Page, all []*series) {
	p.Family("sluice_requests_total", "counter", "Finished requests by status code; 499 means that the client left first.")
	for outcome, n := range outcomesOf(p, all, false) {
		code, grpc := strconv.Itoa(int(outcome.Status)), ""
		if len(code) == 1 {
			code += "xx"
		}
		if outcome.GRPC != 0 {
			grpc = strconv.Itoa(outcome.GRPC.Code())
		}
		p.Sample(n, "code", code, "grpc_status", grpc)
	}
	p.Family("sluice_streams_total", "counter", "Finished connections of TCP and TLS routes.")
	for outcome, n := range outcomesOf(p, all, true) {
		p.Sample(n, "result", streamResults[outcome.Stream])
	}
}

var boundLabels = func() (texts []string) {
	for _, bound := range bounds {
		texts = append(texts, strconv.FormatFloat(bound.Seconds(), 'f', -1, 64))
	}
	return append(texts, "+Inf")
}()

func exposeLatencies(p *Page, all []*series) {
	p.Family("sluice_request_duration_seconds", "histogram", "Time from a request's head to the end of its response, or to its upgrade.")
	for _, s := range all {
		buckets, microseconds := s.histogram()
		if count := buckets[len(bounds)]; count > 0 {
			s.label(p)
			for i, n := range buckets {
				p.end(strconv.AppendUint(p.begin("_bucket", "le", boundLabels[i]), n, 10))
			}
			p.end(strconv.AppendFloat(p.begin("_sum"), float64(microseconds)/1e6, 'f', -1, 64))
			p.end(strconv.AppendUint(p.begin("_count"), count, 10))
		}
	}
}

func (s *series) histogram() (cumulative [len(bounds) + 1]uint64, microseconds uint64) {
	for _, c := range s.loops.all() {
		var below uint64
		for i := range cumulative {
			below += c.buckets[i].load()
			cumulative[i] += below
		}
		microseconds += c.microseconds.load()
	}
	return cumulative, microseconds
}

func exposeSums(p *Page, all []*series) {
	family := func(name, help string, field func(*counters) *counter) {
		p.Family(name, "counter", help)
		for _, s := range all {
			if n := sum(&s.loops, field); n > 0 {
				s.label(p)
				p.Sample(n)
			}
		}
	}
	family("sluice_request_bytes_total", "Body bytes from clients, in finished requests and streams.", func(c *counters) *counter { return &c.requestBytes })
	family("sluice_response_bytes_total", "Body bytes from backends, in finished requests and streams.", func(c *counters) *counter { return &c.responseBytes })
	family("sluice_retries_total", "Attempts to reach a backend after the first.", func(c *counters) *counter { return &c.retries })
}

func exposeGateways(p *Page, gateways []*gateway) {
	family := func(name, kind, help string, write func(g *gateway, opened, open uint64)) {
		p.Family(name, kind, help)
		for _, g := range gateways {
			p.Labels("gateway", g.name)
			opened, open := g.connections()
			write(g, opened, open)
		}
	}
	family("sluice_gateway_connections_total", "counter", "Connections accepted from clients.", func(_ *gateway, opened, _ uint64) { p.Sample(opened) })
	family("sluice_gateway_connections_open", "gauge", "Connections from clients that are open.", func(_ *gateway, _, open uint64) { p.Sample(open) })
	family("sluice_rejections_total", "counter", "Connections and UDP flows that were turned away before any request.", func(g *gateway, _, _ uint64) {
		for _, t := range g.rejections() {
			p.Sample(t.n, "reason", t.key)
		}
	})
}

func (g *gateway) rejections() (tallies []tally[string]) {
	for _, c := range g.loops.all() {
		for reason, n := range c.rejections.all() {
			tallies = addTally(tallies, reason, n.load())
		}
	}
	return tallies
}
