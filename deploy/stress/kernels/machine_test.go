//go:build e2e

package kernels

import (
	"bytes"
	"context"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

var longestRun = flag.Duration("longest-run", 12*time.Minute, "stop a machine after this long, and show its console")

// newRoot makes the files that every machine has: busybox, init and the test programs.
func newRoot(t *testing.T) string {
	root := t.TempDir()
	output(t, exec.Command("cp", only(t, unpack(t, "busybox", "busybox-static"), "bin/busybox"), "testdata/init", root))
	build := commandIn("../../..", "go", "test", "-c", "-ldflags=-s -w", "-o", root, "./bpf", "./dataplane")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOARCH=amd64")
	output(t, build)
	return root
}

// archive packs the files of a folder as an initramfs.
func archive(t *testing.T, directory string) []byte {
	entries, err := os.ReadDir(directory)
	must(t, err)
	var names bytes.Buffer
	for _, entry := range entries {
		names.WriteString(entry.Name() + "\n")
	}
	cpio := commandIn(directory, "cpio", "--create", "--format=newc", "--owner=0:0")
	cpio.Stdin = &names
	return output(t, cpio)
}

// boot runs testdata/init on an unpacked kernel, and returns what the console showed.
func boot(t *testing.T, kernel, root string, arguments ...string) string {
	modules, initramfs := t.TempDir(), filepath.Join(t.TempDir(), "initramfs")
	for _, module := range []string{"drivers/net/veth", "net/ipv4/inet_diag", "net/ipv4/tcp_diag", "net/ipv4/udp_diag"} {
		output(t, exec.Command("cp", only(t, kernel, "lib/modules/*/kernel/"+module+".ko*"), modules))
	}
	must(t, os.WriteFile(initramfs, append(archive(t, root), archive(t, modules)...), 0o600))

	ctx, cancel := context.WithTimeout(t.Context(), *longestRun)
	defer cancel()
	qemu := exec.CommandContext(ctx, "qemu-system-x86_64",
		"-accel", "tcg", "-nic", "none", "-m", "1024", "-smp", "2", "-nodefaults", "-display", "none", "-serial", "stdio", "-no-reboot",
		"-kernel", only(t, kernel, "boot/vmlinuz-*"), "-initrd", initramfs,
		"-append", "console=ttyS0 quiet panic=-1 cryptomgr.notests no_timer_check -- "+strings.Join(arguments, " "))
	qemu.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	console, err := qemu.CombinedOutput()
	if err != nil {
		t.Fatalf("qemu: %v\n%s", err, console)
	}
	t.Logf("emulation took %v of processor time", qemu.ProcessState.UserTime()+qemu.ProcessState.SystemTime())
	return strings.ReplaceAll(string(console), "\r", "")
}
