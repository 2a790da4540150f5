package claude

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// registration is a file sessions/PID.json. A clean exit removes it, but nothing removes that of a killed process.
type registration struct {
	path, session, status, waitingFor string
	pid                               int
	// start is the process's start in the system's own terms, and domain says where its pid has a meaning.
	start, domain                 string
	started, updated, statusSince time.Time
}

func readRegistration(path string) registration {
	content := readSmall(path)
	if !jsonview.Valid(content) {
		return registration{}
	}
	file := jsonview.Loose(string(content))
	started := transcript.Time(file.Get("startedAt"))
	return registration{
		path: path, session: file.Get("sessionId").Str(), status: file.Get("status").Str(), pid: int(file.Get("pid").Int()),
		start: file.Get("procStart").Str(), domain: file.Get("pidDomain").Str(),
		waitingFor: file.Get("waitingFor").Str(), statusSince: transcript.Time(file.Get("statusUpdatedAt")),
		started: started, updated: cmp.Or(transcript.Time(file.Get("updatedAt")), started),
	}
}

// writer prefers a live process, and of those one that works; then one that cannot be seen; then the last to start.
func writer(path, id string) transcript.Writer {
	projects := filepath.Dir(filepath.Dir(path))
	if filepath.Base(projects) != "projects" {
		return transcript.Writer{}
	}
	var found transcript.Writer
	var stale registration
	for _, file := range registry.files(filepath.Join(filepath.Dir(projects), "sessions"), id) {
		process := readRegistration(file)
		if process.session != id {
			continue
		}
		switch life := process.life(); {
		case life == probe.Alive && (found.Life != probe.Alive || found.Idle):
			found = process.alive()
		case life == probe.Unknown && found.Path == "":
			found = transcript.Writer{Path: file, PID: process.pid}
		case life == probe.Gone && !process.started.Before(stale.started):
			stale = process
		}
	}
	if found.Path != "" || stale.path == "" || stale.outlived(path) {
		return found
	}
	return transcript.Writer{Life: probe.Gone, Path: stale.path, PID: stale.pid}
}

// alive describes a process that is running.
func (r registration) alive() transcript.Writer {
	w := transcript.Writer{Life: probe.Alive, Path: r.path, PID: r.pid, HasStatus: r.status != "", Idle: r.status == "idle", Waiting: r.status == "waiting"}
	if w.Waiting && !r.statusSince.IsZero() {
		w.Wait = finding.Wait{Kind: finding.Approval, Since: r.statusSince}
		if r.waitingFor == "input needed" {
			w.Wait.Kind = finding.Question
		}
	}
	return w
}

func (r registration) life() probe.Life {
	if !ownDomain(r.domain) {
		return probe.Unknown
	}
	// On Linux the start is in ticks since boot, which tells a reused pid even if it is Claude Code again.
	if _, err := strconv.ParseUint(r.start, 10, 64); err == nil {
		if state, start := procStat(r.pid); start == r.start && state != "Z" {
			return probe.Alive
		} else if start != "" {
			return probe.Gone
		}
	}
	return probe.Process(r.pid, "claude")
}

// procStat returns nothing where there is no /proc, or no such process.
func procStat(pid int) (state, start string) {
	const startField = 19 // counted from the state, which follows the name
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= startField {
		return "", ""
	}
	return fields[0], fields[startField]
}

// ownDomain reads "linux:MACHINE:pid:[NAMESPACE]", "win32:HOST" or "darwin". Older versions give none.
func ownDomain(domain string) bool {
	system, rest, _ := strings.Cut(domain, ":")
	switch {
	case domain == "":
		return true
	case system == "linux" && runtime.GOOS == "linux":
		machine, namespace, _ := strings.Cut(rest, ":")
		ours, _ := os.Readlink("/proc/self/ns/pid") // what cannot be read does not match
		return namespace == ours && (machine == "" || machine == string(bytes.TrimSpace(readSmall("/etc/machine-id"))))
	case system == "win32" && runtime.GOOS == "windows":
		host, _ := os.Hostname()
		return strings.EqualFold(rest, host)
	}
	return system == runtime.GOOS
}

const (
	// outlivedBytes is how much of a transcript's end is searched for a later run.
	outlivedBytes = 256 << 10
	// statusLag allows for a status that is written a little after the records that it describes.
	statusLag = time.Minute
)

// outlived reports whether another process has run the session since this one last wrote its file. A busy process
// may not write it for hours, so a later record alone proves nothing.
func (r registration) outlived(path string) bool {
	if r.updated.IsZero() {
		return false
	}
	for line := range bytes.Lines(readEnd(path, outlivedBytes)) {
		var rec record
		whole := jsonview.Loose(string(line))
		whole.ForEach(rec.take)
		switch {
		case rec.kind == "cost-state" && transcript.Time(whole.Get("startTime")).After(r.updated):
			return true
		case !rec.at.After(r.updated) || rec.sidechain:
		case r.status == "idle" && rec.kind == "assistant" && !within(rec.at, r.updated, statusLag):
			return true
		case rec.denial == "interrupted" && !within(rec.at, r.started, statusLag): // sooner, it is this process's own resume
			return true
		}
	}
	return false
}

// indexAge is how long an index serves while its folder seems unchanged. A process changes session without renaming its file.
const indexAge = 2 * time.Second

// registry spares each of thousands of sessions from reading every process's file.
var registry = index{folders: map[string]listing{}}

type index struct {
	mutex   sync.Mutex
	folders map[string]listing
}

type listing struct {
	read, modified time.Time
	bySession      map[string][]string
}

// files returns the files in a folder that name a session. It opens only PID.json: the files beside them hold keys.
func (x *index) files(folder, id string) []string {
	info, err := os.Stat(folder)
	if err != nil {
		return nil
	}
	x.mutex.Lock()
	defer x.mutex.Unlock()
	known := x.folders[folder]
	if time.Since(known.read) > indexAge || !known.modified.Equal(info.ModTime()) {
		known = listing{modified: info.ModTime(), bySession: map[string][]string{}}
		entries, _ := os.ReadDir(folder) // if it cannot be listed, the processes are unknown
		for _, entry := range entries {
			number, isJSON := strings.CutSuffix(entry.Name(), ".json")
			if _, err := strconv.Atoi(number); isJSON && err == nil {
				process := readRegistration(filepath.Join(folder, entry.Name()))
				known.bySession[process.session] = append(known.bySession[process.session], process.path)
			}
		}
		known.read = time.Now()
		x.folders[folder] = known
	}
	return known.bySession[id]
}
