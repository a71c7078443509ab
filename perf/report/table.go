package report

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// WriteTable prints the report for a terminal, with the overview last.
func (r *Report) WriteTable(w io.Writer) error {
	var text strings.Builder
	for _, fact := range r.facts() {
		fmt.Fprintf(&text, "%-9s %s\n", fact[0]+":", fact[1])
	}
	writeNotes(&text, "", r.Notes)
	for _, result := range r.Workloads {
		result.writeTable(&text)
	}
	for _, g := range r.overview() {
		fmt.Fprintf(&text, "\n%s\n", g.Title)
		g.write(&text)
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func (w Workload) writeTable(out io.Writer) {
	fmt.Fprintf(out, "\n%s: %s\n", w.Name, w.Description)
	for _, g := range w.grids() {
		fmt.Fprintf(out, "  %s:\n", g.Title)
		g.write(out)
	}
	for _, comparison := range w.Comparisons {
		fmt.Fprintf(out, "  %v\n", comparison)
	}
	writeNotes(out, "  ", w.Notes)
}

func (g grid) write(w io.Writer) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, cells := range append([][]string{g.Head}, g.Rows...) {
		fmt.Fprintf(table, "  %s\n", strings.Join(cells, "\t"))
	}
	table.Flush()
}

func writeNotes(w io.Writer, indent string, notes []string) {
	for _, note := range notes {
		fmt.Fprintf(w, "%sNote: %s\n", indent, note)
	}
}
