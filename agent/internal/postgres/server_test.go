package postgres

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Nothing here connects.
func TestAFarServerMustProveItselfUnlessTheURLSaysOtherwise(t *testing.T) {
	t.Setenv("PGSSLMODE", "")
	for address, verified := range map[string]bool{
		"postgres://u@db.example.com/f":                           true,
		"postgres://u@db.example.com/f?options=-c%20work_mem%3D1": true,
		"postgres://u@localhost/f?host=db.example.com":            true,
		"postgres://u@db.example.com/f?sslmode=prefer":            false,
		"postgres://u@localhost/f":                                false,
		"postgres://u@[::1]:5432/f":                               false,
		"postgres:///f?host=/run/postgresql":                      false,
	} {
		config, err := Server{URL: address}.config()
		require.NoError(t, err)
		assert.Equal(t, verified, config.TLSConfig != nil && !config.TLSConfig.InsecureSkipVerify && len(config.Fallbacks) == 0, address)
	}
}
