package config

import (
	"fmt"
	"math"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// Duration is written like "90s", "10m" or "7d".
type Duration struct{ time.Duration }

// leadingDays allows five digits, which is as many days as a time.Duration holds.
var leadingDays = lazy.MustCompile(`^(\d{1,5}(?:\.\d+)?)d(.*)$`)

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	days, rest := "0", string(text)
	if m := leadingDays.FindStringSubmatch(rest); m != nil {
		days, rest = m[1], "0"+m[2]
	}
	hourPerDay, _ := time.ParseDuration(days + "h") // days is digits only
	part, err := time.ParseDuration(rest)
	if err != nil {
		return fmt.Errorf(`%q is not a duration; write it like "90s", "10m" or "1h30m"`, text)
	}
	if part > math.MaxInt64-24*hourPerDay {
		return fmt.Errorf("%q is over 292 years; write a shorter duration", text)
	}
	d.Duration = 24*hourPerDay + part
	return nil
}
