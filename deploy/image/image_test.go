package main

import (
	"archive/tar"
	"bytes"
	"crypto/x509"
	"debug/elf"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

var machines = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// compile builds a program that does nothing, to stand in for sluice.
func compile(t *testing.T, arch string) string {
	t.Helper()
	folder := t.TempDir()
	must(t, os.WriteFile(filepath.Join(folder, "main.go"), []byte("package main\nfunc main() {}\n"), 0o644))
	build := exec.Command("go", "build", "-o", "program", "main.go")
	build.Dir, build.Env = folder, append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+arch)
	if text, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	return filepath.Join(folder, "program")
}

func unpack(t *testing.T, archive io.Reader) string {
	t.Helper()
	folder := t.TempDir()
	root, err := os.OpenRoot(folder)
	must(t, err)
	defer root.Close()
	for reader := tar.NewReader(archive); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return folder
		}
		must(t, err)
		content, err := io.ReadAll(reader)
		must(t, err)
		must(t, root.MkdirAll(filepath.Dir(header.Name), 0o755))
		must(t, root.WriteFile(header.Name, content, header.FileInfo().Mode()))
	}
}

func archive(t *testing.T, imageName string, programs ...string) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "image.tar")
	_, err := run(imageName, path, false, programs)
	must(t, err)
	content, err := os.ReadFile(path)
	must(t, err)
	return content
}

// openArchive gives the archive's one entry.
func openArchive(t *testing.T, content []byte) (v1.Descriptor, v1.ImageIndex) {
	t.Helper()
	outer, err := layout.ImageIndexFromPath(unpack(t, bytes.NewReader(content)))
	must(t, err)
	manifest, err := outer.IndexManifest()
	must(t, err)
	if len(manifest.Manifests) != 1 {
		t.Fatalf("the archive has %d entries", len(manifest.Manifests))
	}
	index, err := outer.ImageIndex(manifest.Manifests[0].Digest)
	must(t, err)
	return manifest.Manifests[0], index
}

func checkIndex(t *testing.T, index v1.ImageIndex, architectures ...string) {
	t.Helper()
	must(t, validate.Index(index))
	manifest, err := index.IndexManifest()
	must(t, err)
	var found []string
	for _, entry := range manifest.Manifests {
		image, err := index.Image(entry.Digest)
		must(t, err)
		checkConfig(t, image)
		checkFiles(t, unpack(t, mutate.Extract(image)), entry.Platform.Architecture)
		found = append(found, entry.Platform.Architecture)
	}
	if !slices.Equal(found, architectures) {
		t.Errorf("architectures are %v, want %v", found, architectures)
	}
}

func checkConfig(t *testing.T, image v1.Image) {
	t.Helper()
	file, err := image.ConfigFile()
	must(t, err)
	config := file.Config
	if config.User != "65532:65532" || !slices.Equal(config.Entrypoint, []string{"/sluice"}) ||
		config.Labels["org.opencontainers.image.title"] != "Sluice" {
		t.Errorf("the configuration is %+v", config)
	}
}

func checkFiles(t *testing.T, root, arch string) {
	t.Helper()
	program, err := elf.Open(filepath.Join(root, "sluice"))
	must(t, err)
	defer program.Close()
	if program.Machine != machines[arch] {
		t.Errorf("the %s image holds a program for %v", arch, program.Machine)
	}
	roots, err := os.ReadFile(filepath.Join(root, "etc/ssl/certs/ca-certificates.crt"))
	must(t, err)
	if count := bytes.Count(roots, []byte("BEGIN")); count < 50 || !x509.NewCertPool().AppendCertsFromPEM(roots) {
		t.Errorf("the bundle of %d roots is short or unreadable", count)
	}
}

func TestArchiveHoldsEachArchitecture(t *testing.T) {
	_, index := openArchive(t, archive(t, "sluice:dev", compile(t, "amd64"), compile(t, "arm64")))
	checkIndex(t, index, "amd64", "arm64")
}

func TestArchiveDependsOnlyOnTheProgram(t *testing.T) {
	program, copied := compile(t, "amd64"), filepath.Join(t.TempDir(), "copy")
	content, err := os.ReadFile(program)
	must(t, err)
	must(t, os.WriteFile(copied, content, 0o600))
	if !bytes.Equal(archive(t, "sluice:dev", program), archive(t, "sluice:dev", copied)) {
		t.Error("the archives differ")
	}
}

func TestArchiveIsNamedAsPodsNameIt(t *testing.T) {
	program := compile(t, "amd64")
	for given, want := range map[string]string{
		"sluice:dev":                       "docker.io/library/sluice:dev",
		"team/sluice":                      "docker.io/team/sluice:latest",
		"registry.example:5000/a/sluice:1": "registry.example:5000/a/sluice:1",
	} {
		entry, _ := openArchive(t, archive(t, given, program))
		if got := entry.Annotations["io.containerd.image.name"]; got != want {
			t.Errorf("%s is imported as %s, want %s", given, got, want)
		}
	}
}

func TestBadInputIsNamed(t *testing.T) {
	program, path := compile(t, "amd64"), filepath.Join(t.TempDir(), "image.tar")
	for _, c := range []struct{ imageName, program, want string }{
		{"Sluice:dev", program, `"Sluice:dev" is not NAME:TAG`},
		{"sluice:dev", "go.mod", "go.mod: "},
		{"sluice:dev", "absent", "absent: no such file"},
	} {
		if _, err := run(c.imageName, path, false, []string{c.program}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
