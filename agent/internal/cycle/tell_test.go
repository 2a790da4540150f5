package cycle

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

func TestARootWithAPrivateSubAgentIsNotShared(t *testing.T) {
	all := []finding.Session{
		{ID: "root", Source: "r"}, {ID: "child", Parent: "root", Source: "c"}, {ID: "leaf", Parent: "child", Source: "p"}, {ID: "other", Source: "o"},
	}
	assert.Equal(t, all[3:], shareableSessions(all, all, map[string]bool{"p": true}))
}
