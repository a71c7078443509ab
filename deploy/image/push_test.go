package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

var account = authn.Basic{Username: "builder", Password: "right"}

// startRegistry gives the address of a registry that admits only account.
func startRegistry(t *testing.T) string {
	handler := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != account.Username || password != account.Password {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func logIn(t *testing.T, address, password string) {
	folder := t.TempDir()
	config := fmt.Appendf(nil, `{"auths": {%q: {"username": %q, "password": %q}}}`, address, account.Username, password)
	must(t, os.WriteFile(filepath.Join(folder, "config.json"), config, 0o600))
	t.Setenv("DOCKER_CONFIG", folder)
}

func TestPushUsesDockerCredentials(t *testing.T) {
	address, programs := startRegistry(t), []string{compile(t, "amd64"), compile(t, "arm64")}
	tag, err := name.NewTag(address + "/team/sluice:1")
	must(t, err)

	logIn(t, address, "wrong")
	if _, err := run(tag.Name(), "", true, programs); err == nil || !strings.Contains(err.Error(), "401") {
		t.Fatalf("with the wrong password: %v", err)
	}

	logIn(t, address, account.Password)
	printed, err := run(tag.Name(), "", true, programs)
	must(t, err)
	index, err := remote.Index(tag, remote.WithAuth(&account))
	must(t, err)
	checkIndex(t, index, "amd64", "arm64")
	if stored, _ := index.Digest(); stored != printed {
		t.Errorf("printed %s, but the registry has %s", printed, stored)
	}
}

func TestPushNeedsRegistryAndTag(t *testing.T) {
	for _, imageName := range []string{"sluice:dev", "team/sluice:1", "registry.example/sluice"} {
		if _, err := parseDestination(imageName); err == nil || !strings.Contains(err.Error(), "REGISTRY/NAME:TAG") {
			t.Errorf("%s: %v", imageName, err)
		}
	}
}
