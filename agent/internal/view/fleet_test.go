package view

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func host(name, state string, lastSeen time.Time) report.Host {
	return report.Host{
		Name: name, State: state, Presence: "always", Version: redact.Const("v1.2.0"), LastSeen: lastSeen, Login: name,
		Reads: map[string]int{"claude": 1200, "json": 2},
	}
}

// inFleet is the busy report as the host "hub" has it. Its first finding is on 50 hosts, and all else on "ada".
func inFleet(t *testing.T) *report.Report {
	rep := busy(t)
	ada, db, old := host("ada", report.HostAway, rep.Now.Add(-3*time.Hour)), host("db_1", report.HostSilent, rep.Now.Add(-40*time.Minute)), host("old", report.HostReporting, rep.Now)
	ada.Presence, ada.SessionsLeftOut, old.Unreadable = "sleeps", 12, 2
	rep.Fleet = &report.Fleet{Host: "hub", Whole: true, Hosts: []report.Host{ada, db, host("hub", report.HostReporting, rep.Now), old}}
	for i := range rep.Sessions {
		rep.Sessions[i].Host = "ada"
	}
	for i := range rep.Findings {
		f := &rep.Findings[i]
		f.Hosts = []report.HostShare{{Name: "ada", Count: f.Count, LastSeen: f.LastSeen}}
		for j := range f.Evidence {
			f.Evidence[j].Host = "ada"
		}
	}
	wide := &rep.Findings[0]
	wide.Hosts, wide.Count = nil, 0
	for i := range int64(50) {
		wide.Hosts, wide.Count = append(wide.Hosts, report.HostShare{Name: fmt.Sprint("web-", i), Count: 50 - i, LastSeen: wide.LastSeen, Ended: i == 4}), wide.Count+50-i
	}
	rep.Findings = append(rep.Findings, report.Finding{Status: report.New, Hosts: []report.HostShare{{Name: "db_1", Count: 1}}, Finding: finding.Finding{
		ID: strings.Repeat("5", 32), Kind: finding.FleetSilent, Severity: finding.Warning, Count: 1, LastSeen: rep.Now, Title: redact.Const("Host db_1 has stopped reporting"),
	}})
	return rep
}

func hostList(w io.Writer, rep *report.Report, opt Options) error {
	return render.Text(w, Hosts(&report.HostList{Now: rep.Now, Hosts: rep.Fleet.Hosts}, opt), render.Terminal{})
}

func TestGoldenOfAFleet(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("commands are quoted otherwise there")
	}
	rep, opt := inFleet(t), Options{Fleet: "postgres://db/sw"}
	cutOff := &report.Report{Now: rep.Now, LastCycle: &rep.Now, Sources: rep.Sources[:1], Fleet: &report.Fleet{Host: "hub", Error: redact.Const("postgres://db/sw cannot be reached")}}
	for name, got := range map[string]string{
		"fleet.txt":          written(t, reportText, rep, opt),
		"fleet.md":           written(t, reportMarkdown, rep, opt),
		"fleet-finding.txt":  written(t, findingText, rep, opt),
		"fleet-sessions.txt": written(t, sessionsText, rep, opt),
		"fleet-cut-off.txt":  written(t, reportText, cutOff, opt),
		"hosts.txt":          written(t, hostList, rep, opt),
		"hosts-none.txt":     written(t, hostList, cutOff, opt),
	} {
		matchGolden(t, name, got)
	}
}

func TestAFleetIsWellOnlyIfEveryHostWasHeard(t *testing.T) {
	t.Parallel()
	full := inFleet(t)
	away, silent, hub, unreadable := full.Fleet.Hosts[0], full.Fleet.Hosts[1], full.Fleet.Hosts[2], full.Fleet.Hosts[3]
	down := redact.Const("down")
	for _, c := range []struct {
		want    string
		fleet   report.Fleet
		scanned bool
	}{
		{"all is well.", report.Fleet{Whole: true, Hosts: []report.Host{hub, away}}, false},
		{"no host has reported to the fleet yet.", report.Fleet{Whole: true}, false},
		{"1 host has stopped reporting.", report.Fleet{Whole: true, Hosts: []report.Host{hub, silent}}, false},
		{"1 host has stopped reporting.", report.Fleet{Hosts: []report.Host{silent}}, false},
		{"Sources could not be read on 1 host.", report.Fleet{Host: "hub", Whole: true, Hosts: []report.Host{hub, unreadable}}, true},
		{"the fleet could not be reached, so this host reports alone.", report.Fleet{Host: "hub", Error: down}, true},
		{"the fleet refuses this host, which reports alone.", report.Fleet{Host: "hub", Error: down, Refused: true}, true},
	} {
		rep, digest := report.Report{Now: full.Now, Fleet: &c.fleet}, report.Digest{Fleet: &c.fleet}
		if c.scanned {
			rep.LastCycle, rep.Sources, digest.LastCycle, digest.Sources = &full.Now, full.Sources[:1], &full.Now, 1
		}
		text := written(t, reportText, &rep, Options{})
		assert.True(t, strings.HasPrefix(text, "snagwatch: "+c.want), text)
		assert.True(t, strings.HasPrefix(Digest(&digest, Options{}).Title, "digest: "+c.want), Digest(&digest, Options{}).Title)
		assert.Equal(t, c.want == "all is well.", strings.Contains(text+Digest(&digest, Options{}).Title, "is well"), text)
		assert.NotRegexp(t, "Nothing left this machine|has been scanned yet|Last scanned", text)
	}
}

func TestCommandsKeepTheFleetAndTheHost(t *testing.T) {
	t.Parallel()
	rep := inFleet(t)
	rep.Fleet.Whole, rep.Fleet.Hosts = false, rep.Fleet.Hosts[:1]
	opt := Options{Config: "c.toml", State: "st", NeedsConfig: true}
	unquoted := func(write writer) string { return strings.ReplaceAll(written(t, write, rep, opt), `"`, "") }
	text := unquoted(reportText)
	assert.Contains(t, text, "Only host ada. It last reported 3h ago, and is away.")
	assert.Contains(t, text, "> snagwatch report --history --host ada --config c.toml --state st\n")
	assert.Regexp(t, `> snagwatch resolve \w+ --config c.toml --state st\n`, unquoted(findingText), "a decision takes no host")
	assert.Equal(t, 1, strings.Count(opt.FixCommand("list"), "--config"))

	s := finding.Session{ID: "0123456789", Host: "ada", State: "died", Command: redact.Const("claude --resume 0123456789")}
	rep.Sessions = []finding.Session{s}
	assert.Regexp(t, `(?s)on ada:\s+> claude --resume.*on ada:\s+> snagwatch checkpoint 01234567\n`, unquoted(sessionText))
	rep.Fleet.Host = "ada"
	assert.Contains(t, unquoted(sessionText), "from:\n            > snagwatch checkpoint 01234567 --config c.toml --state st\n")
}
