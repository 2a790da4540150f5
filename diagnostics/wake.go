package diagnostics

import (
	"fmt"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/snagwatch/snagwatch/diagnostics/internal/detect"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
)

// program tells one build from another, whose rules may differ.
var program = sync.OnceValue(func() string {
	path, _ := os.Executable() // if it is unknown, the version must do
	if info, ok := debug.ReadBuildInfo(); ok {
		return stampOf(path) + info.Main.Version
	}
	return stampOf(path)
})

// terms is the fingerprint of all that bears on every source's verdict. The program's own files are no part of it, since
// they differ with where a run's output goes.
func (s *Scan) terms() uint64 {
	p := s.policy
	return xxhash.Sum64(fmt.Appendf(nil, "%q %x %q %q", program(), s.settings.Redactor.Fingerprint(), p.exclude.paths, p.private.paths))
}

// undisturbed reports whether a file that was found is as it was when it fell dormant.
func (s *Scan) undisturbed(e *sleeper, file *tail.Source) bool {
	if e.is(isGone) || file.Stamp(lockings[e.format].beside) != e.stamp {
		return false
	}
	wanted := s.settings.All || file.Asked && (file.Named || s.settings.Gate)
	return !e.is(isOld) || !wanted && s.settings.Now.Sub(file.Info.ModTime()) > tail.FirstSightAge
}

// wake makes a dormant source an ordinary one. It returns nil for one of which there is neither state nor file.
func (s *Scan) wake(e *sleeper) (*source, error) {
	s.rouse(e)
	saved, err := Saved{Source: e.key}, error(nil)
	if !e.is(isOld) {
		saved, err = s.archive.Load(e.key)
	}
	if err != nil || saved.Summary == nil && e.file == nil {
		return nil, err
	}
	src, err := s.admit(saved)
	if err == nil {
		if src.file, src.covered = e.file, e.is(isCovered); e.file != nil {
			s.found[e.key] = true
		}
	}
	return src, err
}

// rouse takes a source out of the index. Its former relatives must follow, since it may be leaving their tree.
func (s *Scan) rouse(e *sleeper) {
	e.woken, s.dormant.stored = true, false
	s.disturbed = slices.AppendSeq(s.disturbed, eachName(e.names))
}

// wakeVanished notes which dormant sources the cycle covers, and wakes those of them that it should have found.
func (s *Scan) wakeVanished(covers func(path string) bool) error {
	for e := range s.dormant.all {
		if covered := e.file != nil || s.found[e.key] || covers(e.key); covered != e.is(isCovered) {
			e.set(isCovered, covered)
			s.dormant.stored = false
		}
		if e.file == nil && (e.is(isCovered) && !e.is(isGone) || s.policy.owns(e.key)) {
			if _, err := s.wake(e); err != nil {
				return err
			}
		}
	}
	return nil
}

// wakeRelated wakes and returns the sources that must be judged although their files are unchanged: those that the
// clock has come back to, that a lock or a host names, or that share a tree with one that is awake.
func (s *Scan) wakeRelated() (woken []*source, err error) {
	if s.dormant == nil {
		return nil, nil
	}
	names := slices.Collect(maps.Keys(s.hosted()))
	for _, src := range s.sources {
		names = slices.AppendSeq(names, eachName(src.names))
	}
	for folder := range s.dormant.locks {
		for _, id := range folder.locked() {
			names = append(names, nameOf(id))
		}
	}
	for _, e := range s.dormant.kin(slices.Concat(names, s.disturbed, s.notYetDormant())) {
		src, err := s.wake(e)
		if err != nil {
			return nil, err
		}
		if src != nil {
			woken = append(woken, src)
		}
	}
	return woken, nil
}

// notYetDormant names the sessions that are too recent after all, since the clock went back or a sleep came to light.
func (s *Scan) notYetDormant() (names []name) {
	sleeps := s.knownSleeps(s.hosts(s.ordered()))
	var passed *sleeper // the latest that is still dormant, which all earlier ones then are too
	for e := range s.dormant.all {
		switch {
		case e.is(isOld|isGone) || passed != nil && e.since <= passed.since:
		case detect.Dormant(e.quietSince(), s.settings.Now, sleeps):
			passed = e
		default:
			names = slices.AppendSeq(names, eachName(e.names))
		}
	}
	return names
}

// hosted returns the sessions that a host's files speak of. Those files bear on them, so they never lie dormant.
func (s *Scan) hosted() map[name]bool {
	names := map[name]bool{}
	for _, src := range s.sources {
		if log := src.summary.HostLog; log != nil {
			for id := range log.Subjects.Folders {
				names[nameOf(id)] = true
			}
		} else if roster := src.summary.Roster; roster != nil {
			for _, entry := range roster.Entries {
				names[nameOf(entry.ID)] = true
			}
		}
	}
	return names
}

// holdHosted keeps those sessions' summaries in memory, where the rules about hosts and privacy look for them.
func (s *Scan) holdHosted() error {
	names := s.hosted()
	for _, src := range s.sources {
		if src.shelved && src.namedIn(names) {
			src.held = true
			if err := s.unshelve(src); err != nil {
				return err
			}
		}
	}
	return nil
}
