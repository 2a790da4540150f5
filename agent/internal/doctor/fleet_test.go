package doctor

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fleet/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/fleet/shared"
)

// The command line's tests take doctor through a real database. These are the findings that one on loopback cannot give.
func TestWhatIsUnsafeInAFleetIsWarnedOf(t *testing.T) {
	checked := func(check func(*exam)) results {
		got := results{}
		e := &exam{Exam: Exam{Getenv: func(string) string { return "short" }, Each: func(c Check) { got[c.Area] = append(got[c.Area], c) }}}
		var err error
		e.redactor, err = config.Default().Redactor(func(string) string { return "" })
		require.NoError(t, err)
		check(e)
		return got
	}
	checked(func(e *exam) { e.fleetTLS(postgres.Exam{}) }).require(t, Fleet, Warning, "unencrypted")
	checked(func(e *exam) { e.fleetTLS(postgres.Exam{Encrypted: true}) }).require(t, Fleet, Warning, "any certificate")
	checked(func(e *exam) { e.fleetTLS(postgres.Exam{Encrypted: true, Verified: true}) }).require(t, Fleet, OK, "trusts")
	checked((*exam).fleetPassword).require(t, Fleet, Warning, "too short")
	checked(func(e *exam) {
		e.cfg.Model.Name = "m"
		e.fleetRole(shared.Exam{})
	}).require(t, Fleet, Warning, "stay idle")
}

func TestWithoutAFleetNoneIsMentioned(t *testing.T) {
	require.Empty(t, examine(t, Exam{}, "", nil)[Fleet])
}
