package probe

// probe.leak: the floor of one process's resident memory, or of its descriptors, climbs steadily. Key: the probe's name
// and the resource.
//
// Look-alikes: a sawtooth, a warm-up that flattens, a single step, a restart, and many scans in a short time.
//
// A floor is the least sample of a window, which a garbage collector's swings and a burst of work leave alone. The
// thresholds are those at which the shapes in leak_test.go come apart.

import (
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxWatched is how many of a program's processes are sampled: the oldest.
	maxWatched = 8
	// A window holds at least windowSamples samples, sampleGap apart, and windowTime of waking time.
	windowSamples = 3
	sampleGap     = 50 * time.Second
	windowTime    = 29 * time.Minute // half an hour, less the drift of a schedule
	maxWindows    = 192
	// A climb is judged over the newest windows, cut into this many equal parts.
	parts = 8
	// A climb adds at least a fifth to the floor, and at least the least rise of its resource.
	riseShare           = 5
	leastMemoryRise     = 32 << 10
	leastDescriptorRise = 50
	// graceWindows is how long a climb may pause before it is over.
	graceWindows = 2
)

// watched is one process and its samples.
type watched struct {
	PID     int32     `json:"pid"`
	Program uint64    `json:"program"`
	Started time.Time `json:"started"`
	Sampled time.Time `json:"sampled"`
	// Awake and Samples measure the open window. Ends holds the Unix time at which each closed one ended.
	Awake   time.Duration `json:"awake"`
	Samples int           `json:"samples"`
	Ends    []int64       `json:"ends,omitempty"`
	// Memory is in KiB.
	Memory      gauge `json:"memory"`
	Descriptors gauge `json:"descriptors"`
}

// gauge holds the floors of one resource. A sample of 0 is one that could not be taken.
type gauge struct {
	Open   int64   `json:"open"`
	Floors []int64 `json:"floors,omitempty"`
	// Peak is the highest floor that is too old to be kept.
	Peak   int64 `json:"peak,omitempty"`
	Hidden bool  `json:"hidden,omitempty"`
}

// sample adds a sample to each process's history. A process that is new starts with none.
func sample(found []running, known []watched, now time.Time, sleeps []fold.Span) (all []watched) {
	for _, p := range found[:min(len(found), maxWatched)] {
		var w watched
		if i := slices.IndexFunc(known, func(w watched) bool { return w.PID == p.Pid && w.Started.Sub(p.started).Abs() <= startSlack }); i >= 0 {
			w = known[i]
		}
		w.PID, w.Program, w.Started = p.Pid, p.program(), p.started.UTC()
		var memory, descriptors int64
		if info, err := p.MemoryInfo(); err == nil {
			memory = int64(info.RSS >> 10)
		}
		if n, err := p.NumFDs(); err == nil {
			descriptors = int64(n)
		}
		w.add(now, sleeps, memory, descriptors)
		all = append(all, w)
	}
	return all
}

func (w *watched) add(now time.Time, sleeps []fold.Span, memory, descriptors int64) {
	if !w.Sampled.IsZero() && !now.Before(w.Sampled) {
		awake := fold.Awake(w.Sampled, now, sleeps)
		if awake < sampleGap {
			return
		}
		w.Awake += awake
	}
	w.Sampled, w.Samples = now.UTC(), w.Samples+1
	w.Memory.add(memory)
	w.Descriptors.add(descriptors)
	if w.Samples >= windowSamples && w.Awake >= windowTime {
		w.Awake, w.Samples, w.Ends = 0, 0, append(w.Ends[max(len(w.Ends)+1-maxWindows, 0):], now.Unix())
		w.Memory.closeWindow()
		w.Descriptors.closeWindow()
	}
}

func (g *gauge) add(value int64) {
	if g.Hidden = value == 0; !g.Hidden && (g.Open == 0 || value < g.Open) {
		g.Open = value
	}
}

func (g *gauge) closeWindow() {
	if len(g.Floors) == maxWindows {
		g.Peak, g.Floors = max(g.Peak, g.Floors[0]), g.Floors[1:]
	}
	g.Floors, g.Open = append(g.Floors, g.Open), 0
}

// climb returns the first and last window of the longest steady climb that is still going on.
func (g gauge) climb(leastRise int64) (first, last int, found bool) {
	for end := len(g.Floors); end >= max(len(g.Floors)-graceWindows, parts); end-- {
		for width := end / parts; width > 0; width-- {
			first = end - width*parts
			var floors []int64
			for part := range slices.Chunk(g.Floors[first:end], width) {
				floors = append(floors, slices.Min(part))
			}
			// A tooth that is no higher than an earlier one is a saw's, and a floor that has dropped has been freed.
			peak, top := slices.Max(append([]int64{g.Peak}, g.Floors[:first]...)), floors[parts-1]
			if steady(floors, leastRise) && top > peak+peak/10 && g.Floors[len(g.Floors)-1] >= top-top/20 {
				return first, end - 1, true
			}
		}
	}
	return 0, 0, false
}

// steady reports whether the floors rise by a material amount, at every step, and at a pace that does not fall off.
func steady(floors []int64, leastRise int64) bool {
	rise := floors[parts-1] - floors[0]
	if floors[0] == 0 || rise < max(leastRise, floors[0]/riseShare) {
		return false
	}
	mean := rise / (parts - 1)
	for i := 1; i < parts; i++ {
		if step := floors[i] - floors[i-1]; step < mean/4 || step > 3*mean {
			return false
		}
	}
	early, late := floors[parts/2-1]-floors[0], floors[parts-1]-floors[parts/2]
	return 5*late >= 4*early
}

// leaks returns a finding for each resource that a process leaks.
func (s *State) leaks(key string, name, path redact.Text) (found []finding.Finding) {
	for _, resource := range []struct {
		name, unit       redact.Text
		leastRise, scale int64
		of               func(watched) gauge
	}{
		{redact.Const("memory"), redact.Const(" MiB"), leastMemoryRise, 1 << 10, func(w watched) gauge { return w.Memory }},
		{redact.Const("descriptors"), redact.Text{}, leastDescriptorRise, 1, func(w watched) gauge { return w.Descriptors }},
	} {
		for _, w := range s.Processes {
			g := resource.of(w)
			first, last, climbs := g.climb(resource.leastRise)
			if !climbs {
				continue
			}
			from, to := time.Unix(w.Ends[first], 0).UTC(), time.Unix(w.Ends[last], 0).UTC()
			rise := redact.Sprintf("from %d to %d%s in %.1f hours", g.Floors[first]/resource.scale, g.Floors[last]/resource.scale, resource.unit, to.Sub(from).Hours())
			found = append(found, finding.Finding{
				ID: finding.ID(finding.ProbeLeak, key, resource.name.String()), Kind: finding.ProbeLeak, Severity: finding.Warning,
				Title: redact.Sprintf("%s may be leaking %s: %s", name, resource.name, rise), Count: 1, FirstSeen: from, LastSeen: to,
				Evidence: []finding.Evidence{{Path: path, Time: to, Text: redact.Sprintf("the least %s that process %d held rose steadily %s", resource.name, w.PID, rise)}},
				Remedy:   redact.Sprintf("See what process %d is holding on to, with a heap profile or a list of its open files. A restart buys time.", w.PID),
			})
			break
		}
	}
	return found
}

// Notes says what cannot be watched for leaks.
func (s *State) Notes() (notes []redact.Text) {
	if slices.ContainsFunc(s.Processes, func(w watched) bool { return w.Memory.Hidden }) {
		notes = append(notes, redact.Const("a process's memory cannot be inspected, so no leak of it would be found; run snagwatch as its user"))
	}
	if slices.ContainsFunc(s.Processes, func(w watched) bool { return w.Descriptors.Hidden }) {
		notes = append(notes, redact.Const("a process's descriptors cannot be counted, so no leak of them would be found; run snagwatch as its user"))
	}
	return notes
}
