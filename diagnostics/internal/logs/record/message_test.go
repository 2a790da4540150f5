package record

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTheMessageIsAllThatFollowsTheHeader(t *testing.T) {
	for line, want := range map[string]string{
		"- 1797933600 2026.12.22 #3# Dec 22 10:00:00 #3#/#3# crond[29]: job started":   "job started",
		"20261222-10:00:00:606|Meter|7| lastSync = 1797933600000##3":                   "Meter|7| lastSync = 1797933600000##3",
		"20261222-10:00:00:606|Meter|7|nextSync 2026-12-22 11:00:00 set":               "Meter|7|nextSync 2026-12-22 11:00:00 set",
		"Dec 22 10:00:00 mac pm[3]: WakeAt 1797933600 requested":                       "WakeAt 1797933600 requested",
		"Dec 22 10:00:00 mac pm[3]: NextWake 2026-12-22 11:00:00":                      "NextWake 2026-12-22 11:00:00",
		"71 node-2 disk check 1797933600 1 Snapshot 1797933000 removed":                "1 Snapshot 1797933000 removed",
		`2026-12-22 10:00:00.1 UTC [9] ERROR:  column "a" is ambiguous at character 8`: `column "a" is ambiguous`,
	} {
		var p Parser
		p.Begin(Options{}, nil, time.Date(2026, 12, 23, 0, 0, 0, 0, time.UTC))
		rec, _ := p.Parse([]byte(line))
		assert.Equal(t, want, string(rec.Message))
	}
}

func TestAFeatureThatIsNamedForFailuresIsNone(t *testing.T) {
	assert.False(t, saysFailure([]byte("enabling FPU exception support")))
	assert.True(t, saysFailure([]byte("FPU exception in the driver")))
}

func TestRecordsThatAreNotOneToALineAreNoted(t *testing.T) {
	for sample, spread := range map[string]bool{
		"[\n  {\n    \"level\": \"error\"\n  }\n]\n": true,
		`[{"severity":"ERROR"}]`:                     true,
		"{\r\n  \"msg\": \"up\"\r\n}\r\n":            true,
		`{"level":"error"}`:                          false,
		"{\n  \"name\": \"shop\"\n}\n":               false,
	} {
		var p Parser
		p.Begin(Options{}, []byte(sample), time.Time{})
		assert.Equal(t, spread, p.Spread, sample)
	}
}

func TestASettingIsNoFailure(t *testing.T) {
	for message, fails := range map[string]bool{
		"Kernel command line: console=ttyS0 reboot=k panic=1 oops=panic": false,
		"EXT4-fs (sda1): re-mounted. Opts: errors=remount-ro":            false,
		"mounted with errors=panic,discard and panic=-1":                 false,
		"mount with errors=remount-ro failed":                            true,
		`job ended, panic="index out of range"`:                          true,
		"job ended, result=panic":                                        true,
	} {
		assert.Equal(t, fails, saysFailure([]byte(message)), message)
	}
}
