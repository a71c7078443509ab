package files

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	jsonA       = `{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "a", "annotations": {"x": "\ud83d\ude00\/"}}}`
	jsonB       = `{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "b"}}`
	routeHeader = "apiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRoute\nmetadata: {name: r}\n"
)

func TestForms(t *testing.T) {
	two := routes("a=x b=z")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(two, "\n", "\r\n"))
	check(t, err)
	for name, c := range map[string]struct{ text, want string }{
		"empty":            {"", ""},
		"comments":         {"# nothing\n---\n# at all\n---", ""},
		"documents":        {two, "a=x b=z"},
		"no final newline": {strings.TrimSpace(two), "a=x b=z"},
		"BOM":              {"\ufeff" + jsonA + jsonB, "a b"},
		"UTF-16 and CRLF":  {utf16, "a=x b=z"},
		"CR":               {strings.ReplaceAll(two, "\n", "\r"), "a=x b=z"},
		"end markers":      {routes("a=x") + "...\n" + routes("b=z") + "...\n", "a=x b=z"},
		"JSON stream":      {jsonA + "\n" + jsonB, "a b"},
		"flow style":       {"--- {apiVersion: v1, kind: Namespace, metadata: {name: a,},}", "a"},
		"List":             {`{"apiVersion": "v1", "kind": "List", "items": [` + jsonA + "," + jsonB + "]}", "a b"},
		"empty List":       {"{apiVersion: v1, kind: List, items: null}", ""},
		"typed list":       {"{apiVersion: v1, kind: NamespaceList, items: [{metadata: {name: a}}]}", "a"},
		"foreign list":     {"{apiVersion: example.com/v1, kind: AllowList, items: [a, b]}", ""},
		"whole float":      {routeHeader + "spec: {parentRefs: [{name: g, port: 80.0}]}", "r"},
		"merge override":   {routeHeader + "spec: {parentRefs: [&g {name: g, port: 80}, {<<: *g, name: h}]}", "r"},
		"helm template": {"---\n# Source: c/templates/empty.yaml\n---\n# Source: c/templates/cm.yaml\napiVersion: v1\nkind: ConfigMap\n" +
			"metadata: {labels: {a: b, a: b}}\ndata:\n  text: |\n    ---\n    more\n" + two, "a=x b=z"},
	} {
		t.Run(name, func(t *testing.T) {
			parsed, err := Parse("f", []byte(c.text))
			check(t, err)
			if got := describeAll(parsed); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func laughs() string {
	text := "l0: &l0 [a, a, a, a, a, a, a, a, a]\n"
	for i := range 12 {
		text += fmt.Sprintf("l%d: &l%d [%s]\n", i+1, i+1, strings.Repeat(fmt.Sprintf("*l%d,", i), 9))
	}
	return text
}

func TestFaults(t *testing.T) {
	list := "apiVersion: v1\nkind: List\nitems:\n- " + jsonB + "\n- {apiVersion: v1, kind: Namespace, metadata: {name: c, name: c}}"
	for name, c := range map[string]struct{ text, want string }{
		"syntax":            {routes("a=x") + "---\na: b\n c: d\n", "f:10: yaml: mapping values are not allowed"},
		"cut JSON":          {jsonB[:30], "f:1: yaml: "},
		"trailing text":     {jsonB + "\nmore", "did not find expected <document start>"},
		"not an object":     {"- a", "f:1: expected a Kubernetes object"},
		"no kind":           {"replicas: 3", "f:1: apiVersion and kind are required"},
		"invalid":           {routes("a=x b=Y_"), `f:8: HTTPRoute default/b: spec.hostnames[0]: Invalid value: "Y_"`},
		"YAML 1.1 boolean":  {routes("a=no"), "spec.hostnames[0] in body must be of type string"},
		"YAML duplicate":    {routeHeader + "spec: {parentRefs: [{name: g, name: h}]}", `HTTPRoute default/r: duplicate field "spec.parentRefs[0].name"`},
		"JSON duplicate":    {strings.Replace(jsonB, `"b"`, `"b", "name": "b"`, 1), `Namespace b: duplicate field "metadata.name"`},
		"duplicate in item": {list, `Namespace c: duplicate field "metadata.name"`},
		"items twice":       {list + "\nitems: []", `duplicate field "items"`},
		"no items":          {"{apiVersion: v1, kind: List, itmes: []}", "items: must be an array"},
		"no separator":      {routes("a=x") + "apiVersion: apps/v1\nkind: Deployment\n", `duplicate field "kind"`},
		"object twice":      {routes("a=x a=z"), "f:8: HTTPRoute default/a: is already defined at f:1"},
		"many aliases":      {laughs(), "excessive aliasing"},
		"large aliases":     {"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 1000) + "]", errAliases.Error()},
		"alias cycle":       {"a: &a [*a]", "contains itself"},
		"deep JSON":         {strings.Repeat("[", 200) + strings.Repeat("]", 200), errTooDeep.Error()},
		"very deep YAML":    {strings.Repeat("[", 1<<20), "exceeded max depth"},
		"infinity":          {"a: .inf", "not a number"},
		"control character": {`{apiVersion: v1, kind: Namespace, metadata: {name: "a\nb\e[2J"}}`, `f:1: Namespace a\nb\x1b[2J: metadata.name`},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Parse("f", []byte(c.text))
			expectError(t, err, c.want)
		})
	}
}

func TestFaultsComeTogetherUpToALimit(t *testing.T) {
	_, err := Parse("f", []byte(routes("a=X b=z c=Z")+"---\n{"))
	expectError(t, err, "default/a", "default/c", "yaml:")

	_, err = Parse("f", []byte(strings.Repeat("--- x\n", 1<<20)))
	expectError(t, err, "f: too many errors")
	if lines := strings.Count(err.Error(), "\n"); lines != maxProblems {
		t.Errorf("got %d faults, want %d", lines, maxProblems)
	}
}

// Validation makes a new object, so the same pointer shows that none took place.
func TestUnchangedManifestsAreNotValidatedAgain(t *testing.T) {
	for _, form := range []string{"---\n%s\n---\n%s", `{"apiVersion": "v1", "kind": "List", "items": [%s, %s]}`} {
		before := parser{}.file("f", fmt.Appendf(nil, form, strings.Replace(jsonB, `"b"`, `"old"`, 1), jsonB))
		after := parser{before.memo}.file("f", fmt.Appendf(nil, form, strings.Replace(jsonB, `"b"`, `"new"`, 1), jsonB))
		for i, want := range []bool{false, true} {
			if same := before.definitions[i].object == after.definitions[i].object; same != want {
				t.Errorf("%q: object %d reused: %v, want %v", form, i, same, want)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{routes("a=x b=z"), jsonA + jsonB, string(manyRoutes(1)), "{apiVersion: v1, kind: ServiceList, items: [{a: 1, a: 2}]}"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var joined []byte
		for _, section := range sections(data) {
			joined = append(joined, section...)
		}
		if string(joined) != string(data) {
			t.Fatalf("sections add up to %q", joined)
		}
		parsed, _ := Parse("f", data)
		for _, object := range parsed {
			if object == nil || object.GetName() == "" {
				t.Fatalf("accepted %v", object)
			}
		}
	})
}
