package crash

import (
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

const (
	jvmAside     state = "aside" // 	Suppressed: java.io.IOException: close failed
	hotspotFrame state = "frame" // # Problematic frame:
)

var (
	jvmFrame = lazy.MustCompile(`^at (\S+)\(([\pL\d_$-]+\.\w+|Native Method|Unknown Source|SourceFile|<generated>)(?::(-?\d+))?\)(?: ~?\[.*\])?$`)
	jvmMore  = lazy.MustCompile(`^\.\.\. \d+ (?:more|common frames omitted|frames truncated)|^\[CIRCULAR REFERENCE`)
	// A class loader and a module may stand before the class: "app//", "java.base@17/".
	jvmModule    = lazy.MustCompile(`^(?:[^/$]*/)*(.*)`)
	jvmGenerated = lazy.MustCompile(`\$\$(?:Lambda|Enhancer|FastClass|SpringCGLIB)|\$Proxy\d|\$HibernateProxy|\.access\$\d`)
	jvmLibraries = strings.Fields(`java. javax. jdk. sun. com.sun. jakarta. kotlin. kotlinx. scala. groovy. clojure. android.
		androidx. com.android. dalvik. akka. reactor. rx. feign. okhttp3. okio. retrofit2. redis.clients. oracle. ch.qos.
		org.apache. org.springframework. org.hibernate. org.eclipse. org.glassfish. org.jboss. org.junit. org.slf4j.
		org.postgresql. org.mariadb. org.h2. org.sqlite. org.jooq. org.codehaus. org.gradle. org.aspectj. org.json. org.yaml.
		com.google.common. com.google.gson. com.google.protobuf. com.google.inject. com.fasterxml. com.mysql. com.mongodb.
		com.zaxxer. com.microsoft.sqlserver. com.amazonaws. software.amazon. io.netty. io.grpc. io.undertow. io.vertx.
		io.quarkus. io.micronaut. io.micrometer. io.reactivex. io.ktor. io.lettuce. io.opentelemetry. net.bytebuddy.`)

	jvmRoles = map[string]finding.Role{"Suppressed": finding.Related, "Wrapped by": finding.Wrapper}

	hotspotSignal = lazy.MustCompile(`^#\s+(SIG[A-Z]+|EXCEPTION_\w+|Internal Error)\b`)
	// "# C  [libz.so.1+0x1f2]  inflate+0x12" or "# J 412 c2 shop.Cart.total()I (9 bytes) @ 0x00007f"
	hotspotPlace = lazy.MustCompile(`^#\s+(\w)\s+(?:\[([^+\]]+)[^\]]*\]\s*|\d+%? (?:[cC]\d )?\s*)?([^\s+(]*)`)
)

var jvm = runtime{
	openers: jvmOpeners, machines: map[string]step{"jvm": stepJVM, "hotspot": stepHotspot}, name: "jvm",
	afterThrown: jvmFrame, thrownClues: []string{"at "},
}

var jvmOpeners = []opener{
	{clues: []string{"Exception in thread "}, pattern: lazy.MustCompile(`Exception in thread "(.*?)" ([\pL_][\pL\d_$.]*(?::.*)?)$`), begin: func(t *trace, r row, m []string) {
		t.Runtime, t.State, t.Sure, t.Uncaught, t.Fatal = "jvm", thrownHead, true, true, m[1] == "main"
		t.causedBy(r, m[2])
	}},
	{clues: []string{"# A fatal error has", "# There is insufficient"}, alone: true, pattern: lazy.MustCompile(`# (A fatal error has been detected by|There is insufficient memory for) the Java Runtime`),
		begin: func(t *trace, r row, m []string) {
			if t.Runtime, t.Type = "hotspot", r.name("JVM fatal error"); strings.Contains(m[1], "memory") {
				t.Type = r.name("JVM out of memory")
			}
			t.dies()
		}},
}

func stepJVM(t *trace, r row) bool {
	if m := r.match(jvmFrame); m != nil { // 	at shop.Cart.total(Cart.java:41)
		function := r.matchPart(jvmModule, m[1])[1]
		if t.Sure = true; t.State == thrownHead {
			t.State = thrownFrames
		}
		if r.matchPart(jvmGenerated, function) == nil {
			t.frame(r, function, m[2], number(m[3]), !hasPrefix(function, jvmLibraries...))
		} else if c := t.current(); c != nil {
			c.Frames = append(c.Frames, frame{Location: r.location(function, m[2], number(m[3])), Library: true})
			t.trim()
		}
		return true
	}
	switch text, isCause := strings.CutPrefix(r.text, "Caused by: "); {
	case isCause && t.State == jvmAside && r.indent >= t.Depth && t.Depth > 0: // the cause of a suppressed exception
		t.besides(r, finding.Related, text)
		t.Wordy = true
	case isCause:
		t.State = thrownHead
		t.causedBy(r, text)
	case r.starts("Suppressed: ", "Wrapped by: "):
		if t.State != jvmAside {
			t.Depth = r.indent
		}
		label, text, _ := strings.Cut(r.text, ": ")
		t.besides(r, jvmRoles[label], text)
		t.State, t.Wordy = jvmAside, true
		t.quote(r)
	case r.starts("...", "[") && r.is(jvmMore):
		t.Wordy = false
	default:
		return false
	}
	return true
}

// stepHotspot reads the banner of a crash of the JVM itself, which is also the start of an hs_err file.
func stepHotspot(t *trace, r row) bool {
	if r.text != "#" && !r.starts("# ") || r.starts("# A fatal error has", "# There is insufficient") {
		return false
	}
	if m := r.match(hotspotSignal); m != nil {
		t.Type = r.name("JVM " + m[1])
		t.quote(r)
	} else if m := r.match(hotspotPlace); m != nil && t.State == hotspotFrame {
		inApp := m[1] != "V" && m[1] != "v" && !hasPrefix(m[3], jvmLibraries...) && !systemLibrary.MatchString(m[2])
		function := m[3]
		if hasPrefix(function, "0x") {
			function = ""
		}
		t.frame(r, function, m[2], 0, inApp && m[2]+function != "")
		t.Message = t.Top
	}
	if t.State = ""; r.text == "# Problematic frame:" {
		t.State = hotspotFrame
	}
	return true
}
