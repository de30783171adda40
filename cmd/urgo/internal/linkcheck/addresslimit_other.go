//go:build !linux

package linkcheck

func hasAddressLimit() bool { return false }
