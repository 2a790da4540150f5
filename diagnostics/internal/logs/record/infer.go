package record

import "github.com/cespare/xxhash/v2"

// Whether a writer uses levels is a score that each of its lines moves. It uses them while the score is above 0, and
// for good once that reaches certain. So a banner does not make a log one without levels, and a stray "WARNING:" does
// not make it one with them.
const (
	routineVote = 8
	levelVote   = 4
	// A writer without levels also starts a line with "error:" now and then.
	weakVote  = 1
	timedVote = -4
	plainVote = -1

	certain     = 64
	lowestScore = -16
	// maxPrograms bounds the programs that have a score of their own. Any further ones share the log's.
	maxPrograms = 256
	// risingAfter is how many records of level 0 or 1 show that a log's levels rise with severity. In syslog's scale
	// those two mean that the machine is unusable, which programs hardly ever say.
	risingAfter = 3
)

// levels remembers who uses levels in a log.
type levels struct {
	Score int8 `json:"score,omitempty"`
	// Programs holds the scores above 0 by a hash of the program's name.
	Programs map[uint64]int8 `json:"programs,omitempty"`
	// Bare says that lines start with a level in lower case and with no mark, as in "info listening".
	Bare bool `json:"bare,omitempty"`
	// Lowest counts the records of level 0 or 1, up to risingAfter. It is -1 once a level from 5 to 7 has shown that
	// the numbers are syslog's.
	Lowest int8 `json:"lowest,omitempty"`
	// Inferred says that failure words have given a line its level.
	Inferred bool `json:"inferred,omitempty"`
}

// adopt takes over what a look ahead found out, where it found levels.
func (l *levels) adopt(ahead *levels) {
	if ahead.Score > 0 {
		l.Score = max(l.Score, ahead.Score)
	}
	l.Bare = l.Bare || ahead.Bare
	if l.Lowest == 0 {
		l.Lowest = ahead.Lowest
		if l.Lowest < risingAfter {
			l.Lowest = min(l.Lowest, 0) // These records are about to be counted again.
		}
	}
	for key, score := range ahead.Programs {
		if known, ok := l.Programs[key]; score > known && (ok || len(l.Programs) < maxPrograms) {
			l.set(key, score)
		}
	}
}

func (l *levels) set(key uint64, score int8) {
	switch {
	case score <= 0:
		delete(l.Programs, key)
	case l.Programs == nil:
		l.Programs = map[uint64]int8{key: score}
	default:
		l.Programs[key] = score
	}
}

// cast counts a line's vote, and returns its writer's score from before.
func (l *levels) cast(program []byte, vote int8) int8 {
	if len(program) > 0 {
		if len(l.Programs) == 0 && vote <= 0 || string(program) == "kernel" {
			return 0
		}
		key := xxhash.Sum64(program)
		if score, ok := l.Programs[key]; ok || len(l.Programs) < maxPrograms {
			if score < certain && (ok || vote > 0) {
				l.set(key, score+vote)
			}
			return score
		}
	}
	score := l.Score
	if score < certain {
		l.Score = max(score+vote, lowestScore)
	}
	return score
}

// settleLevel gives a line that names no level the one of the header before it, of its wrapper, or of its words.
func (p *Parser) settleLevel() {
	rec, line := &p.rec, &p.line
	if p.Opened.Open && !line.settled {
		p.followOpener()
	}
	indented := isSpace(rec.Text[0]) && !rec.Headed
	if rec.Level == None && !line.settled && !indented {
		switch rec.Level = line.priority; {
		case rec.Level != None:
		case rec.Headed:
			line.vote = timedVote
		default:
			line.vote = plainVote
		}
	}
	score := p.Levels.cast(rec.Program, line.vote)
	if !line.settled {
		p.review(p.gradeNeeded(score))
	}
	p.Above.note(rec)
}

// gradeNeeded returns the grade of words that makes the record an error, or harmless if none does.
func (p *Parser) gradeNeeded(score int8) grade {
	switch {
	case p.line.suspect, p.line.vote < 0 && score <= 0:
		return likely
	case p.line.vote < 0:
		return sure
	case p.rec.Level == Warning, p.line.vote == 0 && p.line.priority == Routine:
		return grave
	}
	return harmless
}

// setLevel gives the record the level that the program itself wrote.
func (p *Parser) setLevel(level Level) {
	p.rec.Level, p.rec.Headed, p.line.vote = level, true, levelVote
	if level == Routine {
		p.line.vote = routineVote
	}
}
