// Package compatibility_test holds the project to its promise of compatibility.
package compatibility_test

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/topospread/topospread/cue"
	"github.com/topospread/topospread/internal/cli"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/spread/lint"
	"github.com/topospread/topospread/spread/verify"
)

var update = flag.Bool("update", false, "add what is new to api.txt")

const module = "github.com/topospread/topospread"

func TestTheRecordedAPIStillStands(t *testing.T) {
	current := slices.Concat(goAPI(t), commandLine(nil))
	for _, r := range lint.Rules() {
		current = append(current, "rule "+r.ID)
	}
	for _, check := range verify.Checks() {
		current = append(current, "rule "+string(check))
	}
	for _, match := range regexp.MustCompile(`(?m)^\t\w+ += "([a-z-]+)"`).FindAllSubmatch(fixture.Must(os.ReadFile("../../text/rule/rule.go"))(t), -1) {
		current = append(current, "rule "+string(match[1]))
	}
	for _, name := range regexp.MustCompile(`(?m)^#\w+`).FindAll(cue.Schema(), -1) {
		current = append(current, "schema "+string(name))
	}
	current = slices.Compact(slices.Sorted(slices.Values(current)))

	recorded := strings.FieldsFunc(string(fixture.Must(os.ReadFile("testdata/api.txt"))(t)), func(r rune) bool { return r == '\n' })
	for _, line := range recorded {
		if !slices.Contains(current, line) {
			t.Errorf("this breaks programs that rely on: %s", line)
		}
	}
	words := manualWords(t)
	added := slices.DeleteFunc(current, func(line string) bool { return slices.Contains(recorded, line) || !isShown(line, words) })
	if *update && !t.Failed() {
		all := slices.Sorted(slices.Values(append(recorded, added...)))
		fixture.Must(0, os.WriteFile("testdata/api.txt", []byte(strings.Join(all, "\n")+"\n"), 0o600))(t)
		return
	}
	for _, line := range added {
		t.Errorf("the manual shows it, so it is frozen once it is released; record it with -update: %s", line)
	}
}

// goAPI returns a line for each exported name, field and method of the public packages.
func goAPI(t *testing.T) (lines []string) {
	exports := map[string]string{}
	listing := fixture.Must(exec.CommandContext(t.Context(), "go", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}", module+"/spread/...", module+"/cue", module+"/schema").Output())(t)
	for line := range strings.Lines(string(listing)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = file
	}
	load := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for path := range exports {
		if !strings.HasPrefix(path, module) || strings.Contains(path, "/internal/") {
			continue
		}
		scope := fixture.Must(load.Import(path))(t).Scope()
		for _, name := range slices.DeleteFunc(scope.Names(), func(name string) bool { return !token.IsExported(name) }) {
			for _, line := range describe(scope.Lookup(name)) {
				if lines = append(lines, strings.ReplaceAll("go "+line, module+"/", "")); strings.Contains(line, "/internal/") || strings.Contains(line, "cuelang.org") {
					t.Errorf("the API exposes what it should hide: %s", line)
				}
			}
		}
	}
	return lines
}

func describe(obj types.Object) []string {
	if constant, ok := obj.(*types.Const); ok && !strings.HasPrefix(obj.Name(), "Max") { // a limit may rise
		return []string{fmt.Sprint(obj, " = ", constant.Val())}
	}
	named, isNamed := obj.Type().(*types.Named)
	if _, isType := obj.(*types.TypeName); !isType || !isNamed {
		return []string{obj.String()}
	}
	lines := []string{obj.String()}
	if fields, isStruct := named.Underlying().(*types.Struct); isStruct {
		lines[0] = "type " + named.String() + " struct"
		for i := range fields.NumFields() {
			if f := fields.Field(i); f.Exported() {
				lines = append(lines, strings.TrimSpace(fmt.Sprint("field ", named, ".", f.Name(), " ", unaliased(f.Type()), " ", jsonTag.FindString(fields.Tag(i)))))
			}
		}
	}
	for method := range named.Methods() {
		if method.Exported() {
			lines = append(lines, method.String())
		}
	}
	return lines
}

var jsonTag = regexp.MustCompile(`json:"[^"]*"`)

func unaliased(t types.Type) types.Type {
	switch t := t.(type) {
	case *types.Slice:
		return types.NewSlice(unaliased(t.Elem()))
	case *types.Map:
		return types.NewMap(t.Key(), unaliased(t.Elem()))
	case *types.Alias: // to a program, it is the same type
		return t.Rhs()
	}
	return t
}

var (
	flagPattern = regexp.MustCompile(`(?m)^  (-\w, | {4})(--[a-z-]+)( [a-z-]+(?:\|[a-z-]+)+)?`)
	// A list of commands stands under a heading, each with its summary.
	commandPattern = regexp.MustCompile(`(?m)^  ([a-z][a-z-]*) +[A-Z]`)
)

// commandLine returns a line for each command under path, each flag, and each word that a flag takes.
func commandLine(path []string) (lines []string) {
	var help strings.Builder
	cli.Run(append(slices.Clip(path), "--help"), nil, &help, io.Discard)
	command := strings.Join(append([]string{"topospread"}, path...), " ")
	for _, match := range flagPattern.FindAllStringSubmatch(help.String(), -1) {
		lines = append(lines, command+" "+match[2])
		if short := strings.Trim(match[1], ", "); short != "" {
			lines = append(lines, command+" "+match[2]+" or "+short)
		}
		for word := range strings.FieldsFuncSeq(match[3], func(r rune) bool { return r == '|' || r == ' ' }) {
			lines = append(lines, command+" "+match[2]+"="+word)
		}
	}
	for _, match := range commandPattern.FindAllStringSubmatch(help.String(), -1) {
		if name := match[1]; name != "help" && name != "completion" {
			lines = append(lines, commandLine(append(slices.Clip(path), name))...)
		}
	}
	return lines
}
