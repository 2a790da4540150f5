package record

import (
	"bytes"
	"strings"
)

// usage says where a word can be trusted to be a level.
type usage uint8

const (
	// plainly is a word that loggers write in any case and with no marks around it.
	plainly usage = iota
	// marked needs capitals, brackets or a colon, since sentences start with it too.
	marked
	// labelled needs brackets, or capitals and a colon.
	labelled
)

// levelWord is what a word says as a level.
type levelWord struct {
	level Level
	use   usage
}

// levelSpelling is a level's word in lower case.
type levelSpelling struct {
	text string
	levelWord
}

// levelWords has the words by their first letter and their length, which leaves a word or two to compare.
var levelWords = func() (words [32][16][]levelSpelling) {
	for meaning, texts := range map[levelWord]string{
		{Routine, plainly}:  "trace debug info notice trc dbg inf vrb trce dbug debu trac",
		{Routine, marked}:   "verbose information informational fine finer finest silly",
		{Routine, labelled}: "log note system config detail hint statement context query location",
		{Warning, plainly}:  "warn warning wrn",
		{Error, plainly}:    "error err erro eror severe",
		{Error, marked}:     "failure",
		{Fatal, plainly}:    "fatal ftl fata crit critical emerg",
		{Fatal, marked}:     "panic pani dpanic alert emergency",
	} {
		for text := range strings.FieldsSeq(texts) {
			alike := &words[text[0]&31][len(text)]
			*alike = append(*alike, levelSpelling{text, meaning})
		}
	}
	return words
}()

// levelNamed looks a word up in any letter case.
func levelNamed(word []byte) (Level, usage) {
	if len(word) == 0 || len(word) >= len(levelWords[0]) {
		return None, plainly
	}
	for _, known := range levelWords[word[0]&31][len(word)] {
		if hasFolded(word, 0, known.text) {
			return known.level, known.use
		}
	}
	return None, plainly
}

// levelLettered reads the single letter of klog, logcat and the like.
func levelLettered(letter byte) Level {
	switch letter {
	case 'V', 'T', 'D', 'I', 'N':
		return Routine
	case 'W':
		return Warning
	case 'E':
		return Error
	case 'F', 'C':
		return Fatal
	}
	return None
}

// levelOfPriority reads a syslog severity, from 0 to 7.
func levelOfPriority(severity int) Level {
	switch {
	case severity <= 2:
		return Fatal
	case severity == 3:
		return Error
	case severity == 4:
		return Warning
	}
	return Routine
}

// The levels by their digit, as Nextcloud and as Windows's event log number them.
var (
	risingLevels  = [10]Level{Routine, Routine, Warning, Error, Fatal, Fatal, Fatal, Fatal, Fatal, Fatal}
	windowsLevels = [10]Level{Routine, Fatal, Error, Warning, Routine, Routine, Routine, Routine, Routine, Routine}
)

// levelOfSeverity reads OpenTelemetry's number from 1 to 24, or its name, such as "SEVERITY_NUMBER_ERROR2".
func levelOfSeverity(value []byte) Level {
	n, end := number(value, 0)
	switch {
	case end == 0:
		return levelOfValue(bytes.TrimPrefix(value, []byte("SEVERITY_NUMBER_")))
	case n == 0:
		return None
	}
	return Level(min(max((n-5)/4, int(Routine)), int(Fatal)))
}

// levelOfValue reads a field that is known to hold a level: a word, a letter or a number. Numbers below 8 are syslog's,
// those from 100 are Monolog's, and the others are pino's and bunyan's.
func levelOfValue(value []byte) Level {
	value = bytes.TrimSpace(value) // a layout such as %5p pads it
	n, end := number(value, 0)
	switch {
	case len(value) == 0:
		return None
	case end == 0 && len(value) == 1:
		return levelLettered(value[0] &^ 0x20)
	case end == 0:
		word := value[:skipLetters(value, 0)] // slog writes ERROR+2.
		if level, _ := levelNamed(word); level != None || !abbreviates(word, "failed") {
			return level
		}
		return Error
	case end < len(value) || end > 3:
		return None
	case n < 8:
		return levelOfPriority(n)
	case n >= 100:
		n = n/10 + 10
	}
	return min(Fatal, Level(max(n/10-2, int(Routine))))
}
