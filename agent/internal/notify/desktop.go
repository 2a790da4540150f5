package notify

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/gen2brain/beeep"
)

// desktopBytes is about what a pop-up shows.
const desktopBytes = 500

// unscripted swaps characters for look-alikes. A Linux desktop reads the body as markup and notify-send reads escapes
// in it, and on Windows and macOS the library may put both texts inside a script's string.
var unscripted = strings.NewReplacer("&", "＆", "<", "‹", ">", "›", "$", "＄", "`", "'", `\`, "＼", `"`, "″")

// showing has room for the one pop-up that is on its way. The library cannot be cancelled, so one that hangs is left
// behind, and no other starts until it ends.
var showing = make(chan struct{}, 1)

var nameApp = sync.OnceFunc(func() { beeep.AppName = "snagwatch" })

func realPopUp(title, body string) error {
	nameApp()
	return beeep.Notify(title, body, "")
}

// desktop passes two texts that start with our own words, so neither can be read as a flag.
func (r route) desktop(ctx context.Context, m message) error {
	popUp := r.popUp
	if popUp == nil {
		popUp = realPopUp
	}
	select {
	case showing <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	shown := make(chan error, 1)
	go func() {
		defer func() { <-showing }()
		shown <- popUp(unscripted.Replace(m.subject()), unscripted.Replace(m.body(desktopBytes)))
	}()
	select {
	case err := <-shown:
		if err != nil {
			return fmt.Errorf("no pop-up could be shown, which needs snagwatch to run in your desktop session: %w", err)
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
