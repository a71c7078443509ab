//go:build e2e

package kernels

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func TestKernels(t *testing.T) {
	requirePrograms(t)
	root := newRoot(t)
	for _, series := range []struct {
		name, metapackage string
		// Turning off is always safe, so a fault that did it everywhere would otherwise pass.
		mustBeOn bool
	}{
		{"6.1", "linux-image-cloud-amd64", false},
		{"6.12", "linux-image-6.12-cloud-amd64", true},
	} {
		t.Run(series.name, func(t *testing.T) {
			t.Parallel()
			kernel := unpack(t, series.name, describe(t, series.metapackage, "Depends"))
			c := console(boot(t, kernel, root, flags()...))
			c.judge(t, series.name, series.mustBeOn)
			if t.Failed() || testing.Verbose() {
				t.Log(c)
			}
		})
	}
}

// flags leaves out of the short form the tests that emulation slows most.
func flags() []string {
	if !testing.Short() {
		return nil
	}
	return []string{"-test.short", "-test.skip=NoGap|NamesBadInput|FullTable|Slot|Lingering|AFullFastPath|Allocate|CarriesEveryByte|SettleRaces|ThatBlocks|ThatSplices|ToH2C"}
}

// console is a machine's output.
type console string

// all returns what the pattern's group matches, line by line.
func (c console) all(pattern string) (found []string) {
	for _, match := range regexp.MustCompile("(?m)"+pattern).FindAllStringSubmatch(string(c), -1) {
		found = append(found, match[1])
	}
	return found
}

func (c console) first(t *testing.T, what, pattern string) string {
	found := c.all(pattern)
	if len(found) == 0 {
		t.Errorf("the console does not show %s", what)
		return "unknown"
	}
	return found[0]
}

// judge fails on anything short of a whole run, and prints the kernel's line of figures.
func (c console) judge(t *testing.T, series string, mustBeOn bool) {
	c.first(t, "the end of the run", `^(@end)$`)
	release := c.first(t, "Linux "+series, `^@release (`+regexp.QuoteMeta(series)+`\..*)`)
	verdict := c.first(t, "whether the fast path is on", `the fast path is (on|off), and .*$`)
	evidence := c.first(t, "the engine serving", `the fast path is \w+, and (.*)$`)
	selfTest := c.first(t, "the self-test's result", `the self-test (passes|fails: .*)$`)
	for _, part := range []string{"Steering", "Fence"} {
		c.first(t, "a test of "+part, `^--- PASS: (Test`+part+`)`)
	}
	if verdict == "on" {
		c.first(t, "a test of the fast path", `^--- PASS: (TestFastPath)`)
	} else if mustBeOn {
		t.Error("this kernel is known to be safe, but the fast path is off")
	}
	faults := c.all(`(?:@fault |--- )((?:FAIL|SKIP|\w+\.test|the kernel).*)`)
	if len(faults) > 0 {
		t.Error(strings.Join(faults, "\n"))
	}
	fmt.Printf("Linux %s: %d tests passed, %d faults\n\tThe fast path is %s, and %s\n\tThe self-test %s\n",
		release, len(c.all(`^--- (PASS)`)), len(faults), verdict, evidence, selfTest)
}
