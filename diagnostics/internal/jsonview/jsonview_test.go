package jsonview

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

func parsed(t testing.TB, text string) Value {
	t.Helper()
	v, ok := new(Parser).Parse([]byte(text))
	require.True(t, ok)
	return v
}

// sameTokens takes the value's tokens from encoding/json, which also replaces each byte of invalid UTF-8.
func sameTokens(t *testing.T, text string, v Value, tokens *json.Decoder) {
	token, err := tokens.Token()
	require.NoError(t, err)
	require.Equal(t, v.Raw(), text[v.Offset():][:len(v.Peek())])
	switch token := token.(type) {
	case json.Delim:
		require.Equal(t, [2]bool{token == '{', token == '['}, [2]bool{v.IsObject(), v.IsArray()})
		var steps []string
		v.ForEach(func(key string, member Value) bool {
			step := strconv.Itoa(len(steps))
			if v.IsObject() {
				want, err := tokens.Token()
				require.NoError(t, err)
				require.Equal(t, want, string([]rune(key)))
				step = key
			}
			if !strings.Contains(step, ".") && !slices.Contains(steps, step) {
				require.Equal(t, member, v.Get(step))
			}
			steps = append(steps, step)
			sameTokens(t, text, member, tokens)
			return true
		})
		require.False(t, tokens.More())
		_, err = tokens.Token()
		require.NoError(t, err)
		require.EqualValues(t, tokens.InputOffset(), v.Offset()+len(v.Peek()))
	case string:
		require.True(t, v.IsString())
		require.Equal(t, token, string([]rune(v.Str())))
		require.Equal(t, v.Str(), v.PeekStr())
	case json.Number:
		require.True(t, v.IsNumber())
		require.Equal(t, token.String(), v.Raw())
		require.Equal(t, gjson.Parse(token.String()).Int(), v.Int())
	case bool:
		require.Equal(t, [2]bool{token, !token}, [2]bool{v.IsTrue(), v.IsFalse()})
	default:
		require.True(t, v.Exists() && v.IsNull())
	}
}

// agreesWithEncodingJSON tries each way to read a string that this processor has.
func agreesWithEncodingJSON(t *testing.T, text string) {
	defer func(had bool) { hasVectors = had }(hasVectors)
	for _, hasVectors = range slices.Compact([]bool{false, hasVectors}) {
		v, ok := new(Parser).Parse([]byte(text))
		require.Equal(t, json.Valid([]byte(text)), ok, "%q", text)
		require.Equal(t, ok, Valid(text))
		if ok {
			tokens := json.NewDecoder(strings.NewReader(text))
			tokens.UseNumber()
			sameTokens(t, text, v, tokens)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		``, ` `, `{}`, `[]`, `[,]`, `[1,]`, `{"a":1,}`, `{"a"}`, `{"a":}`, `{1:2}`, `1 2`, `tru`, `nulll`, `"`, `"\`, `"\x"`, `"\u12g4"`,
		`-`, `01`, `-0`, `1.`, `.5`, `1e`, `1e+5`, `-1.5E-3`, `12345678901234567890`, "\"\t\"", "\"\xff\x7f\"", "\f1",
		`"\ud83d\ude00 \ud83d\u0041 \ude00 \u00E9\/\b\f\n\r\t\"\\"`,
		" {\"a\" : [ 1 , true,false , null ] ,\r\n\t\"\\u0061\":{\"\":\"\"},\"b\":[[],{}]} ",
		`{"type":"user","message":{"content":[{"text":"a line that is longer than two words\nand another, é"}]}}`,
		`["` + strings.Repeat(`\tsay(\"a\\\"\\n\")\r\n`, 8) + `\\","` + strings.Repeat("x", 2*vectorBytes) + `","\n"]`,
	} {
		f.Add(seed)
	}
	f.Fuzz(agreesWithEncodingJSON)
}

func TestEveryByteAtEveryPlaceOfAWord(t *testing.T) {
	for place := range 34 {
		for c := range 256 {
			for _, filler := range []string{"n", "\xa2"} {
				content := bytes.Repeat([]byte(filler), 40)
				content[place] = byte(c)
				agreesWithEncodingJSON(t, `"`+string(content)+`"`)
			}
		}
	}
}

func TestEveryEscapeAtEveryPlaceOfAVector(t *testing.T) {
	const letters = "\\\"nu\t"
	var p Parser
	for place := range 2*vectorBytes + 2 {
		for n := range 5 * 5 * 5 * 5 {
			start := `["` + strings.Repeat("x", place) + string([]byte{letters[n%5], letters[n/5%5], letters[n/25%5], letters[n/125]})
			for _, after := range []int{0, 1, vectorBytes} {
				text := []byte(start + strings.Repeat("0", after) + `"]`)
				var want []string
				v, ok := p.Parse(text)
				if ok != (json.Unmarshal(text, &want) == nil) || ok && v.Get("0").Str() != want[0] {
					t.Fatalf("%q is read differently", text)
				}
			}
		}
	}
}

func TestEveryPairOfEscapesIsDecodedAtEveryPlaceOfABlock(t *testing.T) {
	escapes := []string{``, `\n`, `\\`, `\"`, `\/`, `\u00e9`, `\ud83d\ude00`, `\\u`}
	for place := range decodeMargin + 2 {
		for _, first := range escapes {
			for _, second := range escapes {
				for _, after := range []int{decodeMargin - 3, decodeMargin + 70} {
					agreesWithEncodingJSON(t, `"`+alphabet[:place]+first+second+alphabet[:after]+`\t"`)
				}
			}
		}
	}
}

var alphabet = strings.Repeat("abcdefghijklmnopqrstuvwxyz", 10)

func TestLentStringsLastUntilTheNextText(t *testing.T) {
	var want, quoted []string
	for _, size := range []int{1, leastLent - 2, leastLent, 3, mostLent, mostLent + 1, 5} {
		plain := strings.Repeat(strconv.Itoa(len(want)), size)
		want, quoted = append(want, plain+"\n"), append(quoted, `"`+plain+`\n"`)
	}
	list := parsed(t, "["+strings.Join(quoted, ",")+"]")
	var got []string
	for element := range list.Elements {
		got = append(got, element.PeekStr())
	}
	assert.True(t, slices.Equal(want, got))
	assert.LessOrEqual(t, cap(list.parser.lent), mostLent)
}

func TestEmbeddedJSONIsReadWholeOrCut(t *testing.T) {
	const text = `{"whole":"{\"cmd\":\"a\\nb\"}","cut":"{\"cmd\":\"ls\",\"di","number":1}`
	for _, v := range []Value{parsed(t, text), Loose(text)} {
		assert.Equal(t, "a\nb", v.Get("whole").Embedded().Get("cmd").Str())
		assert.Equal(t, "ls", v.Get("cut").Embedded().Get("cmd").Str())
		assert.False(t, v.Get("number").Embedded().Exists())
	}
}

func TestDepthIsLimited(t *testing.T) {
	for _, pair := range [][2]string{{"[", "]"}, {`{"a":`, "}"}} {
		for depth, want := range map[int]bool{maxDepth: true, maxDepth + 1: false, 1_000_000: false} {
			text := []byte(strings.Repeat(pair[0], depth) + "0" + strings.Repeat(pair[1], depth))
			_, ok := new(Parser).Parse(text)
			assert.Equal(t, want, ok, depth)
			assert.Equal(t, want, json.Valid(text), depth)
		}
	}
}

func TestTooManyValuesAreReadWithoutAnIndex(t *testing.T) {
	for _, zeros := range []int{1, maxIndexed - 9, maxIndexed - 8, maxIndexed - 7, maxIndexed - 6, 10 * maxIndexed} {
		text := ` {"many":[` + strings.Repeat("0,", zeros) + `7],"last":{"list":["x","a\nb"]}}`
		v := parsed(t, text)
		assert.LessOrEqual(t, len(v.parser.nodes), maxIndexed)
		assert.EqualValues(t, 7, v.Get("many."+strconv.Itoa(zeros)).Int())
		assert.Equal(t, "a\nb", v.Get("last.list.1").Str())
		assert.Equal(t, strings.Index(text, `"a\n`), slices.Collect(v.Get("last").Get("list").Elements)[1].Offset())
		assert.False(t, Valid(text+"}"))
	}
}

func TestLookUps(t *testing.T) {
	const text = `{"s":"12","n":-3.9,"yes":true,"null":null,"list":[{"k":"v"}],"s":"again"}`
	for _, v := range []Value{parsed(t, text), Loose(text), Loose(text[:len(text)-4])} {
		assert.Equal(t, "12", v.Get("s").Str())
		assert.EqualValues(t, 12, v.Get("s").Int())
		assert.EqualValues(t, -3, v.Get("n").Int())
		assert.Equal(t, "-3.9", v.Get("n").String())
		assert.Empty(t, v.Get("n").Str())
		assert.True(t, v.Get("yes").Bool())
		assert.Equal(t, "v", v.Get("list.0.k").Str())
		assert.JSONEq(t, `["12",true]`, v.Query("[s,yes]").Raw())
		assert.Empty(t, slices.Collect(v.Get("null").Elements))
		assert.Len(t, slices.Collect(v.Get("yes").Elements), 1)
		for _, missing := range []string{"x", "x.y", "s.0", "list.1", "list.-1", "list.k", "null.k"} {
			assert.False(t, v.Get(missing).Exists(), missing)
		}
	}
}

func TestStringsOutlastTheText(t *testing.T) {
	var p Parser
	var got, want []string
	for n := range 2 * shortString {
		plain := strings.Repeat(strconv.Itoa(n%10), n)
		text := fmt.Appendf(nil, `["%s","%[1]s\n"]`, plain)
		v, _ := p.Parse(text)
		got = append(got, v.Get("0").Str(), v.Get("1").Str(), v.Get("0").Raw(), v.Query("1").Str(), v.Get("0").String())
		want = append(want, plain, plain+"\n", `"`+plain+`"`, plain+"\n", plain)
		clear(text)
	}
	assert.Equal(t, want, got)
}

var record = []byte(`{"type":"user","n":12345,"message":{"content":[{"text":"` + strings.Repeat(`\tif err := run(ctx, \"name\"); err != nil { return err }\n`, 60) + `"}]}}`)

func TestParseAndPeekAllocateNothing(t *testing.T) {
	var p Parser
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		v, _ := p.Parse(record)
		v.Get("message.content.0.text").PeekStr()
	}))
}

func BenchmarkDecode(b *testing.B) {
	var p Parser
	b.SetBytes(int64(len(record)))
	for b.Loop() {
		v, _ := p.Parse(record)
		v.Get("message.content.0.text").PeekStr()
	}
}

func BenchmarkParse(b *testing.B) {
	var p Parser
	b.SetBytes(int64(len(record)))
	for b.Loop() {
		p.Parse(record)
	}
}
