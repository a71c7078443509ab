package main

import (
	"bytes"
	"encoding/pem"
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

const (
	programPath = "sluice"
	rootsPath   = "etc/ssl/certs/ca-certificates.crt" // where crypto/x509 looks first
	defaultUser = "65532:65532"                       // numeric, so that the kubelet can check runAsNonRoot
)

func buildIndex(paths []string) (v1.ImageIndex, error) {
	var index v1.ImageIndex = empty.Index
	for _, path := range paths {
		p, err := readProgram(path)
		if err != nil {
			return nil, err
		}
		image, err := buildImage(p)
		if err != nil {
			return nil, err
		}
		platform := &v1.Platform{OS: "linux", Architecture: p.arch}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: platform}})
	}
	return index, nil
}

func buildImage(p program) (v1.Image, error) {
	layer, err := buildLayer(file{rootsPath, 0o644, systemRoots()}, file{programPath, 0o755, p.content})
	if err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err := mutate.ConfigFile(base, &v1.ConfigFile{
		OS: "linux", Architecture: p.arch, Created: v1.Time{Time: p.committed},
		RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Entrypoint: []string{"/" + programPath}, User: defaultUser, Labels: p.labels()},
	})
	if err != nil {
		return nil, err
	}
	return mutate.Append(image, mutate.Addendum{Layer: layer, History: v1.History{Created: v1.Time{Time: p.committed}}})
}

func buildLayer(files ...file) (v1.Layer, error) {
	content, err := pack(files)
	if err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
}

// systemRoots gives Mozilla's roots, less those that it trusts only on a
// condition, which a PEM file cannot state.
func systemRoots() []byte {
	var text []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return text
}
