// Package cluster stresses Sluice, as the chart installs it, on the two-node test cluster:
// upgrades, a backend's rollout, and faults of the control plane. Its tests need the build tag e2e.
package cluster
