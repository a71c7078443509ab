package main

import (
	"bufio"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/controller/source/files"
)

// outputFormat is the value of -o.
type outputFormat string

func (o *outputFormat) addTo(cmd *cobra.Command) {
	cmd.Flags().FuncP("output", "o", "print in this `FORMAT`: text (the default) or json", oneOf(o, "text", "json"))
}

// printLine writes one line, in which no argument can start another or command a terminal.
type printLine func(format string, args ...any)

// print writes a result as JSON, or has text describe it.
func (o outputFormat) print(cmd *cobra.Command, result any, text func(printLine)) error {
	out := bufio.NewWriter(cmd.OutOrStdout())
	if o != "json" {
		text(func(format string, args ...any) { fmt.Fprintln(out, files.Printable(fmt.Sprintf(format, args...))) })
		return out.Flush()
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(result); err != nil {
		return err
	}
	return out.Flush()
}
