package admission

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	openapi "k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"sluice.dev/sluice/controller/objects"
)

//go:embed schemas/*.json
var schemas embed.FS

// definition is one file of schemas, as genschemas writes it.
type definition struct {
	Group      string
	Namespaced bool
	Schemas    []struct {
		Versions []string
		OpenAPI  apiextensionsv1.JSONSchemaProps
	}
}

func customKinds() map[string]func() versions {
	all := map[string]func() versions{}
	for _, file := range must(schemas.ReadDir("schemas")) {
		name := strings.TrimSuffix(file.Name(), ".json")
		all[name] = sync.OnceValue(func() versions { return loadCustomKind(name) })
	}
	return all
}

func loadCustomKind(name string) versions {
	var d definition
	utilruntime.Must(json.Unmarshal(must(schemas.ReadFile("schemas/"+name+".json")), &d))
	known, goType := versions{}, goVersions[d.Group].WithKind(name)
	for _, s := range d.Schemas {
		k := &kind{d.Namespaced, validation.NameIsDNSSubdomain, compile(goType, &s.OpenAPI).decode}
		for _, version := range s.Versions {
			known[d.Group+"/"+version] = k
		}
	}
	return known
}

// customResource holds the API server's validators for one schema.
type customResource struct {
	goType    schema.GroupVersionKind
	structure *structural.Structural
	openAPI   openapi.SchemaValidator
	rules     *cel.Validator
	screen    *screen // spares valid manifests most of the rules
}

func compile(goType schema.GroupVersionKind, props *apiextensionsv1.JSONSchemaProps) *customResource {
	var internal apiextensions.JSONSchemaProps
	utilruntime.Must(apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(props, &internal, nil))
	openAPI, _, err := openapi.NewSchemaValidator(&internal)
	utilruntime.Must(err)
	structure := must(structural.NewStructural(&internal))
	rules := cel.NewValidator(structure, true, celconfig.PerCallLimit)
	return &customResource{goType, structure, openAPI, rules, newScreen(rules)}
}

// decode gives one Go type for every version, as their fields are the same.
func (c *customResource) decode(manifest map[string]any) (objects.Object, []error) {
	var errs []error
	for _, path := range pruning.PruneWithOptions(manifest, c.structure, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}) {
		errs = append(errs, fmt.Errorf("unknown field %q", path))
	}
	if c.goType.Kind == edgePolicyKind {
		errs = append(errs, asErrors(blanks(field.NewPath("spec"), manifest["spec"]))...)
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(manifest, c.structure)
	defaulting.Default(manifest, c.structure)
	if invalid := c.validate(manifest); len(invalid) > 0 {
		errs = append(errs, asErrors(invalid)...)
		delete(manifest, "spec") // so that only the metadata is left to complain about
	}
	manifest["apiVersion"] = c.goType.GroupVersion().String()
	object, typeErrs := decodeInto(must(scheme().New(c.goType)).(objects.Object), manifest)
	return object, append(errs, typeErrs...)
}

func (c *customResource) validate(manifest map[string]any) field.ErrorList {
	errs := oversized(nil, manifest, c.structure)
	if len(errs) == 0 {
		errs = openapi.ValidateCustomResource(nil, manifest, c.openAPI)
		errs = append(errs, listtype.ValidateListSetsAndMaps(nil, c.structure, manifest)...)
	}
	if !slices.ContainsFunc(errs, blocksRules) && !c.screen.passes(manifest, new(int64(celconfig.RuntimeCELCostBudget))) {
		broken, _ := c.rules.Validate(context.Background(), nil, c.structure, manifest, nil, celconfig.RuntimeCELCostBudget)
		errs = append(errs, broken...)
	}
	// The validators walk maps, so their order is random.
	slices.SortFunc(errs, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
	return errs
}

// blocksRules reports whether CEL rules, which rely on the schema's types and
// bounds, are unsafe to run after err.
func blocksRules(err *field.Error) bool {
	switch err.Type {
	case field.ErrorTypeNotSupported, field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany, field.ErrorTypeTypeInvalid:
		return true
	}
	return false
}

// must is for the embedded schemas, where only a broken build can fail.
func must[T any](value T, err error) T {
	utilruntime.Must(err)
	return value
}
