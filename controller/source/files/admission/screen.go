package admission

import (
	"context"
	"encoding/json"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
)

// A screen remembers at most this many values, and no long ones.
const rememberedValues, rememberedBytes = 256, 4 << 10

// A screen passes the values that break no CEL rule, at one place in a schema and below.
// Evaluating those rules is half the cost of loading a route, yet most routes are alike in
// the fields that any one place's rules read, so each place remembers what it has passed.
// A nil screen passes everything.
type screen struct {
	own    *cel.Validator // without those of the places below
	read   *view
	passed *lru.Cache[string, int64] // what the rules cost, by what they could read

	fields         map[string]*screen
	items, entries *screen
}

func newScreen(v *cel.Validator) *screen {
	if v == nil {
		return nil
	}
	s := &screen{fields: map[string]*screen{}, items: newScreen(v.Items), entries: newScreen(v.AdditionalProperties)}
	for name, field := range v.Properties {
		s.fields[name] = newScreen(&field)
	}
	if len(v.Schema.XValidations) > 0 {
		own, rules := *v, ""
		own.Items, own.Properties, own.AdditionalProperties = nil, nil, nil
		for _, rule := range v.Schema.XValidations {
			rules += rule.Rule + "\n"
		}
		s.own, s.read, s.passed = &own, newView(v.Schema, rules), must(lru.New[string, int64](rememberedValues))
	}
	return s
}

// passes takes the rules' cost out of the budget, as the API server does.
func (s *screen) passes(value any, budget *int64) bool {
	if s == nil {
		return true
	}
	ok := s.own == nil || s.passesOwn(value, budget)
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			ok = ok && s.items.passes(item, budget)
		}
	case map[string]any:
		for name, item := range value {
			ok = ok && s.fields[name].passes(item, budget) && s.entries.passes(item, budget)
		}
	}
	return ok
}

func (s *screen) passesOwn(value any, budget *int64) bool {
	key, err := json.Marshal(s.read.of(value))
	if err != nil {
		return false
	}
	cost, known := s.passed.Get(string(key))
	if !known {
		broken, left := s.own.Validate(context.Background(), nil, nil, value, nil, *budget)
		if len(broken) > 0 {
			return false
		}
		if cost = *budget - left; len(key) <= rememberedBytes {
			s.passed.Add(string(key), cost)
		}
	}
	*budget -= cost
	return *budget > 0
}

// A view hides the fields that some rules never name. They could read one only by
// comparing whole objects, which a test shows that none does. A nil view hides nothing.
type view struct {
	hidden map[string]bool
	fields map[string]*view
	items  *view
}

func newView(schema *structural.Structural, rules string) *view {
	if schema == nil {
		return nil
	}
	v := &view{hidden: map[string]bool{}, fields: map[string]*view{}, items: newView(schema.Items, rules)}
	for name, field := range schema.Properties {
		spelledOtherwise := strings.ContainsAny(name, "_.-/") // CEL escapes these
		if v.hidden[name] = !spelledOtherwise && !strings.Contains(rules, name); !v.hidden[name] {
			v.fields[name] = newView(&field, rules)
		}
	}
	return v
}

func (v *view) of(value any) any {
	if v == nil {
		return value
	}
	switch value := value.(type) {
	case []any:
		shown := make([]any, len(value))
		for i, item := range value {
			shown[i] = v.items.of(item)
		}
		return shown
	case map[string]any:
		shown := map[string]any{}
		for name, item := range value {
			if !v.hidden[name] {
				shown[name] = v.fields[name].of(item)
			}
		}
		return shown
	}
	return value
}
