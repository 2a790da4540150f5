package shared

import (
	"fmt"

	"github.com/snagwatch/snagwatch/agent/internal/fleet/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
)

// A host belongs to the login that it reports with. A reporter writes the rows of its login's hosts, and what belongs to
// a finding that no other login shows. It may change a finding that others show too only as the source totals require.

var (
	anyWrite       = []string{"INSERT", "UPDATE", "DELETE"}
	insertOrUpdate = []string{"INSERT", "UPDATE"}
	updateOrDelete = []string{"UPDATE", "DELETE"}
)

// access is all that a login may write unless it is a worker. Mutes, answers and failures are here so that they can follow
// a finding that becomes a part of another.
var access = postgres.Access{
	Rights: []postgres.Right{
		{Table: "hosts", Commands: anyWrite, Before: `login IN ('', current_user)`, After: ownName},
		{Table: "sightings", Commands: anyWrite, Before: ownHost("sightings.host"), After: ownHost("sightings.host")},
		{Table: "sessions", Commands: anyWrite, Before: ownHost("sessions.host"), After: ownHost("sessions.host")},
		{Table: "findings", Commands: insertOrUpdate, Before: `true`, After: `true`}, // see guardFindings
		{Table: "findings", Commands: []string{"DELETE"}, Before: `NOT ` + shownByOthers("findings.id", counted)},
		{Table: "aliases", Commands: insertOrUpdate, Before: `login = current_user`, After: ownAlias},
		{Table: "aliases", Commands: []string{"DELETE"}, Before: `login = current_user OR ` + isShown("aliases.alias")},
		{Table: "mutes", Commands: []string{"INSERT"}, After: `false`},
		{Table: "mutes", Commands: updateOrDelete, Before: ownFinding("mutes.target"), After: ownFinding("mutes.target")},
		{
			Table: "answers", Commands: updateOrDelete, Columns: "finding_id, revision",
			Before: ownFinding("answers.finding_id"), After: ownFinding("answers.finding_id"),
		},
		{
			Table: "model_setbacks", Commands: []string{"UPDATE"}, Columns: "finding_id",
			Before: ownFinding("model_setbacks.finding_id"), After: ownFinding("model_setbacks.finding_id"),
		},
	},
	Triggers: guardFindings + guardMutes,
}

// ownName keeps a host from posing as another, as short-lived hosts of one name are shown as one.
const ownName = `login = current_user AND name <> '' AND name = split_part(host, '+', 1)
	AND NOT EXISTS (SELECT 1 FROM hosts h WHERE h.name = hosts.name AND h.login NOT IN ('', current_user))`

var ownAlias = `login = current_user AND ` + ownFinding("aliases.alias") + ` AND ` + ownFinding("aliases.finding")

// Conditions on a source total s.
const (
	counted = `s.state <> 'copied'`
	current = `s.state NOT IN ('copied', 'ended')`
)

func ownHost(host string) string {
	return `EXISTS (SELECT 1 FROM hosts h WHERE h.host = ` + host + ` AND h.login = current_user)`
}

func isShown(id string) string {
	return `EXISTS (SELECT 1 FROM sightings s WHERE s.finding = ` + id + `)`
}

func shownByOthers(id, condition string) string {
	return `EXISTS (SELECT 1 FROM sightings s WHERE s.finding = ` + id + ` AND ` + condition + ` AND NOT ` + ownHost("s.host") + `)`
}

// ownFinding is false of the keys that are no finding's id: those of rules, and that of the whole model.
func ownFinding(id string) string {
	return id + ` ~ '^[0-9a-f]+$' AND NOT ` + shownByOthers(id, "true")
}

// guardFindings keeps a reporter from making a finding of other logins quieter than its source totals say. It refuses to
// close one, and puts right the figures from which a later change of status is worked out, so that a host whose clock is a little
// behind is not refused.
var guardFindings = trigger("findings", "INSERT OR UPDATE", `
	DECLARE
		actual record;
		list jsonb;
		turns boolean;
		brings boolean;
		clock bigint := extract(epoch FROM clock_timestamp()) * 1000;
	BEGIN
		IF TG_OP = 'INSERT' AND EXISTS (SELECT 1 FROM findings WHERE id = NEW.id) THEN -- it will be an update
			RETURN NEW;
		END IF;
		`+checkMembers+`
		IF NEW.resolution <> '' THEN -- a resolution holds for what was recorded before it
			NEW.marked_at := least(NEW.marked_at, greatest(OLD.marked_at, clock));
		END IF;
		IF NEW.id <> OLD.id THEN
			RAISE insufficient_privilege USING MESSAGE = 'a finding keeps its id';
		END IF;
		IF NOT `+shownByOthers("NEW.id", counted)+` THEN
			RETURN NEW;
		END IF;
		IF NEW.mark = 'resolved' AND (NEW.mark, NEW.marked_at, NEW.resolution) IS DISTINCT FROM (OLD.mark, OLD.marked_at, OLD.resolution)
			AND (NEW.resolution <> '' OR `+shownByOthers("NEW.id", current)+`) THEN
			RAISE insufficient_privilege USING MESSAGE = 'hosts of other logins have this finding';
		END IF;
		IF NEW.mark NOT IN ('escalating', 'regressed', 'resolved') THEN
			NEW.mark := coalesce(OLD.mark, 'new');
		END IF;
		IF NEW.resolution <> '' THEN
			NEW.resolution := coalesce(OLD.resolution, '');
		END IF;
		SELECT sum(total) AS total, max(severity) AS severity, count(*) FILTER (WHERE state = 'live') AS live
			INTO actual FROM sightings WHERE finding = NEW.id;
		NEW.total := least(NEW.total, actual.total);
		NEW.severity := least(NEW.severity, actual.severity);
		NEW.live := actual.live;
		NEW.marked_count := least(NEW.marked_count, greatest(OLD.marked_count, actual.total));
		NEW.marked_at := greatest(NEW.marked_at, OLD.marked_at);
		NEW.recorded_at := greatest(NEW.recorded_at, OLD.recorded_at);
		NEW.revision := least(greatest(NEW.revision, OLD.revision), OLD.revision + 1);
		NEW.kind := '`+string(ledger.UnknownKind)+`';
		NEW.seen_in := '';
		`+guardMembers+`
		RETURN NEW;
	END`)

// guardMutes lets a reporter change nothing of a mute but its target.
var guardMutes = trigger("mutes", "UPDATE", `
	BEGIN
		OLD.target := NEW.target;
		RETURN OLD;
	END`)

// trigger returns the script that has body run before each row that a reporter writes. The function has a search path of
// its own, so that no table of the caller's stands in for the fleet's.
func trigger(table, commands, body string) string {
	return fmt.Sprintf(`
		SELECT set_config('search_path', quote_ident(current_schema()) || ', pg_temp', true);
		DROP FUNCTION IF EXISTS snagwatch_guard_%[1]s CASCADE;
		CREATE FUNCTION snagwatch_guard_%[1]s() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $body$ %[3]s $body$;
		CREATE TRIGGER snagwatch_guard BEFORE %[2]s ON %[1]s FOR EACH ROW WHEN (NOT %[4]s) EXECUTE FUNCTION snagwatch_guard_%[1]s();`,
		table, commands, body, postgres.Decides)
}
