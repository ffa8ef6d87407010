// Package version is a stand-in for the demo, not Kubernetes' code.
package version

// Release returns the library's release.
func Release() string { return "1.31" }
