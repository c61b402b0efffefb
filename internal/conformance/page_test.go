package conformance

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/topospread/topospread/internal/conformance/program"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/manual"
)

// pageOf runs verify -o html in a folder, and returns the URL of the page.
func pageOf(t *testing.T, dir string, args ...string) string {
	t.Helper()
	page, err := program.Try(t, dir, "topospread", append([]string{"verify", "-o", "html"}, args...)...)
	if len(page) == 0 {
		t.Fatalf("verify wrote no page: %v", err)
	}
	return "file://" + program.WriteFile(t, t.TempDir(), "report.html", page)
}

// writeShops writes a folder for each of so many shops of ten workloads, with the faults that are common.
func writeShops(t *testing.T, dir string, shops int) {
	const zone = "topology.kubernetes.io/zone"
	for shop := range shops {
		namespace := strings.TrimSuffix(fmt.Sprint("shop-", shop), "-0")
		add := func(name string, replicas int, placement, budget, serviceType, host string) {
			pod := fmt.Sprintf("containers: [{name: main, readinessProbe: {tcpSocket: {port: 80}}, "+
				"env: [{name: UPSTREAM_URL, value: 'http://%s:80'}]}], %s", host, placement)
			text := fixture.Workload("Deployment", name, fmt.Sprint("replicas: ", replicas), pod)
			if budget != "" {
				text += fixture.BudgetOn(name, name, budget)
			}
			if serviceType != "" {
				spec := fmt.Sprintf("spec: {type: %s, selector: {app: %s}, ports: [{port: 80}]}", serviceType, name)
				text += fixture.Object("v1", "Service", name, spec)
			}
			text = strings.ReplaceAll(text, "metadata: {name:", "metadata: {namespace: "+namespace+", name:")
			program.WriteFile(t, dir, namespace+"/"+name+".yaml", []byte(text))
		}
		overZones := func(app string) string {
			return fixture.Spread(app, zone, "DoNotSchedule", "minDomains: 2, nodeTaintsPolicy: Honor, matchLabelKeys: [pod-template-hash]")
		}
		overNodes := func(app string) string { return fixture.Spread(app, "kubernetes.io/hostname", "DoNotSchedule", "") }
		const oneAtATime = "maxUnavailable: 1"
		add("storefront", 6, overZones("storefront"), oneAtATime, "LoadBalancer", "checkout")
		add("checkout", 3, overNodes("checkout"), oneAtATime, "ClusterIP", "payments")
		add("payments", 3, overZones("payments"), "", "ClusterIP", "")
		add("search", 3, overZones("search"), "maxUnavailable: 0", "ClusterIP", "catalog")
		for _, name := range []string{"catalog", "accounts", "images", "reviews"} {
			add(name, 3, overZones(name), oneAtATime, "ClusterIP", "")
		}
		add("mailer", 1, "", "", "", "accounts")
		add("exporter", 1, "", "", "", "")
	}
}

func folderOfShops(t *testing.T, shops int) string {
	dir := t.TempDir()
	writeShops(t, dir, shops)
	return dir
}

const (
	rows      = "#workloads tbody th b"
	openStory = ":popover-open"
)

// Each part also fails if the page makes a request, or anything comes to the console.
func TestThePageInChromium(t *testing.T) {
	manual.BuildCommand(t, root)
	chromium := startChromium(t)
	for name, test := range map[string]func(*testing.T, *browser){
		"search": searchIsInTheURL, "story": storyOpensByKeyboard, "names": awkwardNamesStayText,
		"media": fitsEveryMedium, "mishaps": mishapsAreSeen,
	} {
		t.Run(name, func(t *testing.T) { test(t, openTab(chromium, t)) })
	}
}

// pressSlash sends the key as a keyboard does. chromedp.KeyEvent would type it even if the page has taken it.
func pressSlash(b *browser) {
	call(b, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Key: "/", Text: "/"})
}

func searchIsInTheURL(t *testing.T, b *browser) {
	page := pageOf(t, folderOfShops(t, 1), ".")
	b.do(chromedp.Navigate(page))
	pressSlash(b)
	b.do(chromedp.KeyEvent("PUBLIC store"))
	if got := b.visible(rows); !slices.Equal(got, []string{"shop/storefront"}) {
		t.Errorf("typing / and two words leaves %q", got)
	}
	if url := evaluate[string](b, "location.href"); url != page+"?q=PUBLIC+store" {
		t.Errorf("the URL does not hold the search: %s", url)
	}
	for query, want := range map[string][]string{
		"PUBLIC+store":         {"shop/storefront"},
		"survives-zone+-fails": {"shop/exporter", "shop/mailer"},
		"drains+fails+catalog": {"shop/search"},
		"action:1":             {"shop/checkout"},
		"nothing":              nil,
	} {
		b.do(chromedp.Navigate(page + "?q=" + query))
		if got := slices.Sorted(slices.Values(b.visible(rows))); !slices.Equal(got, want) {
			t.Errorf("?q=%s shows %q, want %q", query, got, want)
		}
	}
	b.do(chromedp.Click(chromedp.CSS(".singles a")))
	if got := b.visible(rows); !slices.Equal(got, []string{"shop/exporter", "shop/mailer"}) {
		t.Errorf("the link to the single replicas shows %q", got)
	}
}

func storyOpensByKeyboard(t *testing.T, b *browser) {
	page := pageOf(t, root, "docs/shop.yaml")
	for _, hasScript := range []bool{true, false} {
		call(b, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: !hasScript})
		b.do(chromedp.Navigate(page))
		const focused = "document.activeElement.textContent"
		for tabs := 0; evaluate[string](b, focused) != "FAILS"; tabs++ {
			if tabs > 30 {
				t.Fatal("Tab does not reach the failure")
			}
			b.do(chromedp.KeyEvent(kb.Tab))
		}
		b.do(chromedp.KeyEvent(kb.Enter))
		story := strings.Join(b.visible(openStory), "")
		if !strings.Contains(story, "takes every ready pod") || strings.Contains(story, "survives-zone · web") != hasScript {
			t.Errorf("with script %t, the story reads:\n%s", hasScript, story)
		}
		if lost := evaluate[int](b, "document.querySelectorAll(`:popover-open .zone.down use[href='#lost']`).length"); lost != 3 {
			t.Errorf("the lost zone is drawn with %d of the 3 pods", lost)
		}
		b.do(chromedp.KeyEvent(kb.Escape))
		if len(b.visible(openStory)) > 0 || evaluate[string](b, focused) != "FAILS" {
			t.Error("Escape does not close the story and go back to its cell")
		}
	}
}

func awkwardNamesStayText(t *testing.T, b *browser) {
	const name = `<img src=x>"'&amp;{{.}}<!--`
	dir := t.TempDir()
	web := fixture.Workload("Deployment", "web", "replicas: 3", fixture.OnePerNode("web"))
	program.WriteFile(t, dir, name+"/web.yaml", []byte(web))
	program.WriteFile(t, dir, "plain/web.yaml", []byte(strings.Replace(web, "name: web", "name: "+strconv.Quote("</script>"+name), 1)+web))
	page := pageOf(t, dir, "--verbose", ".")
	b.do(chromedp.Navigate(page))
	pressSlash(b)
	b.do(chromedp.KeyEvent(name), chromedp.Reload(), chromedp.Click(chromedp.CSS("#workloads tr:not([hidden]) button")))
	for _, part := range []string{"#workloads th small", "#clusters thead", "output", openStory + " .about", openStory + " .command"} {
		if text := strings.Join(b.visible(part), "\n"); !strings.Contains(text, `<img src=x>"`) {
			t.Errorf("%s does not show the name as it is:\n%s", part, text)
		}
	}
	if elements := evaluate[int](b, "document.querySelectorAll('img, script').length"); elements != 1 {
		t.Errorf("the page has %d images and scripts, and should have only its own script", elements)
	}
}

// The other tests would pass with a browser that reports nothing.
func mishapsAreSeen(t *testing.T, b *browser) {
	page := program.WriteFile(t, t.TempDir(), "bad.html", []byte(`<img src="missing.png"><script>missing()</script>`))
	b.do(chromedp.Navigate("file://" + page))
	mishaps := strings.Join(b.takeMishaps(), "\n")
	for _, want := range []string{"asks for file:", "logs: Failed to load", "throws"} {
		if !strings.Contains(mishaps, want) {
			t.Errorf("no mishap has %q:\n%s", want, mishaps)
		}
	}
}

// changedClusters returns a folder with two clusters on given nodes, and the folder "base" to compare them with.
func changedClusters(t *testing.T) string {
	dir := t.TempDir()
	for _, folder := range []string{"eu", "us", "base/eu", "base/us"} {
		writeShops(t, dir+"/"+folder, 1)
	}
	program.WriteFile(t, dir, ".topospread.yaml", []byte("version: 1\nclusters:\n"+
		"- {name: eu, paths: [eu], zones: [3, 3, 3]}\n- {name: us, paths: [us], zones: [8, 2]}\n"))
	program.Run(t, dir, "sed", "-i", "s/replicas: 3/replicas: 1/", "us/shop/catalog.yaml", "base/eu/shop/images.yaml")
	return dir
}

// With -screenshots, this test also saves the pictures by which to judge a change to the design.
// docs/report.png is the top 712 pixels of 10-1100-top.png.
func fitsEveryMedium(t *testing.T, b *browser) {
	clusters := changedClusters(t)
	for name, page := range map[string]string{
		"1":        pageOf(t, root, "docs/shop.yaml"),
		"10":       pageOf(t, folderOfShops(t, 1), "--zones", "3,3,3", "."),
		"300":      pageOf(t, folderOfShops(t, 30), "."),
		"clusters": pageOf(t, clusters, "eu", "us"),
		"base":     pageOf(t, clusters, "--base", "base", "eu", "us"),
	} {
		for _, width := range []int64{1100, 360} {
			backgrounds := map[string]bool{}
			b.emulate("screen", "light")
			b.do(chromedp.EmulateViewport(width, 800), chromedp.Navigate(page))
			for _, colors := range []string{"dark", "light"} {
				b.emulate("screen", colors)
				backgrounds[evaluate[string](b, "getComputedStyle(document.body).backgroundColor")] = true
				b.save(fmt.Sprintf("%s-%d-%s.png", name, width, colors), chromedp.FullScreenshot(100))
			}
			if len(backgrounds) != 2 {
				t.Errorf("page %s looks the same in the dark", name)
			}
			if needed := evaluate[int64](b, "document.documentElement.scrollWidth"); needed > width {
				t.Errorf("page %s needs %d pixels in a window of %d", name, needed, width)
			}
			b.save(fmt.Sprintf("%s-%d-top.png", name, width), chromedp.CaptureScreenshot())
			b.do(chromedp.Click(chromedp.CSS("#workloads td button")))
			b.save(fmt.Sprintf("%s-%d-story.png", name, width), chromedp.CaptureScreenshot())
		}
		b.emulate("print", "dark")
		b.do(chromedp.EmulateViewport(720, 800), chromedp.Navigate(page))
		const isCutOff = "[...document.querySelectorAll('.scroll')].some(e => e.scrollHeight > e.clientHeight || e.scrollWidth > e.clientWidth)"
		if evaluate[bool](b, isCutOff) || len(b.visible("footer li")) == 0 {
			t.Errorf("in print, page %s has a table that is cut off, or a part that stays folded", name)
		}
		b.save(name+".pdf", chromedp.PrintToPDF())
	}
}

func TestThePageOf5000WorkloadsIsUnder5MB(t *testing.T) {
	manual.BuildCommand(t, root)
	page := fixture.Must(os.ReadFile(strings.TrimPrefix(pageOf(t, folderOfShops(t, 500), "."), "file://")))(t)
	t.Logf("%d bytes", len(page))
	if rows := strings.Count(string(page), "<th scope=row>"); rows != 5000 || len(page) >= 5_000_000 {
		t.Errorf("the page has %d rows and %d bytes", rows, len(page))
	}
}
