package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

// A table is filled one column at a time.
type table struct {
	columns []string
	rows    []*row
}

type row struct {
	name, target string
	cells        map[int]string // by column
}

func (t *table) begin(column string) { t.columns = append(t.columns, column) }

func (t *table) add(name, target, format string, values ...any) {
	i := slices.IndexFunc(t.rows, func(r *row) bool { return r.name == name })
	if i < 0 {
		i, t.rows = len(t.rows), append(t.rows, &row{name: name, target: target, cells: map[int]string{}})
	}
	t.rows[i].cells[len(t.columns)-1] = fmt.Sprintf(format, values...)
}

// print writes Markdown that also reads well in a terminal, and empties the table.
func (t *table) print(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 1, ' ', 0)
	line := func(cells ...string) { fmt.Fprintf(w, "| %s\t|\n", strings.Join(cells, "\t| ")) }
	line(append([]string{"Measure", "Target"}, t.columns...)...)
	line(slices.Repeat([]string{"---"}, 2+len(t.columns))...)
	for _, r := range t.rows {
		cells := []string{r.name, r.target}
		for column := range t.columns {
			cells = append(cells, r.cells[column])
		}
		line(cells...)
	}
	fmt.Fprintln(w)
	*t = table{}
	return w.Flush()
}
