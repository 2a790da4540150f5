package postgres

import (
	"errors"
	"io"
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

func TestAServerWithoutTLSIsARefusalOnlyWhereTLSIsNeeded(t *testing.T) {
	err := errors.Join(errors.New("tls error: server refused TLS connection"), io.ErrUnexpectedEOF)
	assert.False(t, IsRefusal(Server{URL: "postgres://u@127.0.0.1/d"}.explain(err)), "it crashed between the two tries")
	assert.True(t, IsRefusal(Server{URL: "postgres://u@127.0.0.1/d?sslmode=require"}.explain(err)))
}
