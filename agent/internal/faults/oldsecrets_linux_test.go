package faults

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnUpgradeLeavesNoCopyOfASecretThatOlderRulesMissed(t *testing.T) {
	t.Parallel()
	const fixture, line, secret = upgrades + "/first", "ERROR disk full", "MapleOtter4821"
	const leaky = line + ": sshpass -p " + secret
	const mutedID = "3b8f9f64"
	var want expectation
	require.NoError(t, json.Unmarshal([]byte(read(t, filepath.Join(fixture, expectationName))), &want))
	s := atFixedHome(t)
	s.unpack(fixture, want.Written)
	state := s.path(stateName)
	replaceInDatabase(t, filepath.Join(state, "state.db"), line, leaky)
	replaceInDatabase(t, filepath.Join(state, "ledger.db"), line, leaky)
	s.append(stateName+"/reports/"+want.Written.Format(time.DateOnly)+".md", leaky+"\n")
	holders := func() (names []string) {
		require.NoError(t, fs.WalkDir(os.DirFS(state), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && strings.Contains(read(t, filepath.Join(state, name)), secret) {
				names = append(names, name)
			}
			return err
		}))
		return names
	}
	require.Len(t, holders(), 3)

	s.date = want.Written.Add(5 * time.Minute)
	s.run("scan")
	assert.Empty(t, holders())
	assert.Contains(t, s.run("show", mutedID).stdout, "It is known.")
	assert.Empty(t, s.run("state", "check").stderr)
}

// replaceInDatabase replaces a text wherever a table holds it.
func replaceInDatabase(t *testing.T, path, from, to string) {
	db, err := sql.Open("sqlite", path)
	require.NoError(t, err)
	defer db.Close()
	var list string
	require.NoError(t, db.QueryRowContext(t.Context(), `SELECT json_group_array(json_array(t.name, c.name, c.type))
		FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.type IN ('TEXT', 'BLOB')`).Scan(&list))
	var columns [][3]string
	require.NoError(t, json.Unmarshal([]byte(list), &columns))
	for _, column := range columns {
		update := fmt.Sprintf(`UPDATE %[1]q SET %[2]q = CAST(replace(%[2]q, ?1, ?2) AS %[3]s) WHERE instr(%[2]q, ?1)`, column[0], column[1], column[2])
		_, err := db.ExecContext(t.Context(), update, from, to)
		require.NoError(t, err)
	}
}
