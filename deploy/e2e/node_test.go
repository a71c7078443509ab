//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"net/netip"
	"testing"

	"sluice.dev/sluice/deploy/e2e/cluster"
	"sluice.dev/sluice/deploy/e2e/traffic"
)

// The kubelet's port, and those of testdata/daemons.yaml.
const (
	kubeletPort   = 10250
	udpDaemonPort = 7000
	hostPort      = 8080
)

func (s *site) nodeMode(t *testing.T) {
	s.describeOnFailure(t)
	s.addOperatorKinds(t)
	s.helmInstall(t, append(monitoringValues, "addresses.mode=Node", fmt.Sprintf("addresses.nodePorts={80,%d,%d}", kubeletPort, hostPort))...)
	s.applyGateway(t, "web", onPort80)
	s.awaitProgrammed(t, "web")
	s.awaitField(t, "gateway/web", "{.status.addresses[*].value}", fmt.Sprint(s.Nodes[0].IPv4, " ", s.Nodes[1].IPv4))

	s.checkEachNode(t, func(_ *testing.T, node *cluster.Host) netip.Addr { return node.IPv4 })
	s.run(t, "explains and diagnoses", s.diagnoses)
	s.run(t, "is scraped, logs and shows its configuration", s.isObserved)
	s.run(t, "refuses the kubelet's port", s.refusesKubeletPort)
	s.run(t, "refuses a hostPort", s.refusesHostPort)
	s.run(t, "refuses a port that is not allowed", s.refusesOtherPort)
	s.run(t, "leaves nothing behind", s.helmUninstall)
}

// askForPort makes a Gateway, and waits for its status to refuse the port.
func (s *site) askForPort(t *testing.T, port int) {
	t.Helper()
	name := fmt.Sprint("port-", port)
	s.applyGateway(t, name, fmt.Sprintf("listeners: [{name: http, protocol: HTTP, port: %d}]", port))
	s.awaitField(t, "gateway/"+name, `{.status.listeners[*].conditions[?(@.type=="Accepted")].reason}`, "PortUnavailable")
	s.awaitField(t, "gateway/"+name, `{.status.conditions[?(@.type=="Programmed")].status}`, "False")
}

// refusesKubeletPort asks the kubelets throughout, so that not even a moment's theft passes.
func (s *site) refusesKubeletPort(t *testing.T) {
	kubeletsAnswer := func() error {
		for _, node := range s.Nodes {
			answer, err := s.outside.Get(fmt.Sprintf("https://%s:%d/healthz", node.IPv4, kubeletPort))
			if err != nil || answer.Body != "ok" {
				return errors.Join(fmt.Errorf("the kubelet of %s answered %q", node, answer.Body), err)
			}
		}
		return nil
	}
	stop := traffic.Steady(t.Context(), kubeletsAnswer)
	s.askForPort(t, kubeletPort)
	must(t, errors.Join(stop(), kubeletsAnswer()))
}

func (s *site) refusesHostPort(t *testing.T) {
	s.askForPort(t, hostPort)
	for _, node := range s.Nodes {
		must(t, s.outside.Expect(urlOf(node.IPv4, hostPort, "/blue"), "200 host-port"))
	}
}

func (s *site) refusesOtherPort(t *testing.T) {
	s.askForPort(t, 81)
	for _, node := range s.Nodes {
		must(t, s.outside.Refused("tcp", netip.AddrPortFrom(node.IPv4, 81)))
	}
}
