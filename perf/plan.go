package perf

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/bpf"
	"sluice.dev/sluice/perf/load"
	"sluice.dev/sluice/perf/program"
	"sluice.dev/sluice/perf/server"
	"sluice.dev/sluice/perf/testbed"
	"sluice.dev/sluice/perf/workload"
)

const backendProgram = "backend nginx"

// plan is a run that this machine is able to make.
type plan struct {
	Options
	groups      []group
	programs    map[string]program.Program
	notes       []string
	cgroupRoot  string
	cpus        testbed.CPUs
	certificate server.Certificate
}

// group is a workload with the gateways to compare on it.
type group struct {
	workload workload.Workload
	gateways []server.Gateway
}

// newPlan reports everything that is missing at once.
func newPlan(options Options) (*plan, error) {
	workloads, workloadErr := choose("workload", workload.All(), options.Workloads, func(w workload.Workload) string { return w.Name })
	gateways, gatewayErr := choose("gateway", server.Gateways(options.Sluice), options.Gateways, func(g server.Gateway) string { return g.Name })
	if err := errors.Join(options.validate(), workloadErr, gatewayErr); err != nil {
		return nil, err
	}
	certificate, err := server.NewCertificate()
	if err != nil {
		return nil, err
	}
	p := &plan{Options: options, programs: map[string]program.Program{}, certificate: certificate}
	if p.Hold > 0 {
		p.Rounds, p.Duration = 1, p.Hold
	}
	if err := errors.Join(p.checkMachine(), p.findTools(workloads), p.addGroups(workloads, gateways)); err != nil {
		return nil, err
	}
	if p.Rounds < DefaultRounds {
		p.notef("with fewer than %d rounds, these figures are only a rough guide", DefaultRounds)
	}
	return p, nil
}

// choose returns the named entries of a table, or all of it if none is named.
func choose[T any](kind string, table []T, wanted []string, name func(T) string) ([]T, error) {
	var chosen []T
	var known []string
	for _, entry := range table {
		known = append(known, name(entry))
		if len(wanted) == 0 || slices.Contains(wanted, name(entry)) {
			chosen = append(chosen, entry)
		}
	}
	for _, want := range wanted {
		if !slices.Contains(known, want) {
			return nil, fmt.Errorf("unknown %s %q: choose from %s", kind, want, strings.Join(known, ", "))
		}
	}
	return chosen, nil
}

func (p *plan) checkMachine() (err error) {
	if p.cgroupRoot, err = bpf.CgroupRoot(); err != nil {
		return err
	}
	if p.cpus, err = testbed.PickCPUs(); p.cpus.SameCore {
		p.notef("gateway and load are on two threads of one core, and slow each other down")
	}
	return errors.Join(testbed.CheckPrivileges(p.cgroupRoot), err)
}

// findTools finds the backend and the load generators.
func (p *plan) findTools(workloads []workload.Workload) error {
	errs, sought := []error{p.find(backendProgram, server.FindNginx)}, map[string]bool{}
	for _, w := range workloads {
		if generator := load.For(w); !sought[generator.Name] {
			sought[generator.Name] = true
			errs = append(errs, p.find(generator.Name, generator.Find))
		}
	}
	return errors.Join(errs...)
}

func (p *plan) addGroups(workloads []workload.Workload, gateways []server.Gateway) error {
	installed, err := p.findGateways(workloads, gateways)
	if err != nil {
		return err
	}
	for _, w := range workloads {
		serving := slices.DeleteFunc(slices.Clone(installed), func(g server.Gateway) bool { return !g.Serves(w) })
		if len(serving) > 0 {
			p.groups = append(p.groups, group{w, serving})
		}
	}
	if len(p.groups) == 0 {
		const problem = "nothing to measure: no chosen gateway is installed and takes part in a chosen workload"
		return errors.New(strings.Join(append([]string{problem}, p.notes...), "\n"))
	}
	return nil
}

// findGateways leaves out a peer that is missing, but never Sluice.
func (p *plan) findGateways(workloads []workload.Workload, gateways []server.Gateway) (installed []server.Gateway, err error) {
	for _, gateway := range gateways {
		if !slices.ContainsFunc(workloads, gateway.Serves) {
			continue
		}
		switch err := p.find(gateway.Name, gateway.Find); {
		case err == nil:
			installed = append(installed, gateway)
		case gateway.Role == server.Peer:
			p.notef("%s is left out: %v", gateway.Name, err)
		default:
			return nil, err
		}
	}
	return installed, nil
}

func (p *plan) find(name string, find func() (program.Program, error)) error {
	found, err := find()
	if err == nil {
		p.programs[name] = found
	}
	return err
}

func (p *plan) notef(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}
