package crash

import "github.com/snagwatch/snagwatch/diagnostics/lazy"

const (
	outOfMemory = "out of memory"

	oomInvoked state = "invoked" // java invoked oom-killer: gfp_mask=0xcc0(GFP_KERNEL), order=0, oom_score_adj=0
	oomKilled  state = "killed"  // Out of memory: Killed process 4242 (java) total-vm:8123456kB, anon-rss:3912345kB
	// maxOOMLines bounds the kernel's report between those two, which lists every process.
	maxOOMLines = 5000
)

var (
	oomVictim = lazy.MustCompile(`(?:[Oo]ut of memory[^:]*: Kill(ed)?|Kill(ed)) process (\d+)(?:, UID \d+,)? \((.+?)\)(?:[ ,]+(?:total-vm|score).*|\.)?$`)
	oomStart  = lazy.MustCompile(`invoked oom-killer: gfp_mask`)
	// dmesg starts each line with the time since boot.
	kernelLine = lazy.MustCompile(`^(?:<\d>)?\[ *\d+\.\d+\]|\bkernel: `)
)

var oomKiller = runtime{openers: oomOpeners, machines: map[string]step{"oom": stepOOM}}

var oomOpeners = []opener{
	{clues: []string{"invoked oom-killer"}, pattern: oomStart, begin: func(t *trace, r row, _ []string) {
		t.Runtime, t.State, t.Type, t.Margin = "oom", oomInvoked, r.name(outOfMemory), 0
		t.dies()
	}},
	{clues: []string{"Killed process ", "Kill process "}, pattern: lazy.MustCompile(`(?:[Oo]ut of memory[^:]*: Kill(?:ed)? process \d+|Killed process \d+.* total-vm:).*`),
		begin: func(t *trace, r row, _ []string) {
			t.Runtime, t.State, t.Type, t.Margin = "oom", oomInvoked, r.name(outOfMemory), 0
			t.dies()
			stepOOM(t, r)
		}},
}

// stepOOM reads the kernel's report of one kill. The process that asked for memory need not be the victim.
func stepOOM(t *trace, r row) bool {
	if t.State == oomKilled {
		return contains(r.text, "oom_reaper: reaped process")
	}
	if m := r.match(oomVictim); m != nil {
		t.Top = r.name(m[4])
		t.Process.Name, t.Process.PID = t.Top, number(m[3])
		if m[1]+m[2] != "" { // Older kernels say "Kill process" first.
			t.State = oomKilled
		}
		t.quote(r)
		return true
	}
	if r.is(oomStart) || t.Lines > maxOOMLines || !r.kernel && !r.is(kernelLine) {
		return false
	}
	if contains(r.text, "oom-kill:constraint", "memory: usage ") {
		t.quote(r)
	}
	return true
}
