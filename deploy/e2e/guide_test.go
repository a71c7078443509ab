//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"sluice.dev/sluice/deploy/e2e/cluster"
)

// The demo prints each command with a line of what to expect:
//
//	curl ... | uniq -c
//	#   expect about 90 "backend: stable" and about 10 "backend: canary"
var (
	guideCommand = regexp.MustCompile(`(?m)^\s*(curl .*)\n(.*)`)
	expectation  = regexp.MustCompile(`(?:about (\d+) )?"([^"]+)"`)
)

// countTolerance is over six standard deviations of a 90/10 split of 100.
const countTolerance = 20

// followGuide runs the curl lines that the demo prints, as a newcomer would.
func followGuide(t *testing.T, demo *process) {
	installed(t, "curl", "apt-get install curl")
	demo.awaitLog(t, "Press Ctrl-C to stop.")
	commands := guideCommand.FindAllStringSubmatch(demo.log(t), -1)
	if len(commands) == 0 {
		t.Fatal("the demo printed no curl line")
	}
	ctx, cancel := context.WithTimeout(t.Context(), cluster.Patience)
	defer cancel()
	for _, command := range commands {
		got := output(t, exec.CommandContext(ctx, "env", "no_proxy=*", "bash", "-o", "pipefail", "-c", command[1]))
		if err := checkExpectations(got, command[2]); err != nil {
			t.Errorf("%s: %v, and got\n%s", command[1], err, got)
		}
	}
}

func checkExpectations(got, line string) error {
	expectations := expectation.FindAllStringSubmatch(line, -1)
	if len(expectations) == 0 {
		return fmt.Errorf("%q does not say what to expect", line)
	}
	for _, want := range expectations {
		if count, text := want[1], want[2]; !strings.Contains(got, text) || count != "" && !countedAbout(got, text, count) {
			return fmt.Errorf("expected %s", want[0])
		}
	}
	return nil
}

// countedAbout checks the number that uniq -c put before text.
func countedAbout(got, text, count string) bool {
	match := regexp.MustCompile(`(\d+) ` + regexp.QuoteMeta(text)).FindStringSubmatch(got)
	if match == nil {
		return false
	}
	actual, _ := strconv.Atoi(match[1]) // both are digits
	expected, _ := strconv.Atoi(count)
	return max(actual-expected, expected-actual) <= countTolerance
}
