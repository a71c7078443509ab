package report

import (
	"reflect"
	"slices"
)

// medians takes the median of each figure on its own. T is a struct of float64.
func medians[T any](rounds []T) (result T) {
	fields := reflect.ValueOf(&result).Elem()
	for i := range fields.NumField() {
		fields.Field(i).SetFloat(median(column(rounds, func(round T) float64 { return reflect.ValueOf(round).Field(i).Float() })))
	}
	return result
}

func column[T any](rounds []T, figure func(T) float64) []float64 {
	values := make([]float64, len(rounds))
	for i, round := range rounds {
		values[i] = figure(round)
	}
	return values
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func spread(values []float64) float64 {
	if median(values) == 0 {
		return 0
	}
	return (slices.Max(values) - slices.Min(values)) / median(values)
}

// overlap reports whether the rounds leave open which of two figures is the lower.
func overlap(a, b []float64) bool {
	return min(len(a), len(b)) < 2 || slices.Min(a) <= slices.Max(b) && slices.Min(b) <= slices.Max(a)
}

// difference pairs the rounds, so that a drift of the machine cancels out.
func difference(row, other Row) *Difference {
	pairs := make([]float64, min(len(row.Rounds), len(other.Rounds)))
	if row.Error != "" || other.Error != "" || len(pairs) == 0 || other.Median.CPU == 0 {
		return nil
	}
	for i := range pairs {
		pairs[i] = row.Rounds[i].CPU - other.Rounds[i].CPU
	}
	return &Difference{Median: median(pairs), Least: slices.Min(pairs), Most: slices.Max(pairs), Share: median(pairs) / other.Median.CPU}
}
