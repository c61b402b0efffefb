package evaluate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"text/template"

	"github.com/topospread/topospread/internal/manifest"
)

// GoTemplate fills in a template of an Argo CD ApplicationSet. options are those of [template.Template.Option].
func GoTemplate(ctx context.Context, text string, options []string, parameters *manifest.Node) (string, error) {
	a := runUntil(ctx, request{Source: text, GoTemplate: &goTemplate{options, parameters.AppendJSON(nil)}})
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case a.Err != nil:
		return "", errors.New(a.Err.Message)
	}
	return a.Text, nil
}

// A goTemplate is the part of a request that only [GoTemplate] has. Its Parameters are JSON.
type goTemplate struct {
	Options    []string
	Parameters []byte
}

func (g *goTemplate) fill(text string) answer {
	parsed, err := template.Must(withFunctions().Clone()).Option(g.Options...).Parse(text)
	if err != nil {
		return failure(err.Error())
	}
	var data map[string]any // a template takes whatever its parameters hold
	if err := json.Unmarshal(g.Parameters, &data); err != nil {
		return failure("a generator's element is not a map: " + err.Error())
	}
	out := &cappedText{}
	if err := parsed.Execute(out, data); err != nil {
		return failure(err.Error())
	}
	return answer{Text: out.String()}
}

var withFunctions = sync.OnceValue(func() *template.Template { return template.New("").Funcs(argoFunctions()) })

// cappedText refuses more than any object could hold.
type cappedText struct{ strings.Builder }

func (c *cappedText) Write(p []byte) (int, error) {
	if c.Len()+len(p) > manifest.MaxObjectSize {
		return 0, fmt.Errorf("its template makes more text than the limit of %d MiB", manifest.MaxObjectSize>>20)
	}
	return c.Builder.Write(p)
}
