package cluster

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"testing/fstest"

	"golang.org/x/sync/errgroup"
)

// EchoImage is the conformance suite's backend, which describes each request in JSON.
const EchoImage = "registry.k8s.io/gateway-api/echo-basic:v1.5.1"

// A testImage is one tool of the module deploy/e2e/images, under the names that
// Kubernetes and the conformance suite would pull.
type testImage struct {
	tool, user string
	names      []string
}

var (
	pauseImage = testImage{"pause", "65535", []string{"registry.k8s.io/pause:3.10"}}
	testImages = []testImage{
		pauseImage,
		{"coredns", "0", []string{"registry.k8s.io/coredns/coredns:v1.12.2"}},
		{"echo-basic", "65532", []string{
			EchoImage,
			"registry.k8s.io/gateway-api/echo-basic:v1.6.0-dev.2",
			"registry.k8s.io/gateway-api/echo-basic:v1.6.0-dev.3",
		}},
	}
)

// LoadImage imports an image archive on every node.
func (c *Cluster) LoadImage(ctx context.Context, archive string) error {
	var group errgroup.Group
	for _, node := range c.Nodes {
		group.Go(func() error {
			_, err := node.Run(ctx, "ctr", "--namespace=k8s.io", "images", "import", archive)
			return err
		})
	}
	return group.Wait()
}

func (c *Cluster) loadTestImages(ctx context.Context) error {
	for _, image := range testImages {
		path := c.path(image.tool + ".tar")
		archive, err := image.build(ctx)
		if err == nil {
			err = errors.Join(os.WriteFile(path, archive, 0o600), c.LoadImage(ctx, path), os.Remove(path))
		}
		if err != nil {
			return fmt.Errorf("the image %s: %w", image.tool, err)
		}
	}
	return nil
}

const imageConfigFormat = `{"os": "linux", "architecture": %q, "config": {"Entrypoint": [%q], "User": %q},
	"rootfs": {"type": "layers", "diff_ids": ["sha256:%x"]}}`

// build gives an archive like docker save's, of an image that holds one program.
func (i testImage) build(ctx context.Context) ([]byte, error) {
	path, err := buildTool(ctx, "images", i.tool)
	if err != nil {
		return nil, err
	}
	program, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	layer, err := pack(fstest.MapFS{i.tool: {Data: program, Mode: 0o755}})
	if err != nil {
		return nil, err
	}
	names, _ := json.Marshal(i.names) // only strings
	return pack(fstest.MapFS{
		"layer.tar":     {Data: layer},
		"config.json":   {Data: fmt.Appendf(nil, imageConfigFormat, runtime.GOARCH, "/"+i.tool, i.user, sha256.Sum256(layer))},
		"manifest.json": {Data: fmt.Appendf(nil, `[{"RepoTags": %s, "Config": "config.json", "Layers": ["layer.tar"]}]`, names)},
	})
}

func pack(files fstest.MapFS) ([]byte, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	err := errors.Join(writer.AddFS(files), writer.Close())
	return archive.Bytes(), err
}
