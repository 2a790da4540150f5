package crash

import (
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

const dartAwaited state = "awaited" // Unhandled exception:

var (
	// "#1      Cart.total.<anonymous closure> (package:shop/cart.dart:23:7)"
	dartFrame = lazy.MustCompile(`^#\d+ +(?:new )?(.+?)(?:\.<anon[a-z ]*>)* \((?:file://)?(dart:\S+?|\S+\.dart)(?::(\d+))?(?::\d+)?\)$`)
	// Most of the core library's errors print a phrase in place of their type, as in "Bad state: No element".
	dartThrown = lazy.MustCompile(`^([A-Z_]\w*(?: [a-z]+)?)(?: \(\w+\))?: (.*)`)
)

var dart = runtime{
	machines: map[string]step{"dart": stepDart}, name: "dart", afterThrown: dartFrame, thrownClues: []string{"#"},
	openers: []opener{{clues: []string{"Unhandled exception:"}, alone: true, pattern: lazy.MustCompile(`Unhandled exception:$`),
		begin: func(t *trace, _ row, _ []string) {
			t.Runtime, t.State, t.Uncaught, t.Fatal = "dart", dartAwaited, true, true
		}}},
}

func stepDart(t *trace, r row) bool {
	if m := r.match(dartFrame); m != nil {
		t.Sure, t.State = true, thrownFrames
		// A package's name does not say whose it is, so only the SDK's own count as libraries.
		t.frame(r, m[1], strings.TrimPrefix(m[2], "package:"), number(m[3]), !hasPrefix(m[2], "dart:", "package:flutter/"))
		return true
	}
	if t.State != dartAwaited || !r.own || t.Gap > 0 {
		return r.text == "<asynchronous suspension>"
	}
	t.State = thrownHead
	if m := r.match(dartThrown); m != nil {
		t.because(r, m[1], m[2])
	} else {
		t.because(r, "Error", r.text)
	}
	return true
}
