package main

import (
	"k8s.io/client-go/queue"
	"k8s.io/client-go/util/version"
)

func main() {
	println(version.Release())
	queue.Run(2)
}
