package perf

import (
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/perf/server"
	"sluice.dev/sluice/perf/workload"
)

// Choices returns every set that --workloads takes, those that overlap the others last.
func Choices() []workload.Set {
	sets := workload.Sets()
	quick := workload.Set{Name: "quick", Description: "a first look, with " + strings.Join(workload.Quick, ", ")}
	all := workload.Set{Name: "all", Description: "every workload"}
	for _, set := range sets {
		all.Workloads = append(all.Workloads, set.Workloads...)
	}
	quick.Workloads = only(all.Workloads, func(w workload.Workload) bool { return slices.Contains(workload.Quick, w.Name) })
	return append(sets, quick, all)
}

// chooseWorkloads adds those that the chosen ones are priced against.
func (o Options) chooseWorkloads() ([]workload.Workload, error) {
	if len(o.Own.Paths) > 0 {
		own, err := o.Own.Workload()
		return []workload.Workload{own}, err
	}
	wanted, sets, chosen := o.Workloads, Choices(), map[string]bool{}
	if len(wanted) == 0 {
		wanted = []string{workload.DefaultSet}
	}
	for _, name := range wanted {
		named := lookUp(sets, name)
		if len(named) == 0 {
			return nil, fmt.Errorf("unknown workload %q: choose from those that --list shows", name)
		}
		for _, w := range named {
			chosen[w.Name] = true
			chosen[w.Over] = chosen[w.Over] || o.Hold == 0
		}
	}
	return only(lookUp(sets, "all"), func(w workload.Workload) bool { return chosen[w.Name] }), nil
}

func lookUp(sets []workload.Set, name string) []workload.Workload {
	for _, set := range sets {
		if set.Name == name {
			return set.Workloads
		}
		if named := only(set.Workloads, func(w workload.Workload) bool { return w.Name == name }); len(named) > 0 {
			return named
		}
	}
	return nil
}

// chooseGateways puts the baseline after each of Sluice's rows.
func (o Options) chooseGateways() (chosen []server.Gateway, err error) {
	var known []string
	for _, gateway := range server.Gateways(o.Sluice) {
		if known = append(known, gateway.Name); len(o.Gateways) > 0 && !slices.Contains(o.Gateways, gateway.Name) {
			continue
		}
		if chosen = append(chosen, gateway); o.Baseline != "" && gateway.Role.Sluice() {
			chosen = append(chosen, gateway.Before(o.Baseline))
		}
	}
	for _, name := range o.Gateways {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("unknown gateway %q: choose from %s", name, strings.Join(known, ", "))
		}
	}
	return chosen, nil
}

func only[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}
