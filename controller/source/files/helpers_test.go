package files

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/objects"
)

// routes gives an HTTPRoute for each "name=hostname" in a list with spaces between.
func routes(list string) string {
	var text strings.Builder
	for _, route := range strings.Fields(list) {
		name, host, _ := strings.Cut(route, "=")
		fmt.Fprintf(&text, "---\napiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRoute\nmetadata: {name: %s}\nspec:\n  hostnames:\n  - %s\n", name, host)
	}
	return text.String()
}

// describe is the inverse of routes, and gives the bare name of any other object.
func describe(object objects.Object) string {
	if route, ok := object.(*gatewayv1.HTTPRoute); ok && len(route.Spec.Hostnames) > 0 {
		return route.Name + "=" + string(route.Spec.Hostnames[0])
	}
	return object.GetName()
}

func describeAll(all []objects.Object) string {
	var names []string
	for _, object := range all {
		names = append(names, describe(object))
	}
	return strings.Join(names, " ")
}

// describeChanges writes a deletion as "-name".
func describeChanges(changes []objects.Change) string {
	var names []string
	for _, change := range changes {
		if change.Deleted {
			names = append(names, "-"+change.Object.GetName())
		} else {
			names = append(names, describe(change.Object))
		}
	}
	return strings.Join(names, " ")
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(text), 0o644))
}

// relink points a symbolic link at target in one step.
func relink(t testing.TB, target, link string) {
	t.Helper()
	check(t, os.Symlink(target, link+"_tmp"))
	check(t, os.Rename(link+"_tmp", link))
}

func expectError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v\nwant it to contain %q", err, part)
		}
	}
}
