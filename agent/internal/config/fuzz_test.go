package config

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func FuzzLoad(f *testing.F) {
	f.Add(Starter)
	f.Add(regexp.MustCompile(`(?m)^# ?(\[|\w+ = )`).ReplaceAllString(Starter, "$1"))
	for _, text := range []string{
		"schedule = '@every 5m'\n[model]\nname = 'm'\ntimeout = '1d2h'\ntemperature = 0.5", "model = {name = 'm', retries = 1}\r\nsources.paths = ['~/a']",
		"[[command]]\nname = 'a'\nargs = ['./x']\noutput_limit = '2MiB'", "[[notify]]\ntype = 'desktop'\nquiet_hours = '22:00-07:00'",
		"[[rule]]\nname = 'r'\npattern = 'a+'", "[[probe]]\nname = 'p'\ntcp = 'localhost:1'", "\xff\xfea\x00=\x00",
	} {
		f.Add(text)
	}
	path := filepath.Join(f.TempDir(), "c.toml")
	f.Fuzz(func(t *testing.T, text string) {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		cfg, err := Load(path, env{"HOME": testHome}.get)
		if err == nil {
			_, err = ParseSchedule(cfg.Schedule)
			require.NoError(t, err)
			require.Positive(t, cfg.Model.Timeout.Duration)
			return
		}
		require.ErrorAs(t, err, new(invalidError))
		place, found := strings.CutPrefix(err.Error(), path+":")
		if len(text) <= maxFileBytes {
			require.True(t, found, "%v names no line", err)
			var line int
			_, err = fmt.Sscanf(place, "%d:", &line)
			require.NoError(t, err)
			require.LessOrEqual(t, line, 1+strings.Count(text, "\n")+strings.Count(text, "\r"))
		}
	})
}

func FuzzDuration(f *testing.F) {
	for _, text := range []string{"90s", "7d", "1.5d12h", "-1h", "99999d2000000h", "1d.5h", "1d0"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var d Duration
		err := d.UnmarshalText([]byte(text))
		if want, plainErr := time.ParseDuration(text); plainErr == nil {
			require.NoError(t, err)
			require.Equal(t, want, d.Duration)
		} else if err == nil {
			count, _, _ := strings.Cut(text, "d")
			days, err := strconv.ParseFloat(count, 64)
			require.NoError(t, err)
			require.GreaterOrEqual(t, d.Hours()/24, days-1e-6)
		}
	})
}

func FuzzSchedule(f *testing.F) {
	for _, text := range []string{"@every 10m", "@daily", "*/15 8-17 * * *", "TZ=UTC 0 3 1-31 * 1", "0 0 30 2 *", "TZ="} {
		f.Add(text, uint16(400))
	}
	f.Fuzz(func(t *testing.T, text string, day uint16) {
		schedule, err := ParseSchedule(text)
		if err != nil || strings.Contains(text, "TZ=") { // a zone may skip the hour
			return
		}
		first := schedule.Next(time.Date(2026, 1, int(day), 0, 0, 0, 0, time.UTC))
		gap := schedule.Next(first).Sub(first)
		require.GreaterOrEqual(t, gap, minInterval)
		require.LessOrEqual(t, gap, maxInterval)
	})
}

func FuzzDigestSchedule(f *testing.F) {
	for _, text := range []string{"off", " nightly ", "weekly", "0 8 * * MON-FRI", "@every 72h", "0 0 29 2 *", "CRON_TZ="} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		schedule, err := Digest{text}.Parse()
		switch {
		case err != nil:
			require.ErrorContains(t, err, strconv.Quote(text))
		case schedule == nil:
			require.Contains(t, []string{"", "off"}, strings.TrimSpace(text))
		default:
			began := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
			require.GreaterOrEqual(t, schedule.Next(began).Sub(began), time.Second, "a digest would be due in every cycle")
		}
	})
}
