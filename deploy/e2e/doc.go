// Package e2e tests Sluice from outside: installed on a real cluster, and as
// make demo. The tests need root and the build tag e2e: run make e2e.
package e2e
