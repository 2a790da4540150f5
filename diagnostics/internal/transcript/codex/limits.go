package codex

import (
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// rateLimits reads what a subscription's token_count says of the account's usage limit. Older versions give the reset
// as a delay.
func (r *reader) rateLimits(limits jsonview.Value) {
	if !limits.IsObject() || r.Replay.Active { // copied history has false times
		return
	}
	var windows []transcript.Window
	for _, key := range [...]string{"primary", "secondary"} {
		window := limits.Get(key)
		used, resets := window.Get("used_percent"), window.Get("resets_at")
		if !used.IsNumber() {
			continue
		}
		w := transcript.Window{
			Limit: transcript.SafeID(limits.Get("limit_id").PeekStr()), Minutes: int(window.Get("window_minutes").Int()),
			Used: int(min(max(used.Float(), 0), 100)), Resets: r.at.Add(time.Duration(window.Get("resets_in_seconds").Int()) * time.Second),
		}
		if resets.IsNumber() {
			w.Resets = time.Unix(resets.Int(), 0).UTC()
		} else if resets.IsString() {
			w.Resets = transcript.Time(resets)
		}
		windows = append(windows, w)
	}
	if windows != nil {
		r.say(transcript.Event{Type: transcript.Quota, Windows: windows})
	}
}
