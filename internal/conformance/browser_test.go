package conformance

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/topospread/topospread/internal/conformance/program"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

var screenshots = flag.String("screenshots", "", "save pictures of the pages in this folder")

// A browser is one tab of Chromium.
type browser struct {
	t   *testing.T
	tab context.Context

	lock sync.Mutex
	// mishaps are the requests for anything but the page itself, and all that has come to the console.
	mishaps []string
}

// startChromium starts one that can resolve no host.
func startChromium(t *testing.T) context.Context {
	program.Require(t, "chromium")
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(fixture.Must(exec.LookPath("chromium"))(t)), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // as root, Chromium starts in no other way
	)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return fixture.Must(ctx, chromedp.Do(ctx))(t)
}

// openTab fails the test at its end if there has been a mishap.
func openTab(chromium context.Context, t *testing.T) *browser {
	b := &browser{t: t}
	tab, cancel := chromedp.NewContext(chromium, chromedp.WithListener(b.listen))
	b.tab = tab
	t.Cleanup(cancel)
	t.Cleanup(func() {
		for _, mishap := range b.takeMishaps() {
			t.Error(mishap)
		}
	})
	b.do(chromedp.EmulateViewport(1280, 800))
	return b
}

func (b *browser) listen(event any) {
	b.lock.Lock()
	defer b.lock.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		isPage := e.Type == network.ResourceTypeDocument && strings.HasPrefix(e.Request.URL, "file:")
		if !isPage && !strings.HasPrefix(e.Request.URL, "data:") {
			b.mishaps = append(b.mishaps, "the page asks for "+e.Request.URL)
		}
	case *cdplog.EventEntryAdded:
		b.mishaps = append(b.mishaps, "the browser logs: "+e.Entry.Text)
	case *runtime.EventConsoleAPICalled:
		b.mishaps = append(b.mishaps, "the page writes to the console")
	case *runtime.EventExceptionThrown:
		b.mishaps = append(b.mishaps, "the script throws: "+e.ExceptionDetails.Text)
	}
}

func (b *browser) takeMishaps() (mishaps []string) {
	b.lock.Lock()
	defer b.lock.Unlock()
	mishaps, b.mishaps = b.mishaps, nil
	return mishaps
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	fixture.Must(0, chromedp.Do(b.tab, steps...))(b.t)
}

func call[Params, Result any](b *browser, command cdp.Command[Params, Result], params Params) {
	b.t.Helper()
	fixture.Must(chromedp.Call(b.tab, command, params))(b.t)
}

func evaluate[T any](b *browser, expression string) T {
	b.t.Helper()
	return fixture.Must(chromedp.Run(b.tab, chromedp.Evaluate[T](expression)))(b.t)
}

// visible returns the text that a reader sees of each element that a selector matches.
func (b *browser) visible(selector string) []string {
	b.t.Helper()
	return evaluate[[]string](b, "[...document.querySelectorAll(`"+selector+"`)]"+
		".filter(e => e.checkVisibility()).map(e => e.innerText)")
}

// emulate takes "screen" or "print", and "light" or "dark".
func (b *browser) emulate(media, colors string) {
	b.t.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: colors}}
	call(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: media, Features: features})
}

// save keeps a picture of the whole page, or of the window, if -screenshots asks for it.
func (b *browser) save(name string, picture chromedp.Action[[]byte]) {
	b.t.Helper()
	if *screenshots != "" {
		program.WriteFile(b.t, *screenshots, name, fixture.Must(chromedp.Run(b.tab, picture))(b.t))
	}
}
