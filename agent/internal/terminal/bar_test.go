package terminal

import (
	"bytes"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestBarFitsAndGivesWayToTheLog(t *testing.T) {
	var screen bytes.Buffer
	b := &bar{out: &screen}
	b.set(1<<20, 4<<20)
	for width, want := range map[int]string{40: "Reading [===          ]  25% of 4.0 MiB", 20: " 25% of 4.0 MiB", 5: " 25%"} {
		screen.Reset()
		b.draw(width, time.Second)
		assert.Contains(t, screen.String(), "\r"+want)
		assert.LessOrEqual(t, screen.Len(), width)
	}
	b.set(1, 1)
	b.draw(80, 2500*time.Millisecond)
	slog.New(aboveBar{slog.NewTextHandler(&screen, nil), b}).With("a", 1).Info("hello")
	assert.Regexp(t, "Working, 2s *\r {11}\rtime=.* a=1\n$", screen.String())
}
