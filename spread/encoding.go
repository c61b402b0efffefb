package spread

import (
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	k8sjson "sigs.k8s.io/json"
)

// MarshalJSON writes the builder's [Spec], and null for the zero Builder.
func (b Builder) MarshalJSON() ([]byte, error) {
	spec, err := b.encodable()
	if err != nil {
		return nil, err
	}
	return json.Marshal(spec)
}

// MarshalYAML is [Builder.MarshalJSON] for the YAML libraries that do not go through JSON.
func (b Builder) MarshalYAML() (any, error) {
	spec, err := b.encodable()
	if spec == nil {
		return nil, err
	}
	return spec.MarshalYAML()
}

func (b Builder) encodable() (*Spec, error) {
	if errs := b.strandedTerms(); len(errs) > 0 || !b.hasList {
		return nil, join(errs)
	}
	return ptr.To(b.Spec()), nil
}

// MarshalYAML keeps a missing list apart from an empty one, which the YAML libraries would write alike.
func (s Spec) MarshalYAML() (any, error) {
	if s.Constraints == nil {
		return map[string]any{"constraints": nil}, nil
	}
	return map[string]any{"constraints": s.Constraints}, nil
}

// UnmarshalJSON reads a [Spec]. It refuses a field that is unknown, repeated
// or in the wrong case, and a missing list, all of which would lose
// constraints in silence. The values are checked by the final call, as a setter's are.
func (b *Builder) UnmarshalJSON(data []byte) error {
	var file *struct {
		Spec
		// Schema is how a JSON file names its schema for an editor.
		Schema string `json:"$schema"`
	}
	err := unmarshalStrictly(data, &file)
	switch {
	case err != nil:
		return err
	case file == nil: // by encoding/json's convention, null changes nothing
		return nil
	case file.Constraints == nil:
		return field.Required(constraintsPath, listIsRequired)
	}
	*b = file.Builder()
	return nil
}

// UnmarshalYAML is [Builder.UnmarshalJSON] for the YAML libraries that do not go through JSON.
func (b *Builder) UnmarshalYAML(unmarshal func(any) error) error {
	return unmarshalThroughJSON(unmarshal, b)
}

// MarshalJSON writes the constraint's [ConstraintSpec]. It fails if the constraint
// has terms to add to a workload's selector, which that type cannot express.
func (c Constraint) MarshalJSON() ([]byte, error) {
	spec, err := c.MarshalYAML()
	if err != nil {
		return nil, err
	}
	return json.Marshal(spec)
}

// MarshalYAML is [Constraint.MarshalJSON] for the YAML libraries that do not go through JSON.
func (c Constraint) MarshalYAML() (any, error) {
	if errs := New(c).strandedTerms(); len(errs) > 0 {
		return nil, join(errs)
	}
	return c.Spec(), nil
}

// UnmarshalJSON reads a [ConstraintSpec], as strictly as [Builder.UnmarshalJSON] reads a list.
func (c *Constraint) UnmarshalJSON(data []byte) error {
	var entry *ConstraintSpec
	if err := unmarshalStrictly(data, &entry); err != nil || entry == nil {
		return err
	}
	spec := Spec{Constraints: []ConstraintSpec{*entry}}
	*c = spec.Builder().constraints[0]
	return nil
}

// UnmarshalYAML is [Constraint.UnmarshalJSON] for the YAML libraries that do not go through JSON.
func (c *Constraint) UnmarshalYAML(unmarshal func(any) error) error {
	return unmarshalThroughJSON(unmarshal, c)
}

func unmarshalStrictly[T any](data []byte, into *T) error {
	strictErrs, err := k8sjson.UnmarshalStrict(data, into)
	if err != nil {
		return err
	}
	return errors.Join(strictErrs...)
}

func unmarshalThroughJSON(unmarshal func(any) error, into json.Unmarshaler) error {
	var value any
	if err := unmarshal(&value); err != nil {
		return err
	}
	data, err := json.Marshal(withStringKeys(value))
	if err != nil {
		return err
	}
	return into.UnmarshalJSON(data)
}

// withStringKeys converts the maps of a YAML library to those that JSON can write.
func withStringKeys(value any) any {
	switch value := value.(type) {
	case map[any]any:
		converted := make(map[string]any, len(value))
		for key, item := range value {
			converted[fmt.Sprint(key)] = item
		}
		return withStringKeys(converted)
	case map[string]any:
		for key, item := range value {
			value[key] = withStringKeys(item)
		}
	case []any:
		for i, item := range value {
			value[i] = withStringKeys(item)
		}
	}
	return value
}
