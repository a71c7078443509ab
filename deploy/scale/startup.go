package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// startController waits for a status, as a controller is ready before it has read anything.
func (b *bench) startController(ctx context.Context) (err error) {
	if b.controller, err = b.start(ctx, "controller", "POD_NAME=controller"); err != nil {
		return err
	}
	err = b.awaitGateway(ctx, "edge", func(g *gatewayv1.Gateway) bool {
		accepted := meta.FindStatusCondition(g.Status.Conditions, "Accepted")
		return accepted != nil && accepted.ObservedGeneration == g.Generation
	})
	b.addStartUp("Controller's start to first status", b.controller)
	return err
}

func (b *bench) startNode(ctx context.Context) (err error) {
	if b.node, err = b.start(ctx, "node", "NODE_NAME="+nodeName, "POD_NAME="+b.pod.Name, "POD_UID="+string(b.pod.UID)); err != nil {
		return err
	}
	err = poll(ctx, 10*time.Millisecond, "the node to be ready", func() (bool, error) {
		status, _ := fetch(ctx, "http://127.0.0.1:9901/readyz", "") // refused at first
		return status == http.StatusOK, nil
	})
	b.addStartUp("Node's start to ready", b.node)
	used, usageErr := b.node.usage()
	b.table.add("Received by the node until then: MB", "", "%.1f", float64(used.received)/1e6)
	return errors.Join(err, usageErr, b.awaitGateway(ctx, "edge", isProgrammed))
}

func (b *bench) addStartUp(row string, p *process) {
	b.table.add(row+": s (CPU s)", "", "%.2f (%.2f)", time.Since(p.began).Seconds(), p.cpu().Seconds())
}

// settling is long enough for a node to hand back the garbage of its start.
const settling = 1500 * time.Millisecond

func (b *bench) measureRestingMemory(ctx context.Context) error {
	time.Sleep(settling)
	return b.measureMemory(ctx, "after its start")
}

func (b *bench) measureWorkingMemory(ctx context.Context) error {
	return b.measureMemory(ctx, "after the changes")
}

func (b *bench) measureMemory(ctx context.Context, when string) error {
	b.awaitRest(ctx, 200*time.Millisecond)
	return errors.Join(b.addMemory("Node "+when, "100 at 5,000", b.node), b.addMemory("Controller "+when, "150 at 5,000", b.controller))
}

func (b *bench) addMemory(name, target string, p *process) error {
	status, err := p.proc.NewStatus()
	b.table.add(name+": RSS (anonymous), peak MiB", target, "%d (%d), %d", status.VmRSS>>20, status.RssAnon>>20, status.VmHWM>>20)
	return err
}

// slowCommands is the size from which they would be most of the run. They then take only
// the layout with one host, where every route is a rival.
const slowCommands = 10_000

func (b *bench) measureCommands(ctx context.Context) error {
	if b.apps >= slowCommands && b.layout != oneHost {
		return nil
	}
	var text strings.Builder
	text.WriteString(gatewayManifest("edge", 80, b.layout))
	for app := range b.apps {
		text.WriteString(routeManifest(appName(app), app) + serviceManifest(app) + sliceManifest(app))
	}
	file := filepath.Join(b.dir, "site.yaml")
	if err := os.WriteFile(file, []byte(text.String()), 0o600); err != nil {
		return err
	}
	last := appName(b.apps - 1)
	url, backend := fmt.Sprintf("http://%s/%s", b.layout.host(last), last), "default/"+last+":80"
	return errors.Join(
		b.timeCommand(ctx, "`check -f`", last, "check", "-f", file),
		b.timeCommand(ctx, "`explain -f`", backend, "explain", "-f", file, url),
		b.timeCommand(ctx, "`explain` on the cluster", backend, "explain", url),
	)
}
