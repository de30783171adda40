// Package selftest tests the conformance suite itself: that it passes good adapters
// for the right reasons, and catches wrong ones. It has only tests, most of which run
// the suite in a process of its own and read Ginkgo's report.
package selftest
