package diagnostics

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/internal/logs"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// RedactAgain returns a source's saved state as today's rules would have stored it. Storing the batch moves each finding
// whose id came from text that is now masked to its new id. The state's version and its cursor stay as they are.
func RedactAgain(r *redact.Redactor, saved Saved) (Batch, error) {
	// Loading redacts each text alone, so the lists of lines are first redacted together.
	data, err := r.AgainInJSON(saved.Summary, func(path []string) bool { return slices.Contains(path, "before") || slices.Contains(path, "quotes") })
	if data == nil {
		data = saved.Summary
	}
	var s summary
	if err == nil {
		err = r.Unmarshal(data, &s)
	}
	if err == nil && s.Version > stateVersion {
		err = errLaterState
	}
	if err != nil {
		return Batch{}, fmt.Errorf("decode the state of %s: %w", r.Text(saved.Source), err)
	}
	batch := Batch{Saved: saved}
	if s.Log != nil {
		var stored struct{ Log logs.StoredTemplates }
		if err := json.Unmarshal(data, &stored); err != nil {
			return Batch{}, fmt.Errorf("decode the templates of %s: %w", r.Text(saved.Source), err)
		}
		batch.Renames = s.Log.RenamesSince(stored.Log)
		s.Log.DropBystanders(logs.Options{})
	}
	batch.Summary, err = json.Marshal(&s)
	return batch, err
}
