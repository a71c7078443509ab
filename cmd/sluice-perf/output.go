package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/pflag"
	"golang.org/x/sys/unix"

	"sluice.dev/sluice/perf"
	"sluice.dev/sluice/perf/report"
	"sluice.dev/sluice/perf/server"
)

var formats = map[string]func(*report.Report, io.Writer) error{
	"table": (*report.Report).WriteTable,
	"json":  (*report.Report).WriteJSON,
	"html":  (*report.Report).WriteHTML,
	"svg":   (*report.Report).WriteSVG,
}

// outputs are the format of standard output, and a file for any other.
type outputs struct {
	format string
	files  map[string]*string
}

func (o *outputs) addFlags(flags *pflag.FlagSet) {
	flags.StringVarP(&o.format, "output", "o", "table", "`FORMAT` of standard output: table, json, html or svg")
	o.files = map[string]*string{
		"json": flags.String("json", "", "also write every round's figures to `FILE`"),
		"html": flags.String("html", "", "also write a page with plots to `FILE`"),
		"svg":  flags.String("svg", "", "also write the first workload's plots to `FILE`"),
	}
}

// validate finds now what would otherwise lose a long run's figures.
func (o *outputs) validate() error {
	if formats[o.format] == nil {
		return fmt.Errorf("unknown output format %q: choose table, json, html or svg", o.format)
	}
	for format, path := range o.files {
		if *path == "" {
			continue
		}
		if info, err := os.Stat(*path); err == nil && info.IsDir() {
			return fmt.Errorf("--%s: %s is a folder", format, *path)
		}
		if err := unix.Access(filepath.Dir(*path), unix.W_OK); err != nil {
			return fmt.Errorf("--%s: cannot write in %s: %w", format, filepath.Dir(*path), err)
		}
	}
	return nil
}

func (o *outputs) write(result *report.Report, stdout io.Writer) error {
	errs := []error{formats[o.format](result, stdout)}
	for format, path := range o.files {
		if *path != "" {
			errs = append(errs, writeFile(result, format, *path))
		}
	}
	return errors.Join(errs...)
}

func writeFile(result *report.Report, format, path string) error {
	var text bytes.Buffer
	if err := formats[format](result, &text); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o644)
}

func readSaved(path string, names []string) (*report.Report, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	saved, err := report.Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s is not a report of sluice-perf: %w", path, err)
	}
	if all := saved.Workloads; len(names) > 0 {
		saved.Workloads = nil
		for _, name := range names {
			i := slices.IndexFunc(all, func(w report.Workload) bool { return w.Name == name })
			if i < 0 {
				return nil, fmt.Errorf("%s has no workload %q", path, name)
			}
			saved.Workloads = append(saved.Workloads, all[i])
		}
	}
	return saved, nil
}

func list(out io.Writer, options perf.Options) error {
	table, listed := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0), map[string]bool{}
	for _, set := range perf.Choices() {
		options.Workloads = []string{set.Name}
		fmt.Fprintf(table, "%s: %s (about %v)\n", set.Name, set.Description, options.Estimate())
		for _, w := range set.Workloads {
			if !listed[w.Name] {
				listed[w.Name] = true
				fmt.Fprintf(table, "  %s\t%s\n", w.Name, w.Description)
			}
		}
		fmt.Fprintln(table)
	}
	var names []string
	for _, gateway := range server.Gateways("") {
		names = append(names, gateway.Name)
	}
	fmt.Fprintln(table, "Gateways:", strings.Join(names, ", "))
	return table.Flush()
}
