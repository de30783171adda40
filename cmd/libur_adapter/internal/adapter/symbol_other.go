//go:build !linux

package adapter

func symbol(string, string) uintptr { return 0 }
