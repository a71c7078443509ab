package load

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"

	"sluice.dev/sluice/perf/program"
)

// BuiltIn is this program, run again on the client's host. It compares every
// response with the expected one, and stops at the first that differs.
var BuiltIn = Generator{
	Name: "built-in load",
	Find: program.Self,
	Args: func(job Job) ([]string, error) {
		var encoded bytes.Buffer // as gob, since bodies need not be text
		if err := gob.NewEncoder(&encoded).Encode(job); err != nil {
			return nil, err
		}
		file := filepath.Join(job.Dir, "job")
		return []string{generatorFlag, file}, os.WriteFile(file, encoded.Bytes(), 0o600)
	},
	Parse: func(_ Job, output []byte) (result Result, err error) {
		err = json.Unmarshal(output, &result)
		return result, err
	},
}

const generatorFlag = "--be-the-load"

// Main must be called first by a program that runs the benchmark. If the process was
// started as the built-in generator or as the echoing backend, it does that job and exits.
func Main() {
	var err error
	switch {
	case len(os.Args) == 3 && os.Args[1] == generatorFlag:
		debug.SetGCPercent(1000) // a collection makes requests late
		err = runJobFile(os.Args[2], os.Stdout)
	case len(os.Args) == 3 && os.Args[1] == echoFlag:
		err = serveEcho(os.Args[2])
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func runJobFile(file string, out io.Writer) error {
	encoded, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var job Job
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&job); err != nil {
		return err
	}
	result, err := generate(job)
	if err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(result)
}
