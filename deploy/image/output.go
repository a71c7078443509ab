package main

import (
	"fmt"
	"os"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// push uses the credentials of docker login, credential helpers included.
func push(index v1.ImageIndex, imageName string) error {
	tag, err := parseDestination(imageName)
	if err != nil {
		return err
	}
	return remote.WriteIndex(tag, index, remote.WithAuthFromKeychain(authn.DefaultKeychain))
}

// parseDestination never guesses a registry or a tag.
func parseDestination(imageName string) (name.Tag, error) {
	tag, err := name.NewTag(imageName, name.StrictValidation)
	if err != nil {
		return tag, fmt.Errorf("%q is not REGISTRY/NAME:TAG, such as registry.example.com/sluice:1: %w", imageName, err)
	}
	return tag, nil
}

func save(index v1.ImageIndex, imageName, path string) error {
	tag, err := name.NewTag(imageName)
	if err != nil {
		return fmt.Errorf("%q is not NAME:TAG: %w", imageName, err)
	}
	folder, err := os.MkdirTemp("", "sluice-image")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	if err := writeLayout(folder, index, tag); err != nil {
		return err
	}
	archive, err := packFolder(folder)
	if err != nil {
		return err
	}
	return os.WriteFile(path, archive, 0o644)
}

func writeLayout(folder string, index v1.ImageIndex, tag name.Tag) error {
	written, err := layout.Write(folder, empty.Index)
	if err != nil {
		return err
	}
	return written.AppendIndex(index, layout.WithAnnotations(map[string]string{
		"io.containerd.image.name":          containerdName(tag),
		"org.opencontainers.image.ref.name": tag.TagStr(),
	}))
}

// containerdName is what containerd looks for when a pod names tag. It imports
// a name as it stands, and calls Docker Hub docker.io.
func containerdName(tag name.Tag) string {
	registry := tag.RegistryStr()
	if registry == name.DefaultRegistry {
		registry = "docker.io"
	}
	return registry + "/" + tag.RepositoryStr() + ":" + tag.TagStr()
}
