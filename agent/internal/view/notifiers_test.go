package view

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func TestAFailedNotifierIsInTheReport(t *testing.T) {
	t.Parallel()
	rep := &report.Report{Notifications: []report.Notifier{{Name: "team", Waiting: 2, Error: redact.Const("HTTP 503")}, {Name: "pager", Sent: 1}}}
	text := written(t, reportText, rep, Options{})
	assert.Regexp(t, `NOT SENT +team: HTTP 503. 2 items kept for a retry.`, text)
	assert.NotRegexp(t, "pager|Nothing left this machine", text)
}
