package scan

// workers runs each job at once, on a goroutine that has finished another if there is one. A new goroutine's stack would
// have to grow again for each file. Closing it ends the idle ones.
type workers chan func()

func (w workers) start(job func()) {
	select {
	case w <- job:
	default:
		go func() {
			job()
			for next := range w {
				next()
			}
		}()
	}
}
