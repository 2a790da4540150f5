package probe

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
)

var start = time.Date(2026, 3, 2, 8, 0, 0, 0, time.UTC)

func TestShapes(t *testing.T) {
	const runs = 20
	for name, c := range map[string]struct {
		// mib is the memory after so many hours. It is judged from hour `from` to hour `to`.
		mib      func(h float64) float64
		from, to float64
		leak     bool
	}{
		"a leak":              {func(h float64) float64 { return 200 + 30*h }, 8, 48, true},
		"a slow leak":         {func(h float64) float64 { return 200 + 2*h }, 48, 120, true},
		"a leak under a saw":  {func(h float64) float64 { return 200 + 30*h + 100*math.Mod(h*2, 1) }, 10, 48, true},
		"a leak that starts":  {func(h float64) float64 { return 200 + 30*max(h-110, 0) }, 120, 130, true},
		"a leak that stopped": {func(h float64) float64 { return 200 + 30*min(h, 10) }, 14, 48, false},
		"flat":                {func(float64) float64 { return 200 }, 0, 120, false},
		"a trifling climb":    {func(h float64) float64 { return 2000 + 2*h }, 0, 48, false},
		"a quick sawtooth":    {func(h float64) float64 { return 200 + 400*math.Mod(h/0.7, 1) }, 0, 48, false},
		"a slower sawtooth":   {func(h float64) float64 { return 200 + 400*math.Mod(h/3, 1) }, 0, 48, false},
		"a known daily saw":   {func(h float64) float64 { return 200 + 400*math.Mod(h/24, 1) }, 25, 144, false},
		"a warm-up":           {func(h float64) float64 { return 800 - 600*math.Exp(-h/2) }, 0, 48, false},
		"a long warm-up":      {func(h float64) float64 { return 800 - 600*math.Exp(-h/4) }, 0, 48, false},
		"a ramp, then flat":   {func(h float64) float64 { return 200 + 200*min(h, 3) }, 0, 48, false},
		"a step":              {func(h float64) float64 { return 200 + 500*math.Floor(min(h/3, 1)) }, 0, 48, false},
	} {
		wrong, judged := 0, 0
		for seed := range uint64(runs) {
			random := rand.New(rand.NewPCG(seed, 0))
			var w watched
			for at := time.Duration(0); at.Hours() <= c.to; at += 10 * time.Minute {
				mib := c.mib(at.Hours()) + 6*random.Float64()
				if random.IntN(20) == 0 {
					mib += 300 // a burst of work
				}
				if w.add(start.Add(at), nil, int64(mib*1024), 10); at.Hours() >= c.from && w.Samples == 0 {
					if _, _, leak := w.Memory.climb(leastMemoryRise); leak != c.leak {
						wrong++
					}
					judged++
				}
			}
			assert.LessOrEqual(t, len(w.Memory.Floors), maxWindows)
		}
		assert.Positive(t, judged, name)
		assert.Zero(t, wrong, "%s, of %d", name, judged)
	}
}

func TestAClimbNeedsManyCyclesAndHoursAwake(t *testing.T) {
	for name, c := range map[string]struct {
		cycles int
		every  time.Duration
		asleep bool
		leak   bool
	}{
		"ten minutes apart":        {30, 10 * time.Minute, false, true},
		"a day apart":              {30, 24 * time.Hour, false, true},
		"many scans in one minute": {600, 100 * time.Millisecond, false, false},
		"few cycles":               {12, 6 * time.Hour, false, false},
		"mostly asleep":            {30, time.Hour, true, false},
	} {
		var w watched
		var sleeps []fold.Span
		for i := range c.cycles {
			now := start.Add(time.Duration(i) * c.every)
			if c.asleep {
				sleeps = append(sleeps, fold.Span{From: now.Add(time.Minute - c.every), To: now})
			}
			w.add(now, sleeps, 1000, int64(10+10*i))
		}
		_, _, leak := w.Descriptors.climb(leastDescriptorRise)
		assert.Equal(t, c.leak, leak, name)
	}
}
