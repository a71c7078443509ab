package admission

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/parser"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"pgregory.net/rapid"
)

// TestMain makes the property test repeatable. The command line overrides it.
func TestMain(m *testing.M) {
	utilruntime.Must(errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "500"), flag.Set("rapid.nofailfile", "true")))
	os.Exit(m.Run())
}

func compiled(kind string) (all []*customResource) {
	var d definition
	utilruntime.Must(json.Unmarshal(must(schemas.ReadFile("schemas/"+kind+".json")), &d))
	for _, s := range d.Schemas {
		all = append(all, compile(goVersions[d.Group].WithKind(kind), &s.OpenAPI))
	}
	return all
}

// A screen would miss a rule that sits under allOf, or that reads fields without naming them.
func TestRulesNameWhatTheyRead(t *testing.T) {
	for kind := range customKinds() {
		for _, c := range compiled(kind) {
			checkRules(t, c.rules)
		}
	}
}

func checkRules(t *testing.T, v *cel.Validator) {
	if v == nil {
		return
	}
	if len(v.AllOfValidators) > 0 {
		t.Errorf("there are rules under allOf: %+v", v.Schema.ValueValidation.AllOf)
	}
	for _, rule := range v.Schema.XValidations {
		runs := !strings.Contains(rule.Rule, "oldSelf") || rule.OptionalOldSelf != nil // files have no old version
		if runs && comparesObjects(rule.Rule, v.Schema) {
			t.Errorf("this may compare objects: %s", rule.Rule)
		}
	}
	checkRules(t, v.Items)
	checkRules(t, v.AdditionalProperties)
	for _, field := range v.Properties {
		checkRules(t, &field)
	}
}

func comparesObjects(rule string, schema *structural.Structural) bool {
	parsed, _ := must(parser.NewParser()).Parse(common.NewTextSource(rule))
	for _, e := range ast.MatchDescendants(ast.NavigateAST(parsed), ast.KindMatcher(ast.CallKind)) {
		switch call := e.AsCall(); call.FunctionName() {
		case operators.Equals, operators.NotEquals, operators.In:
			if !isScalar(call.Args()[0], schema) && !isScalar(call.Args()[1], schema) {
				return true
			}
		case "indexOf", "lastIndexOf", "contains", "distinct", "intersects", "equivalent":
			if len(call.Args()) == 0 || !isScalar(call.Args()[0], schema) {
				return true
			}
		}
	}
	return false
}

func isScalar(e ast.Expr, schema *structural.Structural) bool {
	switch e.Kind() {
	case ast.SelectKind:
		return !holdsObjects(schema, strings.Trim(e.AsSelect().FieldName(), "_"))
	case ast.CallKind:
		name := e.AsCall().FunctionName()
		return slices.Contains([]string{"size", "duration", "type", operators.LogicalOr, operators.Equals}, name)
	case ast.ListKind:
		return isScalar(e.AsList().Elements()[0], schema)
	}
	return e.Kind() == ast.LiteralKind
}

// holdsObjects looks at every field of that name, in the schema and below.
func holdsObjects(schema *structural.Structural, name string) bool {
	if schema == nil {
		return false
	}
	for other, field := range schema.Properties {
		if other == name && (field.Type == "object" || field.Type == "array") || holdsObjects(&field, name) {
			return true
		}
	}
	return holdsObjects(schema.Items, name)
}

// The parts are few, so that most routes meet what earlier ones left in the screen.
func TestScreenAgreesWithTheAPIServer(t *testing.T) {
	route := compiled("HTTPRoute")[0]
	rapid.Check(t, func(t *rapid.T) {
		some := func(choices ...string) string {
			return strings.Join(rapid.SliceOfN(rapid.SampledFrom(choices), 1, 2).Draw(t, "parts"), ",")
		}
		rule := func() string {
			return `{"name": "` + some("a", "b") + `",
			"matches": [` + some(`{}`, `{"path": {"value": "/a"}}`, `{"path": {"type": "Exact", "value": "/a"}}`, `{"path": {"value": "//"}}`) + `],
			"filters": [` + some(`{"type": "URLRewrite", "urlRewrite": {"path": {"type": "ReplacePrefixMatch", "replacePrefixMatch": "/"}}}`,
				`{"type": "RequestHeaderModifier", "requestHeaderModifier": {}}`, `{"type": "CORS", "cors": {}}`) + `],
			"backendRefs": [` + some(`{"name": "a", "port": 80}`, `{"name": "b", "kind": "Other"}`, `{"name": "b", "port": 81}`, `{"name": "a"}`) + `]}`
		}
		text := `{"spec": {"parentRefs": [` + some(`{"name": "a"}`, `{"name": "b"}`, `{"name": "a", "namespace": "n"}`) + `], "rules": [` + some(rule(), rule()) + `]}}`
		var manifest map[string]any
		if err := utiljson.Unmarshal([]byte(text), &manifest); err != nil {
			t.Fatal(err)
		}
		defaulting.Default(manifest, route.structure)
		broken, left := route.rules.Validate(context.Background(), nil, nil, manifest, nil, celconfig.RuntimeCELCostBudget)
		budget := int64(celconfig.RuntimeCELCostBudget)
		if passed := route.screen.passes(manifest, &budget); passed != (len(broken) == 0) || passed && budget != left {
			t.Fatalf("passed is %t with %d left, but the API server has %d left and says %v", passed, budget, left, broken)
		}
	})
}
