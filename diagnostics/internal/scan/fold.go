package scan

import (
	"context"

	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/lines"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/polypilot"
)

// Fold reads what is new in every source, and hands the batches to commit. Reading a source may invalidate cached ones,
// which are then read in a further round.
func (s *Scan) Fold(ctx context.Context, commit func([]source.Batch) error) ([]source.Reading, error) {
	all := append([]source.Reading{}, s.passedOver...)
	sources := s.sources.Sorted()
	dormant := s.cache.Logs()
	neighbours := lines.NewNeighbours(s.sources, dormant)
	commitIfSound := func(batches []source.Batch) error {
		if err := dormant.Err(); err != nil {
			return err
		}
		return commit(batches)
	}
	progress := newMeter(sources, s.Config)
	defer progress.close()
	for first := true; first || len(sources) > 0; first = false {
		r := &round{scan: s, neighbours: neighbours, progress: progress}
		readings, err := r.run(ctx, sources, commitIfSound)
		all = append(all, readings...)
		if err != nil {
			return all, err
		}
		sources, err = s.cache.InvalidateRelated(s.sources)
		if err != nil {
			return all, err
		}
	}
	if err := s.noteLosses(all, commit); err != nil {
		return all, err
	}
	if err := s.pinPolyPilotSessions(); err != nil {
		return all, err
	}
	s.spreadPrivacy()
	source.SortReadings(all)
	return all, nil
}

// pinPolyPilotSessions keeps in memory the transcripts that the rules about PolyPilot and privacy look at.
func (s *Scan) pinPolyPilotSessions() error {
	names := polypilot.Sessions(s.sources)
	for _, src := range s.sources {
		if src.Names.AnyIn(names) {
			src.Pinned = true
			if err := s.cache.Reload(src); err != nil {
				return err
			}
		}
	}
	return nil
}
