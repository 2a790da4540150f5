package redact

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFilterKeepsLines(t *testing.T) {
	r := redactor(t, Options{})
	for in, want := range map[string]string{
		"":                        "",
		"a\r\n\npwd=x\r\nb":       "a\r\n\npwd=[redacted:secret]\r\nb",
		"\xef\xbb\xbfa\xff\n":     "a\ufffd\n",
		"\xff\xfea\x00\n\x00":     "a\n",
		"\xfe\xff\x00a\x00\n":     "a\n",
		"pwd: |\n  abc\n  d\nx\n": "pwd: |\n  [redacted:secret]\n  [redacted:secret]\nx\n",
		armoured(newMaker(1).keyBody(51)) + "\nNext": armoured([]string{maskKey, maskKey}) + "\nNext",
	} {
		var out strings.Builder
		require.NoError(t, r.Filter(&out, iotest.OneByteReader(strings.NewReader(in))))
		assert.Equal(t, want, out.String())
	}
}

func TestFilterWithholdsTheRestOfALongLine(t *testing.T) {
	var out strings.Builder
	require.NoError(t, redactor(t, Options{}).Filter(&out, strings.NewReader(strings.Repeat("a ", maxFilterLine)+"\r\nnext\n")))
	assert.Less(t, out.Len(), 2*longLineHead)
	assert.Contains(t, out.String(), "[rest withheld: the line has 33554432 bytes, and the limit is 16777216]\r\nnext\n")
}

func TestFilterWritesWhenInputPauses(t *testing.T) {
	r := redactor(t, Options{})
	src, feed := io.Pipe()
	result, dst := io.Pipe()
	done := make(chan error)
	go func() { done <- r.Filter(dst, src) }()
	_, err := io.WriteString(feed, "a\npwd=half")
	require.NoError(t, err)
	line, err := bufio.NewReader(result).ReadString('\n')
	require.NoError(t, err)
	assert.Equal(t, "a\n", line)
	feed.CloseWithError(errors.New("disk gone"))
	require.EqualError(t, <-done, "read text to redact: disk gone")
}

func TestFilterReportsAFailedWrite(t *testing.T) {
	result, dst := io.Pipe()
	require.NoError(t, result.Close())
	require.ErrorContains(t, redactor(t, Options{}).Filter(dst, strings.NewReader("a\n")), "write redacted text")
}
