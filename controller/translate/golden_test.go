package translate

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/source/files"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// scenario is a manifest in testdata. Its comments may hold "# options: YAML"
// and any number of "# send: ADDRESS METHOD URL HEADER...".
type scenario struct {
	manifests string
	options   Options
	requests  []string
}

func readScenario(t *testing.T, path string) scenario {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	s := scenario{manifests: string(data), options: Options{AnyClass: true}}
	for line := range strings.SplitSeq(s.manifests, "\n") {
		if request, ok := strings.CutPrefix(line, "# send: "); ok {
			s.requests = append(s.requests, request)
		} else if options, ok := strings.CutPrefix(line, "# options: "); ok {
			if err := yaml.UnmarshalStrict([]byte(options), &s.options); err != nil {
				t.Fatal(err)
			}
		}
	}
	return s
}

func (s scenario) outcome(t *testing.T, translator *Translator) string {
	return describeStatuses(translator) + "\n" + describeSnapshot(t, translator.Snapshot(), s.requests)
}

func (s scenario) admitted(t *testing.T) []objects.Object {
	path := filepath.Join(t.TempDir(), "scenario.yaml")
	if err := os.WriteFile(path, []byte(withCertificates(s.manifests)), 0o600); err != nil {
		t.Fatal(err)
	}
	all, err := files.Load([]string{path})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// Manifests named "unvalidated-*" hold what an API server would refuse. The
// others must give the same with and without the API server's defaults, but for
// "cluster-*", which have Placements.
func TestGolden(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no manifests: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			s := readScenario(t, path)
			all := decode(t, s.manifests)
			want := golden(t, strings.TrimSuffix(path, ".yaml")+".golden", s.outcome(t, translated(s.options, all)))
			sameText(t, "in reverse, one by one", s.outcome(t, oneByOneInReverse(s.options, all)), want)
			if kind, _, _ := strings.Cut(filepath.Base(path), "-"); kind != "unvalidated" && kind != "cluster" {
				sameText(t, "with defaults", s.outcome(t, translated(s.options, s.admitted(t))), want)
			}
		})
	}
}

func oneByOneInReverse(options Options, all []objects.Object) *Translator {
	translator := New(options)
	for _, object := range slices.Backward(all) {
		translator.Apply(arrivals(object))
	}
	return translator
}

func golden(t *testing.T, path, got string) string {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	sameText(t, path+" (-update rewrites it)", got, string(want))
	return string(want)
}

func sameText(t failer, what, got, want string) {
	t.Helper()
	gotLines, wantLines := strings.Split(got+"\n(end)", "\n"), strings.Split(want+"\n(end)", "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Fatalf("%s, line %d:\n got %s\nwant %s", what, i+1, gotLines[i], wantLines[i])
		}
	}
}

// The text of TestGolden abbreviates statuses. This is one of each kind in full.
func TestStatusesInFull(t *testing.T) {
	s := readScenario(t, "testdata/ownership.yaml")
	var ours []Status
	for _, status := range translated(s.options, decode(t, s.manifests)).Statuses() {
		if status.Name == "ours" {
			if status.Class != nil {
				status.Class.SupportedFeatures = nil // TestSupportedFeatures has those
			}
			ours = append(ours, status)
		}
	}
	text, err := yaml.Marshal(ours)
	if err != nil {
		t.Fatal(err)
	}
	golden(t, "testdata/ownership.statuses.golden", string(text))
}
