"""The releases of a small Go module, for tests that look for copies of it."""

MODULE = "example.com/up"
FIRST = """// Copyright 2020 The Up Authors.

package queue

import (
	"errors"
	"strings"

	"example.com/up/log"
)

// Queue hands out its items in the order in which they came.
type Queue struct {
	items    []Item
	capacity int
	isClosed bool
}

// NewQueue returns a queue that holds up to capacity items.
func NewQueue(capacity int) *Queue {
	log.Info("making a queue", capacity)
	return &Queue{capacity: capacity}
}

// Push adds an item at the end.
func (q *Queue) Push(item Item) error {
	if len(q.items) > q.capacity {
		return errors.New("the queue is full")
	}
	q.items = append(q.items, item)
	log.Info("pushed an item", item)
	return nil
}

// Pop takes the item that has waited longest.
func (q *Queue) Pop() (Item, error) {
	if len(q.items) == 0 {
		return Item{}, errors.New("the queue is empty")
	}
	first := q.items[0]
	q.items = q.items[1:]
	log.Info("popped an item", first)
	return first, nil
}

// Close makes the queue refuse more items.
func (q *Queue) Close() {
	log.Info("closing the queue")
	q.isClosed = true
}

// Describe joins names for a message.
func Describe(names []string) string {
	joined := strings.Join(names, ", ")
	return strings.TrimSpace(joined)
}
"""
FULL_FIXED = FIRST.replace("> q.capacity", ">= q.capacity")
CLOSE_FIXED = FULL_FIXED.replace("isClosed = true\n", "isClosed = true\n\tq.items = q.items[:0]\n")
NEXT = CLOSE_FIXED.replace("the queue is empty", "there is no item").replace("TrimSpace", "ToLower")
ITEM = """// Copyright 2020 The Up Authors.

package queue

// Item is a piece of work that waits for its turn.
type Item struct {
	Name     string
	Priority int
}

// IsUrgent tells whether the item should jump the queue.
func (i Item) IsUrgent() bool {
	return i.Priority > 100 && i.Name != ""
}
"""
LOG = "package log\n\nfunc Info(...any) {}\n"
RELEASES = {"v1.0.0": FIRST, "v1.1.0": FULL_FIXED, "v1.2.0": FULL_FIXED, "v1.3.0": CLOSE_FIXED, "v1.4.0": NEXT}


def publish(proxy, releases=RELEASES, module=MODULE):
    """Publish each text of queue.go as a version. None is a version that can't be downloaded."""
    for version, text in releases.items():
        proxy.publish(module, version, text and {"queue/queue.go": text, "queue/item.go": ITEM, "log/log.go": LOG})


def go_mod(version, more=""):
    """Return the go.mod of a project that requires the module."""
    return f"module example.com/m\n\ngo 1.22\n\nrequire {MODULE} {version}\n{more}"


def adapted(text):
    """Return queue.go as somebody would copy it to another package, with one edit."""
    return (
        text.replace("package queue", "package jobs")
        .replace('"example.com/up/log"\n', '"example.com/up/log"\n\t"example.com/up/queue"\n')
        .replace("Item", "queue.Item")
        .replace("making a queue", "making a queue of jobs")
    )
