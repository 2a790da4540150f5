package web

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func logLine(ago time.Duration, text string) string {
	return time.Now().Add(-ago).UTC().Format(time.RFC3339) + " " + text + "\n"
}

// word returns a word of letters alone for each number, so that no two messages share a template.
func word(n int) string {
	return []string{"amber", "birch", "cedar", "delta", "ember", "fjord"}[n%6] + []string{"cart", "dock", "lamp", "mill", "pier", "silo", "yard"}[n/6]
}

// handled is a crash that its program survived.
func handled(ago time.Duration, order int) string {
	return logLine(ago, fmt.Sprint("INFO charging order ", order)) + logLine(ago, "ERROR request failed") + `Traceback (most recent call last):
  File "/usr/lib/python3/dist-packages/flask/app.py", line 1820, in full_dispatch_request
    rv = self.dispatch_request()
  File "/usr/lib/python3/dist-packages/flask/app.py", line 1796, in dispatch_request
    return view(**args)
  File "/srv/shop/billing.py", line 53, in charge
    return order["card"]
KeyError: 'card'
` + logLine(ago, "INFO going on")
}

// busySite has 30 critical crashes that each occurred once today, 30 errors, a lesser crash that occurred 204 times in 12
// logs, and an incident of warnings from years ago.
func busySite(t *testing.T) *site {
	s := emptySite(t)
	for i := range 30 {
		ago := time.Duration(i+2) * 20 * time.Minute
		s.log(word(i)+".log", logLine(ago, "INFO started")+
			fmt.Sprintf("panic: out of stock\n\ngoroutine 1 [running]:\nmain.%s()\n\t/srv/app/main.go:%d +0x1d\nexit status 2\n", word(i), i+10))
		s.log(word(i)+"-errors.log", logLine(ago+10*time.Minute, "ERROR "+strings.Repeat(word(i)+" ", i%5+1)+"is jammed"))
	}
	for file := range 12 {
		for i := range 17 {
			s.log(fmt.Sprintf("shop-%c.log", 'a'+file), handled(time.Duration(20-i)*time.Hour+time.Duration(file)*time.Minute, file*100+i))
		}
	}
	s.log("old.log", "2016-03-01T10:00:00Z ERROR the tape robot is stuck\n2016-03-01T10:00:01Z ERROR no backup was written at all\n")
	s.scan()
	return s
}
