//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sluice.dev/sluice/controller/source/files"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^```([^\n]*)\n(.*?)^```")
	heredoc   = regexp.MustCompile(`(?ms)<<'?EOF'?\n(apiVersion.*?)^EOF`)
	link      = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]+))?\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInSlug = regexp.MustCompile(`[^\w -]`)
)

func glob(t *testing.T, patterns ...string) (paths []string) {
	t.Helper()
	for _, pattern := range patterns {
		found, err := filepath.Glob(filepath.Join(checkout, pattern))
		if must(t, err); len(found) == 0 {
			t.Fatalf("nothing matches %s", pattern)
		}
		paths = append(paths, found...)
	}
	return paths
}

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func manualPages(t *testing.T) []string { return glob(t, "*.md", "docs/*.md") }

func TestExampleFilesAreValid(t *testing.T) {
	for _, path := range glob(t, "deploy/examples/*.yaml", "deploy/examples/*/*.yaml") {
		if loaded, err := files.Load([]string{path}); err != nil || len(loaded) == 0 {
			t.Errorf("%s has %d objects: %v", path, len(loaded), err)
		}
	}
}

// A "yaml" block holds whole objects, and a "yaml values" block the chart's values.
func TestManifestsInTheManualAreValid(t *testing.T) {
	for _, page := range manualPages(t) {
		for _, block := range codeBlock.FindAllStringSubmatch(readText(t, page), -1) {
			switch language, text := block[1], block[2]; {
			case language == "yaml":
				checkManifest(t, page, text)
			case language == "yaml values":
				helm := exec.Command("helm", "lint", checkout+"/deploy/chart", "--namespace=sluice-system", "--values=-")
				helm.Stdin = strings.NewReader(text)
				output(t, helm)
			case strings.HasPrefix(language, "y"):
				t.Errorf("%s: nothing checks a block marked %q", page, language)
			}
			for _, manifest := range heredoc.FindAllStringSubmatch(block[2], -1) {
				checkManifest(t, page, strings.ReplaceAll(manifest[1], "$PORT", "80"))
			}
		}
	}
}

func checkManifest(t *testing.T, page, text string) {
	if _, err := files.Parse(page, []byte(text)); err != nil {
		t.Errorf("%v, in:\n%s", err, text)
	}
}

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	for _, page := range manualPages(t) {
		for _, match := range link.FindAllStringSubmatch(prose(t, page), -1) {
			target, anchor := page, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(t, target), anchor) {
				t.Errorf("%s: %s has no heading for #%s", page, target, anchor)
			}
		}
	}
}

func prose(t *testing.T, page string) string {
	return codeBlock.ReplaceAllString(readText(t, page), "")
}

func anchors(t *testing.T, page string) (slugs []string) {
	for _, match := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		slugs = append(slugs, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return slugs
}
