// Command shop crashes in the way that its argument names.
package main

import (
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime/debug"
	"sync"
	"syscall"
	"time"
)

type cart struct{ total int }

func (c *cart) applyDiscount()   { c.total-- }
func firstOf[T any](items []T) T { return items[0] }
func awaitPayment()              { <-make(chan int) }
func reserve()                   { panic("coupon " + os.Args[2] + "\nis taken") }
func ping(n int) int             { return pong(n+1) + 1 }
func pong(n int) int             { return ping(n+1) + 1 }
func credit(c *cart)             { c.total++ }
func debit(c *cart)              { c.total-- }

func abort() {
	_ = syscall.Kill(os.Getpid(), syscall.SIGABRT)
	time.Sleep(time.Minute)
}

func main() {
	var none *cart
	switch os.Args[1] {
	case "nil":
		none.applyDiscount()
	case "generic":
		firstOf([]int{})
	case "deadlock":
		awaitPayment()
	case "custom":
		reserve()
	case "repanic":
		defer func() { panic(recover()) }()
		none.applyDiscount()
	case "nested":
		defer reserve()
		none.applyDiscount()
	case "recovered":
		defer func() { log.Printf("ERROR job failed: %v\n%s", recover(), debug.Stack()) }()
		none.applyDiscount()
	case "overflow":
		debug.SetMaxStack(1 << 20)
		ping(0)
	case "abort":
		abort()
	case "http":
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { none.applyDiscount() }))
		defer server.Close()
		_, _ = server.Client().Get(server.URL)
	case "race":
		var group sync.WaitGroup
		shared := &cart{}
		group.Go(func() { credit(shared) })
		group.Go(func() { time.Sleep(10 * time.Millisecond); debit(shared) })
		group.Wait()
	}
}
