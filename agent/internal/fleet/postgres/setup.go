package postgres

import "fmt"

// Setup returns the psql script that makes a fleet's database and roles. An administrator runs it once.
func Setup(database string) string {
	return fmt.Sprintf(`-- A worker creates the tables, asks the model, notifies, and proposes, approves and pushes fixes.
CREATE ROLE %[2]s NOLOGIN;
-- A reporter reads the fleet's findings, and writes only those of the hosts that use its login.
CREATE ROLE %[3]s NOLOGIN;
%[4]s
CREATE DATABASE %[1]s OWNER %[2]s;
REVOKE ALL ON DATABASE %[1]s FROM PUBLIC;
GRANT CONNECT ON DATABASE %[1]s TO %[3]s;
\connect %[1]s
REVOKE CREATE ON SCHEMA public FROM PUBLIC;
GRANT CREATE ON SCHEMA public TO %[2]s;

-- Two logins to start with. Give each a password, in psql with \password NAME.
-- "snagwatch fleet login NAME" prints the SQL for another.
CREATE ROLE snagwatch_hub LOGIN IN ROLE %[2]s;
CREATE ROLE snagwatch_host LOGIN IN ROLE %[3]s;
`, database, WorkerRole, ReporterRole, createDeciders)
}

// createDeciders is also a part of [Login], since a fleet may have been set up without that role.
var createDeciders = "-- A decider is a reporter that may also mute, resolve, and forget hosts, for the whole fleet.\n" +
	createRole(DeciderRole, "NOLOGIN IN ROLE "+ReporterRole)

// Login returns the psql script that makes a login, unless it exists, and adds it to a role. The name must be a plain
// identifier.
func Login(name, role string) string {
	script := fmt.Sprintf("-- Give the login a password, in psql with \\password %s.\n%sGRANT %s TO %[1]q;\n", name, createRole(name, "LOGIN"), role)
	if role == DeciderRole {
		return createDeciders + script
	}
	return script
}

func createRole(name, options string) string {
	return fmt.Sprintf("DO $$ BEGIN IF to_regrole('%q') IS NULL THEN CREATE ROLE %[1]q %s; END IF; END $$;\n", name, options)
}
