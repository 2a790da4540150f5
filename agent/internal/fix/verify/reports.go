package verify

import (
	"encoding/json"
	"encoding/xml"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/fix/verify/preset"
)

var scriptStatuses = map[string]outcome{"passed": passed, "failed": failed}

// reports reads what a runner wrote to its report files, and says whether that named anything.
func (p *parser) reports(text string) bool {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "{") {
		p.jestReport(text)
	} else {
		p.junitReports(text)
	}
	return len(p.tests) > 0
}

// jestReport reads the JSON of Jest, which Vitest writes too.
func (p *parser) jestReport(text string) {
	var report struct {
		TestResults []struct {
			Name, Status, Message string
			AssertionResults      []struct {
				AncestorTitles, FailureMessages []string
				Title, Status                   string
			}
		}
	}
	if json.Unmarshal([]byte(text), &report) != nil {
		return
	}
	for _, file := range report.TestResults {
		path := strings.TrimPrefix(file.Name, preset.SourceDir+"/")
		explained := false
		for _, test := range file.AssertionResults {
			name := strings.Join(append(append([]string{path}, test.AncestorTitles...), test.Title), " > ")
			if p.noteAnother(name, max(scriptStatuses[test.Status], skipped)) == failed {
				explained = true
				p.printed[name] = []byte(colour.ReplaceAllString(name+"\n"+strings.Join(test.FailureMessages, "\n"), ""))
			}
		}
		if file.Status == "failed" && !explained {
			p.note(path, broken)
		}
	}
}

// junitReports reads XML documents that follow one another, as Surefire's do.
func (p *parser) junitReports(text string) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	for {
		token, err := decoder.Token()
		if err != nil {
			return
		}
		start, ok := token.(xml.StartElement)
		if !ok || start.Name.Local != "testcase" {
			continue
		}
		var test struct {
			Name     string   `xml:"name,attr"`
			Class    string   `xml:"classname,attr"`
			Failures []string `xml:"failure"`
			Errors   []string `xml:"error"`
			Skipped  []string `xml:"skipped"`
		}
		if decoder.DecodeElement(&test, &start) != nil {
			return
		}
		name, traces := test.Class+"."+test.Name, append(test.Failures, test.Errors...)
		switch {
		case traces != nil && (test.Name == "" || test.Name == test.Class || test.Name == "initializationError"):
			p.note(name, broken)
		case traces != nil:
			p.note(name, failed)
			p.printed[name] = []byte(name + "\n" + strings.Join(traces, "\n"))
		case test.Skipped != nil:
			p.note(name, skipped)
		default:
			p.note(name, passed)
		}
	}
}
