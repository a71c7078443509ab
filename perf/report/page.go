package report

import (
	"embed"
	"errors"
	"html/template"
	"io"
	"slices"
	"strings"
)

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"facts":    (*Report).facts,
	"overview": (*Report).overview,
	"grids":    Workload.grids,
	"plots":    Workload.plots,
	"bad": func(text string) bool {
		return slices.ContainsFunc([]string{"BEHIND", "MISSED", "FAILED", "failed"}, func(word string) bool { return strings.Contains(text, word) })
	},
}).ParseFS(templateFiles, "templates/*"))

// WriteHTML writes one page that needs no other file, no network and no script.
func (r *Report) WriteHTML(w io.Writer) error { return templates.ExecuteTemplate(w, "page.html", r) }

// WriteSVG draws the plots of the first workload that has any.
func (r *Report) WriteSVG(w io.Writer) error {
	for _, result := range r.Workloads {
		if plots := result.plots(); len(plots) > 0 {
			return templates.ExecuteTemplate(w, "plots.svg", map[string]any{
				"Plots": plots, "Width": plotWidth * len(plots), "Height": plots[len(plots)-1].Height(),
			})
		}
	}
	return errors.New("nothing to plot: no workload was measured at a fixed rate")
}
