//go:build e2e

package host

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"sluice.dev/sluice/deploy/stress/rig"
)

// streamRounds gives streams of a second, which span a replacement and fit its drain.
const streamRounds = 20

func TestReplace(t *testing.T) {
	withAndWithoutBPF(t, func(t *testing.T, s scene) {
		target, current := s.oneBackend(), s.serve()
		run, count := s.start(target.Mix(streamRounds)...), rig.Scale(3, 40)
		var replaced []*rig.Sluice
		for i := range count {
			s.awaitTraffic(current)
			replaced = append(replaced, current)
			current = s.serve("--replace", fmt.Sprintf("--probation=%dms", i%3*200))
		}
		s.awaitTraffic(current)
		for _, old := range replaced {
			rig.Must(t, old.Wait())
		}
		s.awaitRequests(run, 200)
		rig.Report(t, "%v replacements=%d", s.finish(run), count)
	})
}

func TestReplaceAcrossPrivileges(t *testing.T) {
	t.Parallel()
	rig.Run(t, func(r *rig.Rig) {
		s := scene{r, t, true}
		target, current := s.oneBackend(), s.serve()
		run, count := s.start(target.Mix(streamRounds)...), rig.Scale(2, 10)
		for range count {
			s.bpf = !s.bpf
			next := s.serve("--replace", "--probation=100ms")
			rig.Must(t, current.Wait())
			s.awaitTraffic(next)
			current = next
		}
		rig.Report(t, "%v replacements=%d", s.finish(run), count)
	})
}

// folderWith makes manifests for a Gateway of its own, with HTTP listeners.
func folderWith(t *testing.T, ports ...int) string {
	text := "apiVersion: gateway.networking.k8s.io/v1\nkind: Gateway\nmetadata: {name: other}\nspec:\n  gatewayClassName: sluice\n  listeners:\n"
	for _, port := range ports {
		text += fmt.Sprintf("  - {name: p%d, protocol: HTTP, port: %[1]d}\n", port)
	}
	folder := t.TempDir()
	rig.Must(t, os.WriteFile(filepath.Join(folder, "other.yaml"), []byte(text), 0o600))
	return folder
}

func (s scene) expectFailure(options rig.Options, message string) {
	s.t.Helper()
	sluice := s.Start(options)
	if err := sluice.Wait(); err == nil || !strings.Contains(sluice.Log(), message) {
		s.t.Fatalf("with %+v, got %v, want a failure that says %q", options, err, message)
	}
}

func TestFailedStartsChangeNothing(t *testing.T) {
	withAndWithoutBPF(t, func(t *testing.T, s scene) {
		target, first := s.oneBackend(), s.serve()
		run := s.start(target.Mix(0)...)
		s.awaitTraffic(first)
		partly := s.options()
		partly.Folder = folderWith(t, 8080, 8081)
		s.expectFailure(s.options(), "use --replace")
		s.expectFailure(partly, "use --replace")
		s.expectFailure(s.options("--replace", "--no-such-flag"), "unknown flag")
		bad := s.options("--replace")
		bad.Folder = folderWith(t, 8080, 70000)
		s.expectFailure(bad, "other.yaml:1")
		s.awaitRequests(run, 200)
		rig.Report(t, "%v failed-starts=4", s.finish(run))
		first.Stop()
	})
}

func TestAPortThatIsOnlySteeredIsKept(t *testing.T) {
	t.Parallel()
	rig.Run(t, func(r *rig.Rig) {
		s := scene{r, t, true}
		target := s.oneBackend()
		r.Write("site.yaml", strings.Replace(rig.SiteManifests, "port: 8080", "port: 80", 1))
		target.HTTP = "127.0.0.1:80"
		only := func(capabilities string) []string {
			return []string{"setpriv", "--inh-caps=-all", "--bounding-set=-all," + capabilities}
		}
		first := r.Serve(rig.Options{Wrap: only("+bpf,+net_admin")})
		run := s.start(target.Mix(0)...)
		s.awaitTraffic(first)
		for _, wrap := range [][]string{nil, only("+bpf,+net_admin"), only("+net_bind_service")} {
			s.expectFailure(rig.Options{Folder: folderWith(t, 80, 8081), Wrap: wrap}, "use --replace")
		}
		s.expectFailure(rig.Options{NoBPF: true, Args: []string{"--replace", "--probation=0s"}}, "cannot take over")
		s.awaitRequests(run, 200)
		rig.Report(t, "%v failed-starts=4", s.finish(run))
		first.Stop()
	})
}

func TestDeregistrationDelay(t *testing.T) {
	withAndWithoutBPF(t, func(t *testing.T, s scene) {
		target, sluice := s.oneBackend(), s.serve("--deregistration-delay=1h")
		run := s.start(target.Mix(0)...)
		s.awaitTraffic(sluice)
		rig.Must(t, sluice.Signal(syscall.SIGTERM))
		rig.Eventually(t, func() error {
			if _, err := sluice.Ask("/readyz"); err == nil || !strings.Contains(err.Error(), "503") {
				return errors.Join(errors.New("/readyz has not answered 503"), err)
			}
			return nil
		})
		unready := rig.Scale(3500*time.Millisecond, 20*time.Second) // clients are moved off every 3 s
		time.Sleep(unready)
		s.awaitRequests(run, 100)
		rig.Report(t, "%v unready=%v", s.finish(run), unready)
	})
}
