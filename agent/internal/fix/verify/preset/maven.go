package preset

import (
	"io/fs"
	"strings"
)

const (
	maven = "mvn --batch-mode --no-transfer-progress -Dmaven.repo.local=" + DownloadsDir + "/maven -Dmaven.test.failure.ignore=true " +
		"-DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false"
	// mavenSetup asks for a method that no class has, since Surefire fetches its provider only when it has classes to run.
	// What was built is removed, as a copy of it would seem newer than a changed source.
	mavenSetup = maven + ` '-Dtest=*Test*#noSuchMethod' test &&
find . -name pom.xml | while read -r pom; do rm -rf "${pom%pom.xml}target"; done`
)

func mavenPlan(fs.FS) Plan {
	test := reporting(maven+` --offline "$@" test`, `find . -path '*/surefire-reports/TEST-*.xml' -exec cat {} +`)
	return Plan{
		Setup: shell(mavenSetup),
		Test:  shell(test),
		TestOne: func(_, files []string) []string {
			var classes []string
			for _, file := range withExtension(files, ".java", ".kt", ".groovy", ".scala") {
				classes = append(classes, stem(file)+"*") // with its nested classes
			}
			if classes == nil {
				return nil
			}
			return shell(test, "-Dtest="+strings.Join(classes, ","))
		},
		// Each run is short, so the quick compiler alone does better. Its frames are larger, and javac recurses deeply.
		Env: []string{"MAVEN_OPTS=-XX:TieredStopAtLevel=1 -Xss16m -XX:+UseSerialGC -Duser.home=/tmp"},
	}
}
