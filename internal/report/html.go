package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"strings"
	"sync"

	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread/verify"
)

// The files html*.go turn a report into the values that the templates in the folder html show. Users' text reaches the
// page only through those templates, which escape it.

var (
	//go:embed html/*.html
	htmlFiles embed.FS
	//go:embed html/page.css
	htmlStyle string
	//go:embed html/page.js
	htmlScript string
)

var htmlTemplates = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{
		"text": phrase.Printable, "count": phrase.Count, "inc": func(i int) int { return i + 1 },
	}
	return template.Must(template.New("").Funcs(functions).ParseFS(htmlFiles, "html/*.html"))
})

// An htmlPage is all that the page shows, in its order.
type htmlPage struct {
	Version string
	Style   template.CSS
	Script  template.JS
	// Policy forbids the browser to load anything, and to run any script but ours.
	Policy string

	htmlAnswer
	Changes *htmlChanges
	// Unread are the errors of the inputs that could not be read or built.
	Unread   []string
	Findings []string
	Table    htmlTable
	Clusters *htmlClusters
	Losses   []htmlLosses
	Premises []string
	Stories  []template.HTML
}

// verdictsAsHTML prints verify's answer as one page, which needs neither a network nor its script.
func verdictsAsHTML(p Printer, r *Report) error {
	t := p.codeText(r)
	stories := newStoryBook(t)
	page := htmlPage{
		Version: p.Version, Style: template.CSS(htmlStyle), Script: template.JS(htmlScript), Policy: htmlPolicy(),
		Changes: changesInHTML(r), Findings: linesOf(t.Diagnostics(r.findingsBesideVerdicts())),
		Clusters: clustersInHTML(r), Losses: lossesInHTML(r), Premises: t.premisesInHTML(r),
	}
	if r.Err != nil {
		page.Unread = linesOf(r.Err.Error())
	}
	page.htmlAnswer = t.answerInHTML(r)
	page.Table = tableInHTML(r, page.htmlAnswer, stories)
	page.Stories = stories.written
	if stories.err != nil {
		return stories.err
	}
	html, err := executeHTML("page.html", page)
	if err != nil {
		return err
	}
	return p.answer(string(html))
}

func executeHTML[Data any](name string, data Data) (template.HTML, error) {
	var b strings.Builder
	err := htmlTemplates().ExecuteTemplate(&b, name, data)
	return template.HTML(b.String()), err
}

func htmlPolicy() string {
	sum := sha256.Sum256([]byte(htmlScript))
	return "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src 'unsafe-inline'; " +
		"script-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func linesOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

// premisesInHTML returns what the verdicts rest on, in sentences.
func (t Text) premisesInHTML(r *Report) (sentences []string) {
	for _, remark := range r.Remarks {
		sentences = append(sentences, phrase.Sentence(remark))
	}
	assumptions := assumptionsOf(r.Workloads)
	shown := atMost(assumptions, t.limit(maxPerSection))
	for _, a := range shown {
		sentences = append(sentences, a.lead+t.textOf(a, len(r.Workloads)))
	}
	if more := len(assumptions) - len(shown); more > 0 {
		sentences = append(sentences, "And "+phrase.Count(more, "more assumption")+", which --verbose lists.")
	}
	for _, premise := range r.Premises {
		sentences = append(sentences, phrase.Sentence(premise))
	}
	return sentences
}

// An htmlList is the first few of some names, and the number of the others.
type htmlList struct {
	Names []string
	More  int
}

func listInHTML(names []string, most int) htmlList {
	shown := atMost(names, most)
	return htmlList{Names: shown, More: len(names) - len(shown)}
}

// checkTitle returns a check's name as a heading, such as "survives zone".
func checkTitle(check verify.Check) string { return strings.ReplaceAll(string(check), "-", " ") }
