package web

import (
	"context"
	"flag"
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

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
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
	program := testenv.Program(t, "chromium")
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.Env("HOME="+t.TempDir()),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.WSURLReadTimeout(time.Minute))
	ctx, expire := context.WithTimeout(context.Background(), 3*time.Minute)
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

func TestAPersonInABrowser(t *testing.T) {
	t.Parallel()
	testenv.Costly(t, "it drives a browser")
	b, s := newBrowser(t), demoSite(t, hostile)
	hash := s.propose(hostile, true)

	b.load(chromedp.Navigate(s.url + "/findings"))
	b.load(write("token", "wrong\r"))
	require.Contains(t, b.text(), "not this server's token")
	b.load(write("token", s.Token+"\r"))
	require.Equal(t, s.url+"/findings", b.value("location"))
	assert.Empty(t, b.value("document.cookie"))

	b.load(write("q", "owned\r"))
	require.Equal(t, "1", b.value("document.querySelectorAll('a.title').length"))
	b.load(click("a.title"))
	assert.Contains(t, b.text(), hostile)
	assert.Equal(t, "0", b.value("document.scripts.length + document.images.length"))

	b.load(write("reason", "known"), click("button[value=mute]"))
	assert.Contains(t, b.text(), "on the page: known")
	assert.Contains(t, s.get("/v1/findings?status=muted").body, s.findingWith("<script>").ID)
	b.load(click("button[value=unmute]"))
	b.load(click("button[value=resolve]"))
	assert.Contains(t, s.get("/v1/findings?status=resolved").body, s.findingWith("<script>").ID)

	b.load(click("nav a[href='/fixes']"))
	b.load(click("a.title"))
	assert.Equal(t, "+\t"+hostile, b.value("document.querySelector('tr.add').lastChild.textContent"))
	b.load(write("token", s.Token+"\r"), write("reason", "read it"), click("button[value=approve]"))
	log := s.audit(hash)
	require.Len(t, log, 2)
	assert.Equal(t, []any{proposal.Approved, "page", "read it"}, []any{log[1].State, log[1].Via.String(), log[1].Reason.String()})
	assert.EqualValues(t, 1, s.syncs.Load())

	file := filepath.Join(t.TempDir(), "report.html")
	require.NoError(t, os.WriteFile(file, []byte(s.get("/report.html").body), 0o600))
	views := map[string]string{"file": (&url.URL{Scheme: "file", Path: filepath.ToSlash(file)}).String()}
	for name, path := range s.views(hash) {
		views[name] = s.url + path
	}
	require.NoError(t, chromedp.Do(b.ctx, chromedp.EmulateViewport(360, 740)))
	for name, address := range views {
		b.load(chromedp.Navigate(address))
		assert.Equal(t, "14px", b.value("getComputedStyle(document.body).fontSize"), "the policy lets %s have its style", name)
		assert.Equal(t, "true", b.value("document.documentElement.scrollWidth <= innerWidth"), "%s fits a phone", name)
	}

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
