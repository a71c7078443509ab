package provision

import (
	"encoding/binary"
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"

	"sluice.dev/sluice/controller/api"
)

// Target ports lie above the admin port, and below NodePorts and ephemeral ports.
const (
	firstTargetPort = 10000
	targetPorts     = 20000
)

// grantTargetPorts leaves a Gateway that cannot be served the ports that it had, as its
// Service cannot exist without any.
func (p *placer) grantTargetPorts(g *gateway, had []api.PlacedPort) *grant {
	ports, used, kept := g.Ports, sets.New[int32](), map[api.Port]int32{}
	for _, old := range had {
		target := old.TargetPort
		if target < firstTargetPort || target >= firstTargetPort+targetPorts || used.Has(target) || !p.ledger.mayKeep(g.name, lot{port: target}) {
			continue
		}
		if kept[old.Port] = target; !g.servable() {
			ports = append(ports, old.Port)
		}
		used.Insert(target)
	}
	granted := &grant{}
	for _, port := range ports {
		target := kept[port]
		if target == 0 {
			target = p.freeTargetPort(g, port, used)
		}
		if target == 0 {
			granted.unassigned = fmt.Sprintf("the node pods have no port left for %s", port)
			continue
		}
		used.Insert(target)
		granted.ports = append(granted.ports, api.PlacedPort{Port: port, TargetPort: target})
	}
	return granted
}

// freeTargetPort gives 0 if there is none.
func (p *placer) freeTargetPort(g *gateway, port api.Port, used sets.Set[int32]) int32 {
	const what = "target ports"
	seed := digest(g.name.String() + ":" + port.String())
	start := int32(binary.BigEndian.Uint32(seed[:]) % targetPorts)
	for i := int32(0); i < targetPorts && !p.exhausted.Has(what); i++ {
		if target := firstTargetPort + (start+i)%targetPorts; !used.Has(target) && p.ledger.mayTake(g.name, lot{port: target}) {
			return target
		}
	}
	p.exhausted.Insert(what)
	return 0
}
