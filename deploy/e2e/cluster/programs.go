package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const (
	cniPlugins = "/usr/lib/cni"
	runTools   = "run .ci/tools"
)

// requirements gives the way to get each program. etcd and the images are built from source.
var requirements = []struct {
	remedy   string
	programs []string
}{
	{runTools, []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kube-proxy", "kubectl", "helm"}},
	{"apt-get install containerd", []string{"containerd", "ctr"}},
	{"apt-get install runc", []string{"runc"}},
	{"apt-get install containernetworking-plugins", []string{cniPlugins + "/bridge"}},
	{"apt-get install iptables", []string{"iptables"}},
	{"apt-get install iproute2", []string{"ip"}},
	{"apt-get install procps", []string{"sysctl"}},
	{"apt-get install util-linux", []string{"nsenter", "setsid"}},
}

// checkMachine names all that is missing at once.
func checkMachine() (err error) {
	if os.Geteuid() != 0 {
		return errors.New("the test cluster needs root")
	}
	for _, requirement := range requirements {
		for _, program := range requirement.programs {
			if !installed(program) {
				err = errors.Join(err, fmt.Errorf("%s is missing: %s", program, requirement.remedy))
			}
		}
	}
	if _, missing := os.Stat("/proc/sys/net/bridge"); missing != nil {
		err = errors.Join(err, errors.New("the kernel does not filter bridged packets: modprobe br_netfilter"))
	}
	return err
}

func installed(program string) bool {
	return slices.ContainsFunc(append(filepath.SplitList(searchPath()), "/"), func(dir string) bool {
		_, err := exec.LookPath(filepath.Join(dir, program))
		return err == nil
	})
}

// searchPath begins where .ci/tools installs.
func searchPath() string {
	path := os.Getenv("PATH") + ":/usr/sbin:/sbin"
	if cache, err := os.UserCacheDir(); err == nil {
		path = filepath.Join(cache, "sluice/kubernetes/bin") + ":" + path
	}
	return path
}

// ModuleDir finds the source of a Go module that the working directory's module uses.
func ModuleDir(ctx context.Context, module string) (string, error) {
	dir, err := Output(exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", module))
	if err != nil {
		return "", fmt.Errorf("run this inside Sluice's checkout: %w", err)
	}
	return dir, nil
}

// Checkout finds the root of Sluice's repository.
func Checkout(ctx context.Context) (string, error) { return ModuleDir(ctx, "sluice.dev/sluice") }

// buildTool gives the path, in Go's build cache, of a tool that a module below deploy/e2e pins.
func buildTool(ctx context.Context, module, tool string) (string, error) {
	checkout, err := Checkout(ctx)
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, "go", "-C", filepath.Join(checkout, "deploy/e2e", module), "tool", "-n", tool)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	return Output(cmd)
}

// Output runs cmd and gives what it printed. An error carries its complaints.
func Output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", describe(cmd), err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout)), err
}

// describe leaves out how a command gets onto its host.
func describe(cmd *exec.Cmd) string {
	if len(cmd.Args) > 6 && cmd.Args[1] == helperFlag {
		return strings.Join(cmd.Args[6:], " ") + " on " + cmd.Args[4]
	}
	return cmd.String()
}
