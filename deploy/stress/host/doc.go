// Package host stresses `sluice serve` on a plain host: replacement, changes of
// configuration, failing backends, and the soak. Its tests need the build tag e2e.
package host
