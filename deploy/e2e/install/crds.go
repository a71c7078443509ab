package install

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"sluice.dev/sluice/deploy/e2e/cluster"
)

// The release channels of the Gateway API.
const (
	Standard     = "standard"
	Experimental = "experimental"
)

// CRDs installs a channel, at the version that Sluice is built with. If any
// resources are named, such as "tcproutes", it installs only those.
func CRDs(ctx context.Context, c *cluster.Cluster, channel string, only ...string) error {
	module, err := cluster.ModuleDir(ctx, "sigs.k8s.io/gateway-api")
	if err != nil {
		return err
	}
	files, _ := filepath.Glob(filepath.Join(module, "config/crd", channel, "gateway.networking.k8s.io_*.yaml"))
	arguments := []string{"apply", "--server-side"}
	for _, file := range files {
		_, resource, _ := strings.Cut(strings.TrimSuffix(filepath.Base(file), ".yaml"), "_")
		if len(only) == 0 || slices.Contains(only, resource) {
			arguments = append(arguments, "--filename", file)
		}
	}
	if _, err := c.Kubectl(ctx, arguments...); err != nil {
		return err
	}
	// kubectl wait fails at once on a CRD that has no conditions yet.
	return cluster.Await(ctx, func() error {
		_, err := c.Kubectl(ctx, "wait", "--for=condition=Established", "crd", "--all")
		return err
	})
}
