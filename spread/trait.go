package spread

import (
	"bytes"
	"encoding/json"
)

// Parameter returns the properties of the KubeVela topologyspreadconstraints
// trait as JSON, {"constraints":[...]}. It fails as [Builder.Build] does.
func (b Builder) Parameter() ([]byte, error) {
	return b.encode(`{"constraints":`, `}`)
}

// Patch returns the JSON patch that the trait renders from [Builder.Parameter]:
// {"spec":{"template":{"spec":{"topologySpreadConstraints":[...]}}}}. It fails
// as [Builder.Build] does.
//
// Send it as a merge patch. A strategic merge patch matches entries by
// topologyKey alone, and so corrupts a hard and a soft entry on one key. The
// path fits neither a CronJob nor a Pod; use [Builder.Apply] for those.
func (b Builder) Patch() ([]byte, error) {
	return b.encode(`{"spec":{"template":{"spec":{"topologySpreadConstraints":`, `}}}}`)
}

func (b Builder) encode(before, after string) ([]byte, error) {
	constraints, err := b.Build()
	if err != nil {
		return nil, err
	}
	out := bytes.NewBufferString(before)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(constraints); err != nil {
		return nil, err
	}
	return append(bytes.TrimSuffix(out.Bytes(), []byte("\n")), after...), nil
}
