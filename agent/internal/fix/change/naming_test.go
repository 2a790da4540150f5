package change

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
)

func TestANewTestIsNamedLikeTheOthers(t *testing.T) {
	for _, c := range []struct{ source, sample, want string }{
		{"cart/a.go", "other/b_test.go", "cart/price_list_7f_test.go"},
		{"a.py", "tests/test_b.py", "tests/test_price_list_7f.py"},
		{"a.py", "tests/b_test.py", "tests/price_list_7f_test.py"},
		{"a.py", "shop/tests.py", "shop/test_price_list_7f.py"},
		{"a.ts", "test/parse.test.ts", "test/price-list-7f.test.ts"},
		{"a.js", "test/app.render.js", "test/price-list-7f.js"},
		{"a.js", "test/test-a_b.js", "test/test-price_list_7f.js"},
		{"a.js", "spec/exitOverride.spec.mjs", "spec/priceList7f.spec.mjs"},
		{"lib/a.js", "", "lib/price-list-7f.test.js"},
		{"src/main/java/A.java", "", "src/test/java/PriceList7fTest.java"},
		{"A.java", "src/test/java/TestB.java", "src/test/java/TestPriceList7f.java"},
		{"src/a.rs", "", "tests/price_list_7f.rs"},
		{"a.rb", "spec/b_spec.rb", "spec/price_list_7f_spec.rb"},
	} {
		got := NewTestPath(fstest.MapFS{}, c.source, c.sample, "priceList", "7f")
		assert.Equal(t, c.want, got)
		assert.True(t, IsTest(got), got)
	}
}
