package admission

import (
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// oversized finds the lists and maps that pass their schema's limit. The OpenAPI
// validator would go on to check every item, in time quadratic in their errors.
func oversized(path *field.Path, value any, schema *structural.Structural) (errs field.ErrorList) {
	if schema == nil || schema.ValueValidation == nil {
		return nil
	}
	switch value := value.(type) {
	case []any:
		if errs = atMost(path, len(value), schema.ValueValidation.MaxItems); errs != nil {
			return errs
		}
		for i, item := range value {
			errs = append(errs, oversized(path.Index(i), item, schema.Items)...)
		}
	case map[string]any:
		errs = atMost(path, len(value), schema.ValueValidation.MaxProperties)
		for name, item := range value {
			if property, ok := schema.Properties[name]; ok {
				errs = append(errs, oversized(path.Child(name), item, &property)...)
			}
		}
	}
	return errs
}

func atMost(path *field.Path, size int, limit *int64) field.ErrorList {
	if limit != nil && int64(size) > *limit {
		return field.ErrorList{field.TooMany(path, size, int(*limit))}
	}
	return nil
}
