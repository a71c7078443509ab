package admin

import (
	"crypto/tls"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/metrics"
	"sluice.dev/sluice/dataplane/upstream"
)

// exposeEndpoints leaves out the backends that are unused and well, as most are on most nodes.
func exposeEndpoints(p *metrics.Page, services upstream.Services, used map[string]bool) {
	p.Family("sluice_backend_endpoints", "gauge", "Ready endpoints of a backend, by what this node's requests have shown of them.")
	for key, service := range services.All() {
		failing := 0
		for _, endpoint := range service.Endpoints() {
			if endpoint.Failing() {
				failing++
			}
		}
		if backend, port := metrics.SplitBackend(key); used[backend] || failing > 0 {
			p.Labels("backend", backend, "port", port)
			p.Sample(uint64(service.Size()-failing), "state", "healthy")
			p.Sample(uint64(failing), "state", "failing")
		}
	}
}

func exposeCertificates(p *metrics.Page, snapshot *config.Snapshot) {
	p.Family("sluice_certificate_expiry_timestamp_seconds", "gauge", "When the first of a listener's certificates expires or, with no listener, the one for backends.")
	for owner, expiry := range expiriesOf(snapshot) {
		p.Labels("gateway", owner.gateway, "listener", owner.listener)
		p.Sample(uint64(max(expiry, 0)))
	}
}

type certificateOwner struct{ gateway, listener string }

type expiries map[certificateOwner]int64

func expiriesOf(snapshot *config.Snapshot) expiries {
	all := expiries{}
	for gateway, listener := range metrics.Listeners(snapshot) {
		for i := 0; listener.TLS != nil && i < len(listener.TLS.Certificates); i++ {
			all.add(certificateOwner{gateway, listener.Name}, &listener.TLS.Certificates[i])
		}
	}
	for _, port := range snapshot.Ports {
		all.add(certificateOwner{gateway: port.Gateway}, port.BackendCertificate)
	}
	return all
}

func (e expiries) add(owner certificateOwner, certificate *tls.Certificate) {
	if certificate == nil || certificate.Leaf == nil {
		return
	}
	if first, ok := e[owner]; !ok || certificate.Leaf.NotAfter.Unix() < first {
		e[owner] = certificate.Leaf.NotAfter.Unix()
	}
}
