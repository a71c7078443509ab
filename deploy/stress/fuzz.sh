#!/bin/bash
# Runs each fuzz target in turn and prints a line for it. Go saves an input that fails
# under the package's testdata/fuzz, where it is a test from then on.
set -u
duration=$1 wanted=$2 status=0

targets=$(grep -roE --include='*_test.go' '^func Fuzz\w*' . | sed -E 's,/[^/]*:func , ,' | sort | grep -E -- "$wanted") ||
	{ echo "no fuzz target matches $wanted" >&2; exit 1; }

# Go's fuzzer can race with the end of its own time, and then fails with no input to blame.
only_time_ran_out() {
	[ "$(sed -n '/^--- FAIL/,/^FAIL/{/^ /p}' <<<"$1")" = '    context deadline exceeded' ]
}

while read -r folder name; do
	# By default each new input is minimised for up to a minute, in which nothing else is tried.
	if output=$(go -C "$folder" test -run='^$' -fuzz="^$name\$" -fuzztime="$duration" -fuzzminimizetime=100x </dev/null 2>&1) ||
		only_time_ran_out "$output"; then
		echo "ok   $folder $name: $(grep -o 'elapsed: .* execs: .*' <<<"$output" | tail -1 | sed -E 's, \([0-9]+/sec\),,')"
	else
		status=1
		echo "FAIL $folder $name"
		grep -v '^fuzz: elapsed' <<<"$output"
	fi
done <<<"$targets"
exit $status
