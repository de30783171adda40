//go:build !linux

package adapter

// preemptsBySignal is for systems on which no shim exists.
func preemptsBySignal() bool { return false }
