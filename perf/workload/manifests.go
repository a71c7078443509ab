package workload

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"
)

// adapter fits a user's manifests to the testbed. It leaves judging them to the
// sluice under test, which may know other kinds than this program was built with.
type adapter struct {
	text     strings.Builder
	services map[string]bool
}

func adaptManifests(paths []string) (manifests string, services []string, err error) {
	a := adapter{services: map[string]bool{}}
	for _, path := range paths {
		for _, file := range manifestFiles(path) {
			if err := a.addFile(file); err != nil {
				return "", nil, fmt.Errorf("reading %s: %w", file, err)
			}
		}
	}
	if len(a.services) == 0 {
		return "", nil, fmt.Errorf("no route in %s has a backend", strings.Join(paths, ", "))
	}
	return a.text.String(), slices.Sorted(maps.Keys(a.services)), nil
}

func manifestFiles(path string) (files []string) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return []string{path} // opening it says what is wrong, if anything is
	}
	for _, entry := range entries {
		if name := entry.Name(); name[0] != '.' && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name)) {
			files = append(files, filepath.Join(path, name))
		}
	}
	return files
}

func (a *adapter) addFile(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	for decoder := yaml.NewYAMLOrJSONDecoder(file, 4096); ; {
		var object map[string]any
		if err := decoder.Decode(&object); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		a.add(object)
	}
}

func (a *adapter) add(object map[string]any) {
	if items, isList := object["items"].([]any); isList || object == nil {
		for _, item := range items {
			member, _ := item.(map[string]any)
			a.add(member)
		}
		return
	}
	spec, _ := object["spec"].(map[string]any)
	switch object["kind"] {
	case "Service", "EndpointSlice", "BackendTLSPolicy":
		return // the backend stands for them all, and speaks cleartext HTTP/1.1
	case "Gateway":
		delete(spec, "addresses")
	}
	a.findServices("", spec)
	text, _ := json.Marshal(object) // it was decoded from JSON
	fmt.Fprintf(&a.text, "--- # adapted\n%s\n", text)
}

// findServices notes every reference to a backend: of rules, mirrors and authentication servers.
func (a *adapter) findServices(field string, value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			a.findServices(field, item)
		}
	case map[string]any:
		if name, named := value["name"].(string); named && (field == "backendRef" || field == "backendRefs") {
			a.services[name] = true
		}
		for field, inner := range value {
			a.findServices(field, inner)
		}
	}
}
