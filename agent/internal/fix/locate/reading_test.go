package locate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

func TestOutlines(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"a.py":   {"X = 1\nclass A:\n  @cached\n  def f(\n    self,\n  ):\n    \"\"\"\ndef no():\n    \"\"\"\n    y\n\n  def g(self): z\n", "X 1-1, A 2-12, f 3-10, g 12-12"},
		"a.go":   {"// F does.\nfunc (c *C) F(\n\ta int,\n) {\nouter:\n\tfor {\n\t}\n}\n\ntype C struct{}\n", "F 1-8, C 10-10"},
		"a.ts":   {"class A {\n  f(a) {\n    if (a) {\n    }\n    g(\n    )\n  }\n}\nexport const g = (a) => {\n}\napp.h = function () {\n}\n", "A 1-8, f 2-7, g 9-10, h 11-12"},
		"a.java": {"class A {\n  int f(int a)\n  {\n    while (a) {\n    }\n  }\n  public A() {\n  }\n}\n", "A 1-9, f 2-6, A 7-8"},
		"a.rs":   {"impl<T> Show for A<T> {\n    #[inline]\n    pub fn new<U>()\n    where\n        U: X,\n    {\n    }\n}\n", "A 1-8, new 2-7"},
		"a.rb":   {"class A\n  def f\n    x\n  end\nend\n", "A 1-5, f 2-4"},
	} {
		var got []string
		for _, d := range open(t, name, c.text).file(name).definitions() {
			got = append(got, fmt.Sprintf("%s %d-%d", d.name, d.from, d.to))
		}
		assert.Equal(t, c.want, strings.Join(got, ", "), name)
	}
}

func textOf(excerpts []prompts.Excerpt) string {
	var text strings.Builder
	for _, e := range excerpts {
		text.WriteString(e.File.Text.Lines(e.From, e.To).String() + "\n")
	}
	return text.String()
}

var (
	filler = strings.Repeat("def other():\n    pass\n\n", 150)
	key    = "ghp" + "_" + strings.Repeat("x7Kq9ZpL2", 4)
	shop   = []string{
		"shop/cart.py", "from shop.tax import rate\n" + filler + "class Cart:\n    def __init__(self):\n        self.opened = True\n" +
			strings.Repeat("    def more(self):\n        pass\n", 100) + "    def total(self, token: Token):\n        return rate(self.country).percent\n" + filler,
		"shop/tax.py", filler + "def rate(country):\n    return RATES.get(country)\n",
		"shop/ship.py", "def rate(parcel):\n    return by_weight\n",
		"shop/money.py", filler + "class Exempt:\n    reason = 'law'\n",
		"shop/key.py", "KEY = '" + key + "'\n",
		"tests/test_cart.py", filler + "def test_sum():\n    assert Cart().total() == 0\n",
		"AGENTS.md", "# Rules\nUse pytest.\n", ".env", "HIDDEN=1\n", "app.toml", "workers = 3\n",
	}
)

func TestWhatAnEngineerWouldOpenIsShown(t *testing.T) {
	f := crash("File \"/app/shop/cart.py\", line 9, in total\n  return rate(self.country).percent\nError")
	f.Title = redact.Const("'Exempt' object has no attribute 'percent'")
	r := open(t, shop...)
	lead, rest := r.Excerpts(f, r.Places(f, diagnostics.Context{}))
	assert.Contains(t, textOf(lead), "def total(self, token: Token):")
	assert.Contains(t, lead[0].Note.String(), "ran as line 9, and its text is now line 656")
	for _, want := range []string{"from shop.tax", "class Cart:", "self.opened", "RATES.get", "reason = 'law'", "total() == 0", "Use pytest."} {
		assert.Contains(t, textOf(rest), want)
	}
	assert.NotContains(t, textOf(rest), "by_weight", "that function is not the one imported")
}

func TestLookUps(t *testing.T) {
	r := open(t, shop...)
	lookUp := func(kind prompts.LookupKind, text string) string {
		found := r.LookUp(prompts.Lookup{Kind: kind, Text: text}, "shop/cart.py")
		return found.Summary.String() + "\n" + textOf(found.Excerpts)
	}
	assert.Equal(t, "it has 452 lines\ndef rate(country):\n", lookUp(prompts.LookupFile, "tax.py:451-451"))
	assert.Equal(t, "1 found, of which the nearest 1 are given\ndef rate(parcel):\n    return by_weight\n", lookUp(prompts.LookupDefinition, "ship.rate"))
	assert.Contains(t, lookUp(prompts.LookupUses, "Cart.total()"), "total() == 0")
	assert.Contains(t, lookUp(prompts.LookupUses, "other"), "more than 20 lines match")
	assert.Equal(t, "1 lines match\nworkers = 3\n", lookUp(prompts.LookupSearch, "workers ="))

	assert.Contains(t, lookUp(prompts.LookupFile, ".env"), "may hold secrets")
	assert.NotContains(t, lookUp(prompts.LookupFile, "shop/key.py"), key)
	for _, guess := range []string{"HIDDEN", key[:8]} {
		assert.Equal(t, "0 lines match\n", lookUp(prompts.LookupSearch, guess), "a right guess is answered like a wrong one")
	}
}

func FuzzExcerpts(f *testing.F) {
	f.Add("class A:\n  def f(self):\n    \"\"\"\n    g(\n", "f", 3)
	f.Add("\r\n}\nimport x\n", "", 1)
	f.Fuzz(func(t *testing.T, text, function string, line int) {
		for _, name := range []string{"a.py", "a.go", "a.js", "a.kt", "a.rs", "a.c"} {
			r := open(t, name, text)
			fault := crash(fmt.Sprintf("at %s (%s:%d)", function, name, line))
			places := r.Places(fault, diagnostics.Context{})
			if len(places) == 0 {
				continue
			}
			lead, rest := r.Excerpts(fault, places)
			for _, e := range append(lead, rest...) {
				assert.True(t, 1 <= e.From && e.To <= e.File.Lines)
			}
		}
	})
}
