package postgres

import (
	"fmt"
	"strings"
)

// The roles that a host's login is a member of. A fleet works without them, with every login a worker that owns the tables.
const (
	// WorkerRole owns the tables.
	WorkerRole = "snagwatch_worker"
	// DeciderRole is a reporter for which the conditions of [Access.Rights] always hold.
	DeciderRole = "snagwatch_decider"
	// ReporterRole reads everything, and writes what [Access.Rights] allow.
	ReporterRole = "snagwatch_reporter"
)

// Decides is an SQL condition that is true for a worker or a decider.
const Decides = `(has_table_privilege('leases'::regclass, 'INSERT')
	OR coalesce(pg_has_role(to_regrole('` + DeciderRole + `')::oid, 'USAGE'), false))`

// Access is who may write what. The server enforces it, with privileges and row-level security. It is applied anew
// after each migration, so a table that it does not name is read-only to all but workers.
type Access struct {
	Rights []Right
	// Triggers is a script that makes or replaces the triggers, for rules that compare a row with its former self.
	Triggers string
}

// Right lets a reporter write some rows of a table, and a decider any.
type Right struct {
	Table string
	// Commands holds any of INSERT, UPDATE and DELETE.
	Commands []string
	// Columns, unless it is empty, lists the only columns that UPDATE may set.
	Columns string
	// Before is an SQL condition on a row that is updated or deleted, and After on one that is inserted or updated.
	// The server passes over a row that fails the first, and refuses a statement that fails the second.
	Before, After string
}

// dropPolicies runs before migrations, since a column that a policy names cannot be changed.
const dropPolicies = `DO $$ DECLARE p record; BEGIN
	FOR p IN SELECT tablename, policyname FROM pg_policies WHERE schemaname = current_schema() AND policyname LIKE 'snagwatch\_%' LOOP
		EXECUTE format('DROP POLICY %I ON %I; ALTER TABLE %2$I DISABLE ROW LEVEL SECURITY', p.policyname, p.tablename);
	END LOOP; END $$`

// scripts returns the statements that put the access in place. reporters says that their role exists.
//
// A decider has a reporter's privileges, as a member of that role, and only the policies tell the two apart. So the
// deciders' role works as soon as it is made.
func (a Access) scripts(reporters bool) []string {
	var scripts []string
	if reporters {
		scripts = append(scripts, grantReading)
	}
	secured := map[string]bool{}
	for _, right := range a.Rights {
		if !secured[right.Table] {
			secured[right.Table] = true
			scripts = append(scripts,
				`ALTER TABLE `+right.Table+` ENABLE ROW LEVEL SECURITY`,
				`CREATE POLICY snagwatch_select ON `+right.Table+` FOR SELECT USING (true)`)
		}
		for _, command := range right.Commands {
			scripts = append(scripts, right.policy(command))
			if reporters {
				scripts = append(scripts, `GRANT `+right.privilege(command)+` TO `+ReporterRole)
			}
		}
	}
	return append(scripts, a.Triggers)
}

func (r Right) policy(command string) string {
	policy := fmt.Sprintf(`CREATE POLICY snagwatch_%s ON %s FOR %s`, strings.ToLower(command), r.Table, command)
	if command != "INSERT" {
		policy += fmt.Sprintf(` USING (%s OR %s)`, Decides, r.Before)
	}
	if command != "DELETE" {
		policy += fmt.Sprintf(` WITH CHECK (%s OR %s)`, Decides, r.After)
	}
	return policy
}

func (r Right) privilege(command string) string {
	if command == "UPDATE" && r.Columns != "" {
		command += " (" + r.Columns + ")"
	}
	return command + " ON " + r.Table
}

// grantReading also takes back whatever an earlier release granted.
const grantReading = `DO $$ BEGIN EXECUTE format(
	'REVOKE ALL ON ALL TABLES IN SCHEMA %1$I FROM ` + ReporterRole + `; GRANT SELECT ON ALL TABLES IN SCHEMA %1$I TO ` + ReporterRole + `',
	current_schema()); END $$`
