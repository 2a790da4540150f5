package shared

import (
	"fmt"
	"strconv"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
)

// These are parts of [guardFindings]. They keep a reporter from using a finding's [ledger.Members] to hide another login's news.

// membersIn returns the SQL for a table of the members in a column. It fails for JSON of another shape.
func membersIn(column, alias string) string {
	return fmt.Sprintf(`jsonb_to_recordset(nullif(%s, '')::jsonb -> 'list')
		AS %s (id text, slot text, was text, login text, revision bigint, last_seen bigint, session boolean, closed boolean)`, column, alias)
}

// checkMembers refuses what [guardMembers] could not read later, when that would fail another login's write.
var checkMembers = `PERFORM (nullif(NEW.members, '')::jsonb ->> 'before')::bigint, count(*) FROM ` + membersIn("NEW.members", "sent") + `;`

// guardMembers is for a finding that other logins show. Its members stay, but for sessions that have become history,
// and only a person's resolution closes them. A further one is kept only if it is news: it comes with a change of status,
// of which the workers will notify, and it is marked with its login. The variable clock is the server's time in milliseconds.
var guardMembers = `
	IF NEW.members <> OLD.members OR OLD.members = '' THEN
		turns := NEW.revision > OLD.revision AND NEW.mark IN ('escalating', 'regressed');
		SELECT coalesce(jsonb_agg(jsonb_strip_nulls(to_jsonb(m))), '[]'), bool_or(m.revision = NEW.revision) INTO list, brings FROM (
			SELECT DISTINCT ON (id) id, had.was,
				CASE WHEN had IS NULL THEN sent.slot ELSE had.slot END AS slot,
				CASE WHEN had IS NULL THEN sent.session ELSE had.session END AS session,
				CASE WHEN had IS NULL THEN current_user ELSE had.login END AS login,
				CASE WHEN turns AND sent.revision = NEW.revision THEN sent.revision ELSE had.revision END AS revision,
				greatest(had.last_seen, least(coalesce(sent.last_seen, 0), clock + ` + historyMillis + `)) AS last_seen,
				CASE WHEN sent IS NULL THEN had.closed
					ELSE sent.closed AND had.id IS NOT NULL AND (had.closed OR OLD.mark = 'resolved' AND OLD.resolution <> '') END AS closed
			FROM ` + membersIn("OLD.members", "had") + ` FULL JOIN ` + membersIn("NEW.members", "sent") + ` USING (id)
			WHERE CASE WHEN had IS NULL THEN turns AND sent.revision = NEW.revision
				ELSE sent.id IS NOT NULL OR had.session IS NOT TRUE OR had.last_seen > clock - ` + historyMillis + ` END
			ORDER BY id) m;
		NEW.members := jsonb_build_object('list', list, 'before', CASE
			WHEN OLD.members <> '' THEN (OLD.members::jsonb ->> 'before')::bigint
			WHEN OLD.last_seen > 0 THEN OLD.last_seen / 1000
			ELSE OLD.recorded_at END);
		IF turns AND brings THEN -- a turn that is dated long ago would not be told
			NEW.marked_at := greatest(NEW.marked_at, clock - 3600000);
		END IF;
	END IF;`

var historyMillis = strconv.FormatInt(ledger.HistoryAfter.Milliseconds(), 10)
