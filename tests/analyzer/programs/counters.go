// Two threads that share a line falsely, in the way that the argument names.
package main

import (
	"net/url"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

type Base struct{ id int32 }

type Metrics struct {
	sync.Mutex
	*Base
	_      [0]func()
	hits   atomic.Int64
	misses atomic.Int64
	links  map[string][]*url.URL
	done   chan<- time.Duration
	last   struct{ cause error }
}

type Pair struct{ left, right int64 }

type Pool struct {
	pair   Pair
	counts []atomic.Int32
}

var first, second int64

//go:noinline
func (m *Metrics) hit() { m.hits.Add(1) }

//go:noinline
func (m *Metrics) miss() { m.misses.Add(1) }

//go:noinline
func (p *Pool) count(worker int) { p.counts[worker].Add(1) }

//go:noinline
func (p *Pool) bumpLeft() { atomic.AddInt64(&p.pair.left, 1) }

//go:noinline
func (p *Pool) bumpRight() { atomic.AddInt64(&p.pair.right, 1) }

func main() {
	metrics, pool := new(Metrics), &Pool{counts: make([]atomic.Int32, 16)}
	work := map[string][2]func(){
		"members":  {metrics.hit, metrics.miss},
		"nested":   {pool.bumpLeft, pool.bumpRight},
		"elements": {func() { pool.count(0) }, func() { pool.count(1) }},
		"globals":  {func() { atomic.AddInt64(&first, 1) }, func() { atomic.AddInt64(&second, 1) }},
	}[os.Args[1]]
	var all sync.WaitGroup
	for _, step := range work {
		all.Add(1)
		go func(step func()) {
			defer all.Done()
			runtime.LockOSThread()
			for end := time.Now().Add(time.Second); time.Now().Before(end); {
				for i := 0; i < 10000; i++ {
					step()
				}
			}
		}(step)
	}
	all.Wait()
}
