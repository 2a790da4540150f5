package cli

import (
	"fmt"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/pgtest"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
)

// fleetEffects holds a setting, and what is true of the fleet's tables after a scan with it and not after one without.
var fleetEffects = map[string]struct{ value, condition string }{
	"fleet.url":          {`"URL"`, `to_regclass('hosts') IS NOT NULL`},
	"fleet.host":         {`"build-7"`, `EXISTS (SELECT FROM hosts WHERE name = 'build-7')`},
	"fleet.presence":     {`"sleeps"`, `EXISTS (SELECT FROM hosts WHERE presence = 'sleeps')`},
	"fleet.silent_after": {`"2h"`, `EXISTS (SELECT FROM hosts WHERE due_at - seen_at = 7200000)`},
	"fleet.lease":        {`"3h"`, `EXISTS (SELECT FROM taken WHERE ends_at > now() + interval '2 hours')`},
}

// keepTaken copies each lease as it is taken, since none is left afterwards.
const keepTaken = `
	CREATE TABLE taken AS TABLE leases WITH NO DATA;
	CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO taken SELECT NEW.*; RETURN NEW; END';
	CREATE TRIGGER keep AFTER INSERT ON leases FOR EACH ROW EXECUTE FUNCTION keep()`

func TestEveryKeyOfAFleetChangesBehaviour(t *testing.T) {
	t.Parallel()
	testenv.Costly(t, "it makes a database for each key")
	server := pgtest.Start(t)
	for key, effect := range fleetEffects {
		t.Run(key, func(t *testing.T) {
			name := server.NewDatabase()
			url, db, w := server.URL(pgtest.Hub, name), server.Connect(pgtest.Hub, name), &world{t: t, home: t.TempDir()}
			holdsAfterScan := func() (holds bool) {
				cmd := exec.Command("snagwatch", w.args("scan")...)
				cmd.Env = []string{"HOME=" + w.home, "SNAGWATCH_FLEET_PASSWORD=" + pgtest.Password, noExitDelay}
				out, err := cmd.CombinedOutput()
				require.NoError(t, err, string(out))
				if key == "fleet.lease" {
					_, _ = db.Exec(keepTaken) // the second time it is there already
				}
				require.NoError(t, db.QueryRow(`SELECT `+effect.condition).Scan(&holds))
				return holds
			}
			// With no finding the model is never called, but its lease is taken.
			w.append("c.toml", "model.name = 'm'\nmodel.url = 'http://"+server.Address()+"'")
			value := effect.value
			if key == "fleet.url" {
				value = fmt.Sprintf("%q", url)
			} else {
				w.append("c.toml", fmt.Sprintf("fleet.url = %q", url))
			}
			assert.False(t, holdsAfterScan(), "without the key")
			w.append("c.toml", key+" = "+value)
			assert.True(t, holdsAfterScan(), "with the key")
		})
	}
}
