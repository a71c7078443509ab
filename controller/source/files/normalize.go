package files

import (
	"fmt"
	"math"
)

const (
	maxDepth     = 100
	maxExpansion = 32
)

var (
	errTooDeep = fmt.Errorf("values are nested more than %d deep", maxDepth)
	errAliases = fmt.Errorf("aliases expand the document to more than %d times its size", maxExpansion)
)

// budget is how many more bytes a document may expand to. The YAML parser
// limits only the number of aliased nodes, and not their size.
type budget struct{ bytes int }

func newBudget(text []byte) *budget { return &budget{maxExpansion * len(text)} }

// normalize turns a parsed value into the one that kubectl would send.
func (b *budget) normalize(value any, depth int) (any, error) {
	text, _ := value.(string)
	if b.bytes -= 1 + len(text); b.bytes < 0 {
		return nil, errAliases
	}
	if depth > maxDepth {
		return nil, errTooDeep
	}
	switch value := value.(type) {
	case map[any]any:
		return normalizeMap(b, value, depth)
	case map[string]any:
		return normalizeMap(b, value, depth)
	case []any:
		return b.normalizeItems(value, depth)
	}
	return normalizeScalar(value)
}

func normalizeMap[K comparable](b *budget, fields map[K]any, depth int) (_ any, err error) {
	normal := make(map[string]any, len(fields))
	for key, value := range fields {
		name, ok := any(key).(string)
		if !ok {
			name = fmt.Sprint(key)
		}
		b.bytes -= len(name)
		if normal[name], err = b.normalize(value, depth+1); err != nil {
			return nil, err
		}
	}
	return normal, nil
}

func (b *budget) normalizeItems(items []any, depth int) (_ any, err error) {
	for i, item := range items {
		if items[i], err = b.normalize(item, depth+1); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func normalizeScalar(value any) (any, error) {
	switch number := value.(type) {
	case int:
		return int64(number), nil
	case uint64:
		return float64(number), nil
	case float64:
		if math.IsNaN(number) || math.IsInf(number, 0) {
			return nil, fmt.Errorf("%v is not a number that JSON can hold", number)
		}
		if whole := int64(number); float64(whole) == number {
			return whole, nil
		}
	}
	return value, nil
}
