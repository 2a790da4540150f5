package web

import (
	"context"
	"flag"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
)

var screenshots = flag.String("screenshots", "", "save a picture of every view in this folder")

type browser struct {
	t   *testing.T
	ctx context.Context

	mu        sync.Mutex
	requested []string
}

func newBrowser(t *testing.T) *browser {
	testenv.Costly(t, "it drives a browser")
	program := testenv.Program(t, "chromium")
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.Env("HOME="+t.TempDir()),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.WSURLReadTimeout(time.Minute))
	ctx, expire := context.WithTimeout(context.Background(), 2*time.Minute)
	ctx, end := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeTab(); end(); expire() })
	b := &browser{t: t, ctx: ctx}
	require.NoError(t, chromedp.Listen(ctx, func(event any) {
		if sent, ok := event.(*network.EventRequestWillBeSent); ok {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.requested = append(b.requested, sent.Request.URL)
		}
	}))
	return b
}

// load takes steps of which the last leads to another page.
func (b *browser) load(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	_, err := chromedp.RunResponse(b.ctx, steps...)
	require.NoError(b.t, err)
}

func (b *browser) value(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	require.NoError(b.t, err)
	return value
}

func (b *browser) text() string { return b.value("document.body.innerText") }

func click(selector string) chromedp.Action[chromedp.Void] {
	return chromedp.Click(chromedp.CSS(selector))
}

func write(field, keys string) chromedp.Action[chromedp.Void] {
	return chromedp.SendKeys(chromedp.CSS("input[name="+field+"]"), keys)
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

// await waits until an expression is true in the page.
func (b *browser) await(expression string) {
	b.t.Helper()
	for deadline := time.Now().Add(time.Minute); b.value("!!("+expression+")") != "true"; time.Sleep(20 * time.Millisecond) {
		require.True(b.t, time.Now().Before(deadline), "never true: %s\n%s", expression, b.text())
	}
}

func (b *browser) awaitText(text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("document.body.innerText.includes(%q)", text))
}

func (b *browser) count(selector string) string {
	return b.value(fmt.Sprintf("document.querySelectorAll(%q).length", selector))
}

// signedInBrowser is started as --open starts one, and then goes to a page.
func signedInBrowser(t *testing.T, s *site, path string) *browser {
	b := newBrowser(t)
	b.do(chromedp.EmulateViewport(1200, 700))
	b.load(chromedp.Navigate(<-s.opened))
	require.Equal(t, s.url+"/", b.value("location"))
	b.load(chromedp.Navigate(s.url + path))
	return b
}

func TestEveryViewFitsAPhoneAndLoadsNothingFromElsewhere(t *testing.T) {
	t.Parallel()
	b, s := newBrowser(t), demoSite(t, hostile)
	hash := s.propose(hostile, true)

	b.load(chromedp.Navigate(s.url + "/findings"))
	b.load(write("token", "wrong\r"))
	require.Contains(t, b.text(), "not this server's token")
	b.load(write("token", s.Token+"\r"))
	require.Equal(t, s.url+"/findings", b.value("location"))
	assert.Empty(t, b.value("document.cookie"))

	b.load(write("q", "owned\r"))
	require.Equal(t, "1", b.count("a.title"))
	b.load(click("a.title"))
	b.do(click("button[value=mute]"))
	b.awaitText("Muted “<script>")
	assert.Contains(t, b.text(), hostile)
	assert.Equal(t, "0", b.count("main script, img"))

	file := filepath.Join(t.TempDir(), "report.html")
	require.NoError(t, os.WriteFile(file, []byte(s.get("/report.html").body), 0o600))
	views := map[string]string{"file": (&url.URL{Scheme: "file", Path: filepath.ToSlash(file)}).String()}
	for name, path := range s.views(hash) {
		views[name] = s.url + path
	}
	b.do(chromedp.EmulateViewport(360, 740))
	for name, address := range views {
		b.load(chromedp.Navigate(address))
		assert.Equal(t, "14px", b.value("getComputedStyle(document.body).fontSize"), "the policy lets %s have its style", name)
		assert.Equal(t, "true", b.value("document.documentElement.scrollWidth <= innerWidth"), "%s fits a phone", name)
		assert.Equal(t, "true", b.value("[...document.querySelectorAll('nav a')].every(a => a.getBoundingClientRect().right <= innerWidth)"), name)
	}

	b.load(chromedp.Navigate(views["fix"]))
	assert.Equal(t, "+\t"+hostile, b.value("document.querySelector('tr.add').lastChild.textContent"))
	const wrapped = `(() => {
		const range = new Range(), [lead, rest] = document.querySelector('tr.add .code').children;
		range.selectNodeContents(rest);
		const lines = [...range.getClientRects()];
		return lines.length > 1 && lines.every(line => line.left >= lead.getBoundingClientRect().right - 1);
	})()`
	assert.Equal(t, "true", b.value(wrapped), "a wrapped line of a diff keeps its indentation")

	b.mu.Lock()
	defer b.mu.Unlock()
	require.Greater(t, len(b.requested), len(views))
	for _, address := range b.requested {
		own := strings.HasPrefix(address, s.url+"/") && !strings.Contains(address, "planted")
		assert.True(t, own || address == views["file"] || strings.HasPrefix(address, "data:"), address)
	}
}

func TestScreenshots(t *testing.T) {
	if *screenshots == "" {
		t.Skip("pass -screenshots DIR to save them")
	}
	b, s := newBrowser(t), demoSite(t)
	save := func(name string) {
		for _, look := range []struct {
			name, scheme string
			width        int64
		}{{"light", "light", 1200}, {"dark", "dark", 1200}, {"phone", "light", 390}} {
			_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.scheme}}})
			require.NoError(t, err)
			require.NoError(t, chromedp.Do(b.ctx, chromedp.EmulateViewport(look.width, 600)))
			png, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(filepath.Join(*screenshots, name+"-"+look.name+".png"), png, 0o600))
		}
	}
	b.load(chromedp.Navigate(s.url))
	save("login")
	b.load(write("token", s.Token+"\r"))
	save("demo")
	for name, path := range s.views(s.propose("return total - c.amountOrZero()", true)) {
		b.load(chromedp.Navigate(s.url + path))
		save(name)
	}
}
