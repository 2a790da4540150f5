package cli

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

func TestEveryLazyExpressionCompiles(t *testing.T) {
	require.NoError(t, lazy.Check())
}
