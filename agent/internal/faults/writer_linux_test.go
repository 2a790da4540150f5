package faults

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
)

var messages = []string{"disk full", "mail bounced", "payment gateway refused the card", "lost connection to the queue"}

// errorLines returns n errors, each with a healthy line after it. No two lines are equal, so no log passes for a copy.
func (s *site) errorLines(message string, n int) string {
	var text strings.Builder
	for range n {
		s.lines++
		s.logged[message]++
		fmt.Fprintf(&text, "%[1]s.%06[2]dZ ERROR %[3]s\n%[1]s.%06[2]dZ INFO served request %[2]d\n", s.now().Format("2006-01-02T15:04:05"), s.lines, message)
	}
	return text.String()
}

func (s *site) fail(message string, n int) { s.append("logs/app.log", s.errorLines(message, n)) }

// word is a different word for each number, since errors that differ only in digits are one finding.
func word(n int) string {
	return strings.Map(func(digit rune) rune { return 'k' + digit - '0' }, fmt.Sprintf("%05d", n))
}

func sessionID(n int) string { return fmt.Sprintf("%08x-1111-4222-8333-444444444444", n) }

func transcript(n int) string { return ".claude/projects/-src-shop/" + sessionID(n) + ".jsonl" }

// record is a line of Claude Code's transcript number n.
func (s *site) record(n int, role, message string) string {
	s.lines++
	at := s.now().Add(time.Duration(s.lines%1000) * time.Millisecond)
	return fmt.Sprintf(`{"type":%q,"sessionId":%q,"cwd":"/src/shop","timestamp":%q,"message":{"role":%[1]q,%[4]s}}`+"\n", role, sessionID(n), at.Format(time.RFC3339Nano), message)
}

// turn is a prompt, a call that fails so many times, and an answer.
func (s *site) turn(n, failures int) string {
	var text strings.Builder
	text.WriteString(s.record(n, "user", `"content":"Fix the rounding of coupons"`))
	for range failures {
		call := s.lines
		text.WriteString(s.record(n, "assistant", fmt.Sprintf(`"id":"c%d","content":[{"type":"tool_use","id":"t%[1]d","name":"Bash","input":{"command":"make"}}],"stop_reason":"tool_use"`, call)))
		text.WriteString(s.record(n, "user", fmt.Sprintf(`"content":[{"type":"tool_result","tool_use_id":"t%d","is_error":true,"content":"make: no rule for target all"}]`, call)))
	}
	return text.String() + s.record(n, "assistant", fmt.Sprintf(`"id":"m%d","content":[{"type":"text","text":"Done."}],"stop_reason":"end_turn","usage":{"input_tokens":900,"output_tokens":9}`, s.lines))
}

// recording is a file of a recorded home, by its name there.
type recording struct{ name, text string }

func (s *site) recordings() (all []recording) {
	for _, home := range []string{"claude-loop", "claude-api-errors", "codex-loop", "codex-api-errors", "gemini-loop", "copilot-resume-after-kill"} {
		dir := filepath.Join("../../../testdata/homes", home, "home")
		require.NoError(s.t, fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(name, ".jsonl") {
				all = append(all, recording{name, read(s.t, filepath.Join(dir, name))})
			}
			return err
		}))
	}
	return all
}

// writer adds to logs and transcripts in pieces that end anywhere, and rotates them in every usual way.
type writer struct {
	*site
	random *rand.Rand
	// unwritten is what each file is yet to get.
	unwritten []recording
	rotations map[string]int
}

func newWriter(s *site, random *rand.Rand) *writer {
	w := &writer{site: s, random: random, rotations: map[string]int{}}
	w.unwritten = append(s.recordings(), recording{name: "logs/app.log"}, recording{name: "logs/db.log"}, recording{name: transcript(1)})
	return w
}

func (w *writer) step() {
	own := w.unwritten[len(w.unwritten)-3:]
	file := &own[w.random.IntN(len(own))]
	isLog := strings.HasPrefix(file.name, "logs/")
	if isLog {
		file.text += w.errorLines(messages[w.random.IntN(len(messages))], 1+w.random.IntN(60))
	} else {
		file.text += w.turn(1, w.random.IntN(7))
	}
	w.write(file, w.random.IntN(len(file.text)+1))
	other := &w.unwritten[w.random.IntN(len(w.unwritten))]
	w.write(other, w.random.IntN(min(len(other.text), rounds(8000, 8000, 500))+1))

	switch {
	case w.random.IntN(12) > 0:
	case isLog:
		w.write(file, len(file.text))
		w.rotate(file.name)
	default: // as an agent does when it saves a session whole
		w.append("draft", read(w.t, w.path(file.name)))
		w.rename("draft", file.name)
	}
}

func (w *writer) write(file *recording, n int) {
	w.append(file.name, file.text[:n])
	file.text = file.text[n:]
}

func (w *writer) finish() {
	for i := range w.unwritten {
		w.write(&w.unwritten[i], len(w.unwritten[i].text))
	}
}

func (s *site) rename(from, to string) { require.NoError(s.t, os.Rename(s.path(from), s.path(to))) }

// rotate does as logrotate does, with or without copytruncate and compress.
func (w *writer) rotate(name string) {
	for n := w.rotations[name]; n > 0; n-- {
		from, to := fmt.Sprint(name, ".", n), fmt.Sprint(name, ".", n+1)
		if _, err := os.Stat(w.path(from)); err != nil {
			from, to = from+".gz", to+".gz"
		}
		w.rename(from, to)
	}
	w.rotations[name]++
	content := read(w.t, w.path(name))
	if w.random.IntN(2) == 0 {
		w.rename(name, name+".1")
		w.append(name, "")
	} else {
		w.append(name+".1", content)
		require.NoError(w.t, os.Truncate(w.path(name), 0))
	}
	if w.random.IntN(2) == 0 {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, _ = packer.Write([]byte(content)) // to memory
		require.NoError(w.t, packer.Close())
		w.append(name+".1.gz", packed.String())
		require.NoError(w.t, os.Remove(w.path(name+".1")))
	}
}
