// Package pgtest runs a real PostgreSQL on loopback for tests.
package pgtest

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fleet/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
)

// Password is that of every login.
const Password = "correct-horse-battery"

// The logins. Hub and Host are those of [postgres.Setup].
const (
	Admin = "postgres"
	Hub   = "snagwatch_hub"
	Host  = "snagwatch_host"
	// Other is a second reporter, and Decider a member of [postgres.DeciderRole].
	Other   = "other_host"
	Decider = "oncall"
)

// Server is a cluster of a test's own, in which [postgres.Setup] has been run for the database "snagwatch".
type Server struct {
	t         testing.TB
	bin, dir  string
	port      int
	settings  []string
	process   *exec.Cmd
	processed chan struct{}
}

// Start starts a server with further settings like "fsync=on", and ends it with the test. Without PostgreSQL it skips the
// test, or fails it in CI.
func Start(t testing.TB, settings ...string) *Server {
	t.Helper()
	return start(t, t.Cleanup, settings)
}

// start hands atEnd what ends the server.
func start(t testing.TB, atEnd func(func()), settings []string) *Server {
	t.Helper()
	s := &Server{t: t, bin: find(t), settings: append([]string{"fsync=off", "shared_buffers=32MB"}, settings...)}
	var err error
	s.dir, err = os.MkdirTemp("", "pgtest-") // the folder above a test's own is closed to the server's user
	require.NoError(t, err)
	atEnd(func() {
		s.Crash()
		_ = os.RemoveAll(s.dir)
	})
	require.NoError(t, os.WriteFile(filepath.Join(s.dir, "password"), []byte(Password), 0o644))
	require.NoError(t, testenv.HandOver(s.dir))
	s.run(s.command("initdb", "--pgdata=data", "--username="+Admin, "--pwfile=password", "--auth=scram-sha-256", "--no-sync",
		"--encoding=UTF8", "--locale=C"))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s.port = listener.Addr().(*net.TCPAddr).Port
	require.NoError(t, listener.Close())
	s.Resume()

	script := []byte(postgres.Setup("snagwatch") + postgres.Login(Other, postgres.ReporterRole) + postgres.Login(Decider, postgres.DeciderRole))
	for _, login := range []string{Hub, Host, Other, Decider} {
		script = fmt.Appendf(script, "ALTER ROLE %s PASSWORD '%s';\n", login, Password)
	}
	s.Restore("postgres", script)
	return s
}

// find returns the folder of the server's programs, which Debian keeps off PATH.
func find(t testing.TB) string {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if path, err := exec.LookPath("initdb"); err == nil {
		path, err = filepath.EvalSymlinks(path)
		require.NoError(t, err)
		found = append(found, path)
	}
	if len(found) == 0 {
		testenv.Lacks(t, "needs PostgreSQL's initdb, postgres and psql")
	}
	return filepath.Dir(found[len(found)-1])
}

func (s *Server) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, name), args...)
	cmd.Dir, cmd.Env = s.dir, []string{"PATH=/usr/bin:/bin", "HOME=" + s.dir, "PGPASSWORD=" + Password}
	testenv.Unprivileged(cmd, false)
	return cmd
}

func (s *Server) run(cmd *exec.Cmd) {
	s.t.Helper()
	out, err := cmd.CombinedOutput()
	require.NoError(s.t, err, "%s", out)
}

// Address is the server's host and port.
func (s *Server) Address() string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(s.port)) }

// URL has no password.
func (s *Server) URL(login, database string) string {
	return fmt.Sprintf("postgres://%s@%s/%s", login, s.Address(), database)
}

// As says how a login reaches a database.
func (s *Server) As(login, database string) postgres.Server {
	return postgres.Server{URL: s.URL(login, database), Password: Password}
}

// Connect returns a plain connection, which ends with the test.
func (s *Server) Connect(login, database string) *sql.DB {
	s.t.Helper()
	db, err := sql.Open("pgx", s.URL(login+":"+Password, database))
	require.NoError(s.t, err)
	db.SetMaxIdleConns(0)
	s.t.Cleanup(func() { _ = db.Close() })
	return db
}

// NewDatabase returns the name of another empty database, with the rights of the first. Where the server can, it sorts text
// as in Danish, with "aa" after "z", so that SQL which leans on the order of bytes fails.
func (s *Server) NewDatabase() string {
	s.t.Helper()
	name, admin := "fleet_"+strings.ToLower(rand.Text()), s.Connect(Admin, "postgres")
	var options string
	require.NoError(s.t, admin.QueryRow(`SELECT CASE WHEN current_setting('server_version_num')::int >= 150000
		AND EXISTS (SELECT 1 FROM pg_collation WHERE collname = 'da-x-icu')
		THEN 'TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE da' ELSE '' END`).Scan(&options))
	_, err := admin.Exec(fmt.Sprintf(`CREATE DATABASE %s OWNER %s %s`, name, postgres.WorkerRole, options))
	require.NoError(s.t, err)
	_, err = admin.Exec(fmt.Sprintf(`REVOKE ALL ON DATABASE %[1]s FROM PUBLIC; GRANT CONNECT ON DATABASE %[1]s TO %s`, name, postgres.ReporterRole))
	require.NoError(s.t, err)
	return name
}

// Crash ends the server with no checkpoint and no goodbye.
func (s *Server) Crash() {
	if s.process != nil {
		// This is PostgreSQL's immediate shutdown. Windows has no such signal.
		if s.process.Process.Signal(syscall.SIGQUIT) != nil {
			_ = s.process.Process.Kill()
		}
		<-s.processed
		s.process = nil
	}
}

// Resume starts the server, and waits until it answers.
func (s *Server) Resume() {
	s.t.Helper()
	args := []string{"-D", "data", "-p", strconv.Itoa(s.port)}
	for _, setting := range slices.Concat([]string{"listen_addresses=127.0.0.1", "unix_socket_directories="}, s.settings) {
		args = append(args, "-c", setting)
	}
	log, err := os.Create(filepath.Join(s.dir, "log"))
	require.NoError(s.t, err)
	defer log.Close()
	server, ended := s.command("postgres", args...), make(chan struct{})
	server.Stderr = log
	require.NoError(s.t, server.Start())
	s.process, s.processed = server, ended
	go func() {
		_ = server.Wait()
		close(ended)
	}()
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	db := s.Connect(Admin, "postgres")
	if err := postgres.Insist(ctx, func() error { return db.PingContext(ctx) }); err != nil {
		said, _ := os.ReadFile(log.Name())
		require.NoError(s.t, err, "%s", said)
	}
}
