package eval

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/google/renameio/v2/maybe"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Journal keeps one model's results in a file, one JSON object a line, so that a slow run can be resumed.
type Journal struct {
	path    string
	text    []byte
	results []Result
}

// OpenJournal reads the results at path, and creates the file if there is none. With an empty path nothing is kept.
func OpenJournal(path, model string, r *redact.Redactor) (*Journal, error) {
	j := &Journal{path: path}
	if path == "" {
		return j, nil
	}
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the results: %w", err)
	}
	for line := range bytes.Lines(text) {
		var result Result
		if err := r.Unmarshal(line, &result); err != nil || result.Case == "" {
			return nil, fmt.Errorf("line %d of %s is not a result of eval; name another file", len(j.results)+1, path)
		}
		if result.Model != r.Text(model) {
			return nil, fmt.Errorf("%s holds results of the model %s; name another file", path, result.Model)
		}
		j.results, j.text = append(j.results, result), fmt.Appendf(j.text, "%s\n", bytes.TrimSpace(line))
	}
	return j, j.save()
}

func (j *Journal) find(c Case) (Result, bool) {
	i := slices.IndexFunc(j.results, func(r Result) bool { return r.Set == c.Set && r.Case == c.Name && r.Own == c.own })
	if i < 0 {
		return Result{}, false
	}
	return j.results[i], true
}

// add keeps no skipped or waiting case, so that a later run tries it again.
func (j *Journal) add(result Result) error {
	if j.path == "" || !result.measured() {
		return nil
	}
	line, err := json.Marshal(result)
	if err != nil {
		return fmt.Errorf("encode a result: %w", err)
	}
	j.results, j.text = append(j.results, result), fmt.Appendf(j.text, "%s\n", line)
	return j.save()
}

// save replaces the file whole, so that no interruption leaves half a line.
func (j *Journal) save() error {
	if err := maybe.WriteFile(j.path, j.text, 0o600); err != nil {
		return fmt.Errorf("save the results: %w", err)
	}
	return nil
}
