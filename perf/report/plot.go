package report

import (
	"fmt"
	"math"
	"slices"
)

// The box of a plot's lines, within a drawing of plotWidth. The template has the rest.
const (
	plotWidth                          = 440
	boxLeft, boxRight, boxTop, boxFoot = 58.0, 420.0, 36.0, 236.0
	legendTop, legendStep              = 294.0, 19.0
	legendColumns                      = 3
)

// plot is a drawing of lines, with latency on a logarithmic scale.
type plot struct {
	Title, XLabel  string
	XTicks, YTicks []tick
	Lines          []line
	Left           int // of the drawing, when several are in one
}

type tick struct {
	At    float64
	Label string
}

type point struct{ X, Y float64 }

type line struct {
	Gateway string
	Points  []point
	Legend  point
}

// nines spreads out the percentiles of the tail.
func nines(percentile float64) float64 { return -math.Log10(1 - percentile/100) }

func (w Workload) plots() (plots []plot) {
	for _, p := range []plot{w.percentilePlot(), w.loadPlot()} {
		if len(p.Lines) > 0 && len(p.XTicks) > 1 {
			p.Left = plotWidth * len(plots)
			plots = append(plots, p.scaled())
		}
	}
	return plots
}

func (w Workload) percentilePlot() plot {
	p := plot{XLabel: "Percentile"}
	for _, percentile := range []float64{50, 90, 99, 99.9} {
		p.XTicks = append(p.XTicks, tick{nines(percentile), fmt.Sprint("p", percentile)})
	}
	for _, row := range w.Rows {
		if half, found := row.atHalf(); found {
			m := half.Median
			p.Title = fmt.Sprintf("%s: latency at %.0f requests/s", w.Name, half.Rate)
			p.Lines = append(p.Lines, line{Gateway: row.Gateway, Points: []point{
				{nines(50), m.P50}, {nines(75), m.P75}, {nines(90), m.P90}, {nines(95), m.P95},
				{nines(99), m.P99}, {nines(99.5), m.P995}, {nines(99.9), m.P999},
			}})
		}
	}
	return p
}

func (w Workload) loadPlot() plot {
	p := plot{Title: w.Name + ": p99 against load"}
	for _, percent := range w.percents() {
		p.XTicks = append(p.XTicks, tick{float64(percent), fmt.Sprint(percent, "%")})
	}
	for _, row := range w.Rows {
		l := line{Gateway: row.Gateway}
		for _, load := range row.Loads {
			p.XLabel = fmt.Sprintf("Share of %.0f requests/s", 100*load.Rate/float64(load.Percent))
			l.Points = append(l.Points, point{float64(load.Percent), load.Median.P99})
		}
		if row.Error == "" && len(l.Points) > 0 {
			p.Lines = append(p.Lines, l)
		}
	}
	return p
}

// scaled turns the figures into places in the drawing.
func (p plot) scaled() plot {
	p.YTicks = latencyTicks(p.latencies())
	x := scale(p.XTicks, boxLeft, boxRight, func(v float64) float64 { return v })
	y := scale(p.YTicks, boxFoot, boxTop, func(v float64) float64 { return math.Log(max(1, v)) })
	for i := range p.XTicks {
		p.XTicks[i].At = x(p.XTicks[i].At)
	}
	for i := range p.YTicks {
		p.YTicks[i].At = y(p.YTicks[i].At)
	}
	for i, l := range p.Lines {
		for j, at := range l.Points {
			l.Points[j] = point{x(at.X), y(at.Y)}
		}
		p.Lines[i].Legend = point{float64(14 + i%legendColumns*142), legendTop + float64(i/legendColumns)*legendStep}
	}
	return p
}

func (p plot) latencies() (all []float64) {
	for _, l := range p.Lines {
		all = append(all, column(l.Points, func(at point) float64 { return at.Y })...)
	}
	return all
}

// Height has room for the legend.
func (p plot) Height() float64 {
	return legendTop + math.Ceil(float64(len(p.Lines))/legendColumns)*legendStep
}

// scale puts the first tick at from and the last at to.
func scale(ticks []tick, from, to float64, warp func(float64) float64) func(float64) float64 {
	low, high := warp(ticks[0].At), warp(ticks[len(ticks)-1].At)
	return func(v float64) float64 { return math.Round(10*(from+(warp(v)-low)/(high-low)*(to-from))) / 10 }
}

// latencyTicks are round numbers of microseconds that enclose the values.
func latencyTicks(values []float64) (ticks []tick) {
	low, high := max(1, slices.Min(values)), slices.Max(values)
	steps := []float64{1, 2, 5}
	if high > 100*low {
		steps = []float64{1, 3}
	}
	for i := 0; len(ticks) < 2 || ticks[len(ticks)-1].At < high; i++ {
		at := steps[i%len(steps)] * math.Pow10(i/len(steps))
		if at <= low {
			ticks = nil
		}
		ticks = append(ticks, tick{at, duration(at)})
	}
	return ticks
}

func duration(micros float64) string {
	switch {
	case micros >= 1e6:
		return fmt.Sprint(micros/1e6, " s")
	case micros >= 1e3:
		return fmt.Sprint(micros/1e3, " ms")
	}
	return fmt.Sprint(micros, " µs")
}
