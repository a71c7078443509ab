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
	workloads, workloadErr := options.chooseWorkloads()
	gateways, gatewayErr := options.chooseGateways()
	certificate, certificateErr := server.NewCertificate()
	if err := errors.Join(options.validate(), workloadErr, gatewayErr, certificateErr); err != nil {
		return nil, err
	}
	p := &plan{Options: options, programs: map[string]program.Program{}, certificate: certificate}
	if p.Cores = max(1, p.Cores); p.Hold > 0 {
		if len(workloads) != 1 || len(gateways) != 1 {
			return nil, errors.New("--hold needs exactly one workload and one gateway, such as -w http1 -g sluice-local")
		}
		p.Rounds, p.Duration, p.CPUOnly = 1, p.Hold, true
	}
	if err := errors.Join(p.checkMachine(), p.findTools(workloads), p.addGroups(workloads, gateways)); err != nil {
		return nil, err
	}
	if p.Rounds < DefaultRounds {
		p.notef("with fewer than %d rounds, these figures are only a rough guide", DefaultRounds)
	}
	return p, nil
}

func (p *plan) checkMachine() (err error) {
	if p.cgroupRoot, err = bpf.CgroupRoot(); err != nil {
		return err
	}
	switch p.cpus, err = testbed.PickCPUs(p.Cores); {
	case p.cpus.Shared:
		p.notef("the gateway has every CPU, so load and backend share its cores: CPU per request holds, but capacity and latency are not the gateway's own")
	case p.cpus.SameCore:
		p.notef("gateway and load are on two threads of one core, and slow each other down")
	}
	return errors.Join(testbed.CheckPrivileges(p.cgroupRoot), err)
}

// findTools finds the backend and the load generators.
func (p *plan) findTools(workloads []workload.Workload) error {
	errs := []error{p.find(backendProgram, server.FindNginx), p.find(load.BuiltIn.Name, load.BuiltIn.Find)}
	sought := map[string]bool{load.BuiltIn.Name: true}
	for _, w := range workloads {
		if generator := p.saturator(w); !sought[generator.Name] {
			sought[generator.Name] = true
			errs = append(errs, p.find(generator.Name, generator.Find))
		}
	}
	return errors.Join(errs...)
}

func (p *plan) saturator(w workload.Workload) load.Generator {
	if p.External {
		return load.External(w)
	}
	return load.BuiltIn
}

// families puts each workload with the one that it is priced against, so that they take turns.
func (p *plan) families() (families [][]group) {
	for _, g := range p.groups {
		if i := slices.IndexFunc(families, func(f []group) bool { return f[0].workload.Name == g.workload.Over }); i >= 0 {
			families[i] = append(families[i], g)
		} else {
			families = append(families, []group{g})
		}
	}
	return families
}

func (p *plan) addGroups(workloads []workload.Workload, gateways []server.Gateway) error {
	installed, err := p.findGateways(workloads, gateways)
	if err != nil {
		return err
	}
	for _, w := range workloads {
		serving := only(installed, func(g server.Gateway) bool { return g.Serves(w) })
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
	if find == nil {
		return nil
	}
	found, err := find()
	if err == nil {
		p.programs[name] = found
	}
	return err
}

func (p *plan) notef(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}
