package render

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
)

var update = flag.Bool("update", false, "rewrite vocabulary.txt")

// wordingPackages are those whose strings and JSON tags reach a report.
var wordingPackages = []string{
	"internal/advise", "internal/check", "internal/explore", "internal/model", "internal/model/actor",
	"internal/report", "internal/report/*", "internal/source/audit", "internal/source/judge",
	"spread/diag", "spread/lint", "spread/sim", "spread/verify",
}

// borrowedWords reach a report from other packages.
var borrowedWords = []string{
	corev1.LabelHostname, corev1.LabelTopologyZone, corev1.LabelTopologyRegion,
	corev1.LabelFailureDomainBetaZone, corev1.LabelFailureDomainBetaRegion,
	"DoNotSchedule", "ScheduleAnyway", "PreferNoSchedule", "NoExecute", "Equal", "Exists", "NotIn", "DoesNotExist",
	"topologySpreadConstraints", "true", "false", "null", "(secret)",
}

var word = regexp.MustCompile(`[A-Za-z][\w-]{2,}\w`)

func TestVocabularyHasTheWordsOfReports(t *testing.T) {
	words := slices.Clone(borrowedWords)
	for _, pattern := range wordingPackages {
		names, _ := filepath.Glob(filepath.Join("..", "..", pattern, "*.go"))
		if len(names) == 0 {
			t.Fatalf("there is no package %s", pattern)
		}
		for _, name := range names {
			if !strings.HasSuffix(name, "_test.go") {
				words = append(words, wordsOfStrings(t, name)...)
			}
		}
	}
	slices.Sort(words)
	want := strings.Join(slices.Compact(words), "\n") + "\n"
	if *update {
		if err := os.WriteFile("vocabulary.txt", []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
		return
	}
	if diff := cmp.Diff(want, string(vocabulary)); diff != "" {
		t.Errorf("run this test with -update (-want +got):\n%s", diff)
	}
}

func wordsOfStrings(t *testing.T, name string) (words []string) {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	ast.Inspect(file, func(n ast.Node) bool {
		if literal, ok := n.(*ast.BasicLit); ok && literal.Kind == token.STRING {
			text, _ := strconv.Unquote(literal.Value)
			words = append(words, word.FindAllString(text, -1)...)
		}
		_, isImport := n.(*ast.ImportSpec)
		return !isImport
	})
	return words
}
