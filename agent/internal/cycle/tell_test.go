package cycle

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/diagnostics"
)

func TestARootWithAPrivateSubAgentIsNotShared(t *testing.T) {
	all := []diagnostics.Session{
		{ID: "root", Source: "r"}, {ID: "child", Parent: "root", Source: "c"}, {ID: "leaf", Parent: "child", Source: "p"}, {ID: "other", Source: "o"},
	}
	assert.Equal(t, all[3:], shareableSessions(all, all, map[string]bool{"p": true}))
}
