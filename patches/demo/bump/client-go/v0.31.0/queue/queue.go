// Package queue is a stand-in for the demo, not Kubernetes' code.
package queue

// Run works through the queue.
func Run(workers int) {}
