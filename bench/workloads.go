// The workloads of Workloads.java in Go: the same objects, in the same order, with the same checksum.
//
// Usage: workloads NAME threads=N requests=N rate=N seed=N size=N
package main

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unsafe"
)

var word = binary.LittleEndian

type workload interface {
	setUp(size int)
	request()
	finish() uint64
}

// One thread's generator and running sum, padded so that two threads never share a cache line.
type share struct {
	_          [64]byte
	state, sum uint64
	_          [64]byte
}

func (s *share) below(n int) int {
	s.state = s.state*6364136223846793005 + 1442695040888963407
	return int((s.state >> 32) * uint64(n) >> 32)
}

type cell struct {
	next  *cell
	value int32
}

func list(length, first int) (head *cell) {
	for i := range length {
		head = &cell{head, int32(first + i)}
	}
	return head
}

func (c *cell) total() (total uint64) {
	for ; c != nil; c = c.next {
		total += uint64(c.value)
	}
	return total
}

// An interface would double its size, so right, which may be a pair or bytes, is untyped.
type pair struct {
	left  *pair
	right unsafe.Pointer
}

// Go has no uninitialised allocation, so these arrays are zeroed.
type tenure struct {
	share
	ring   []*[1000]byte
	cursor int
	serial uint64
}

func (t *tenure) setUp(size int) { t.ring = make([]*[1000]byte, size) }

func (t *tenure) request() {
	for range 1000 {
		bytes := new([1000]byte)
		t.serial++
		word.PutUint64(bytes[:], t.serial)
		t.ring[t.cursor] = bytes
		if t.cursor++; t.cursor == len(t.ring) {
			t.cursor = 0
		}
	}
}

func (t *tenure) finish() uint64 {
	for _, bytes := range t.ring {
		if bytes != nil {
			t.sum = t.sum*31 + word.Uint64(bytes[:])
		}
	}
	return t.sum
}

type churn struct {
	share
	recent []*cell
}

func (c *churn) setUp(size int) { c.recent = make([]*cell, size) }

func (c *churn) request() {
	for range 100 {
		slot := c.below(len(c.recent))
		fresh := list(32, slot)
		c.sum += c.recent[slot].total()
		c.recent[slot] = fresh
	}
}

func (c *churn) finish() uint64 {
	for _, head := range c.recent {
		c.sum = c.sum*31 + head.total()
	}
	return c.sum
}

type trees struct {
	share
	longLived       *pair
	maxDepth, depth int
}

func build(depth int) *pair {
	tree := &pair{} // before its children, as in Java
	if depth > 0 {
		tree.left = build(depth - 1)
		tree.right = unsafe.Pointer(build(depth - 1))
	}
	return tree
}

func count(tree *pair) uint64 {
	if tree.left == nil {
		return 1
	}
	return 1 + count(tree.left) + count((*pair)(tree.right))
}

func (t *trees) setUp(size int) { t.longLived, t.maxDepth, t.depth = build(size), size-1, 4 }

func (t *trees) request() {
	for range 1 << (t.maxDepth - t.depth) {
		t.sum += count(build(t.depth))
	}
	if t.depth += 4; t.depth > t.maxDepth {
		t.depth = 4
	}
}

func (t *trees) finish() uint64 { return t.sum*31 + count(t.longLived) }

type entry struct {
	value []byte
	key   int32
}

func (e *entry) digest() uint64 { return word.Uint64(e.value) + uint64(len(e.value)) + uint64(e.key) }

type cache struct {
	share
	table   []*entry
	scratch *cell
}

func (c *cache) load(key int) *entry {
	value := make([]byte, 16+c.below(480))
	word.PutUint64(value, c.state)
	return &entry{value, int32(key)}
}

func (c *cache) setUp(size int) {
	c.table = make([]*entry, size)
	for key := range size {
		c.table[key] = c.load(key)
	}
}

func (c *cache) request() {
	for range 100 {
		key := c.below(c.below(len(c.table)) + 1)
		c.scratch = list(32, key)
		c.sum += c.scratch.total() + c.table[key].digest()
		if c.below(4) == 0 {
			c.table[key] = c.load(key)
		}
	}
}

func (c *cache) finish() uint64 {
	for _, e := range c.table {
		c.sum = c.sum*31 + e.digest()
	}
	return c.sum
}

type node struct {
	left, right *node
	payload     *pair
	key         int
}

type splay struct {
	share
	header node
	root   *node
}

func payload(depth, key int) *pair {
	if depth > 0 {
		tree := &pair{}
		tree.left = payload(depth-1, key)
		tree.right = unsafe.Pointer(payload(depth-1, key))
		return tree
	}
	leaf := new([24]byte)
	word.PutUint64(leaf[:], uint64(key))
	return &pair{nil, unsafe.Pointer(leaf)}
}

func digest(p *pair) uint64 {
	if p.left == nil {
		return word.Uint64((*[24]byte)(p.right)[:])
	}
	return digest(p.left) + digest((*pair)(p.right))
}

func (s *splay) splay(at *node, key int) *node {
	less, more := &s.header, &s.header
	s.header.left, s.header.right = nil, nil
	for key != at.key {
		if key < at.key {
			if child := at.left; child != nil && key < child.key {
				at.left, child.right, at = child.right, at, child
			}
			if at.left == nil {
				break
			}
			more.left, more, at = at, at, at.left
		} else {
			if child := at.right; child != nil && key > child.key {
				at.right, child.left, at = child.left, at, child
			}
			if at.right == nil {
				break
			}
			less.right, less, at = at, at, at.right
		}
	}
	less.right, more.left = at.left, at.right
	at.left, at.right = s.header.right, s.header.left
	return at
}

func (s *splay) insertRandom() {
	key := s.below(1 << 30)
	for s.root != nil {
		if s.root = s.splay(s.root, key); s.root.key != key {
			break
		}
		key = s.below(1 << 30)
	}
	fresh := &node{payload: payload(4, key), key: key}
	if root := s.root; root != nil && key < root.key {
		fresh.left, fresh.right, root.left = root.left, root, nil
	} else if root != nil {
		fresh.right, fresh.left, root.right = root.right, root, nil
	}
	s.root = fresh
}

func (s *splay) removeNear(key int) {
	gone := s.splay(s.root, key)
	s.sum += uint64(gone.key)
	s.root = gone.right
	if gone.left != nil {
		s.root = s.splay(gone.left, gone.key)
		s.root.right = gone.right
	}
}

func (s *splay) setUp(size int) {
	for range size {
		s.insertRandom()
	}
}

func (s *splay) request() {
	for range 20 {
		s.insertRandom()
		s.removeNear(s.below(1 << 30))
	}
}

func (s *splay) finish() uint64 {
	for ; s.root != nil; s.root = s.root.right {
		s.root = s.splay(s.root, -1)
		s.sum = s.sum*31 + digest(s.root.payload)
	}
	return s.sum
}

var kinds = map[string]func(share) workload{
	"tenure": func(s share) workload { return &tenure{share: s} },
	"churn":  func(s share) workload { return &churn{share: s} },
	"trees":  func(s share) workload { return &trees{share: s} },
	"cache":  func(s share) workload { return &cache{share: s} },
	"splay":  func(s share) workload { return &splay{share: s} },
}

func serve(w workload, latencies []time.Duration, rate int) {
	start := time.Now()
	var now time.Duration
	for i := range latencies {
		due := now
		if rate != 0 {
			due = time.Duration(i) * time.Second / time.Duration(rate)
		}
		for now < due {
			now = time.Since(start)
		}
		w.request()
		now = time.Since(start)
		latencies[i] = now - due
	}
}

// Returns a function that blocks until all parties have called it, and notes when they had.
func barrier(parties int, reached *time.Time) func() {
	var arrivals sync.WaitGroup
	var once sync.Once
	arrivals.Add(parties)
	return func() {
		arrivals.Done()
		arrivals.Wait()
		once.Do(func() { *reached = time.Now() })
	}
}

func main() {
	name, options := os.Args[1], map[string]int{}
	for _, argument := range os.Args[2:] {
		key, text, _ := strings.Cut(argument, "=")
		value, err := strconv.Atoi(text)
		if err != nil {
			panic(err)
		}
		options[key] = value
	}
	threads, requests, rate := options["threads"], options["requests"], options["rate"]

	var start, end time.Time
	started, ended := barrier(threads, &start), barrier(threads, &end)
	all, sums := make([]time.Duration, threads*requests), make([]uint64, threads)
	var mutators sync.WaitGroup
	for t := range threads {
		mutators.Go(func() {
			w := kinds[name](share{state: uint64(options["seed"]) + uint64(t)*0x9E3779B97F4A7C15})
			latencies := all[t*requests:][:requests]
			w.setUp(options["size"])
			serve(w, latencies[:requests/2], rate)
			started()
			serve(w, latencies, rate)
			ended()
			sums[t] = w.finish()
		})
	}
	mutators.Wait()

	var checksum uint64
	for _, sum := range sums {
		checksum += sum
	}
	slices.Sort(all)
	micros := func(rank float64) float64 {
		return float64(all[min(int(float64(len(all))*rank), len(all)-1)]) / 1e3
	}
	fmt.Printf(`{"workload":"%s","threads":%d,"requests":%d,"checksum":"%016x","seconds":%.4f,`+
		`"latency_us":{"p50":%.1f,"p99":%.1f,"p999":%.1f,"max":%.1f}}`+"\n",
		name, threads, requests, checksum, end.Sub(start).Seconds(),
		micros(0.5), micros(0.99), micros(0.999), micros(1))
}
