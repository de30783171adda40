package main

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// FuzzHeader gives any text to the readers of an installation's ur_api.h.
func FuzzHeader(f *testing.F) {
	f.Add("UR_APIEXPORT ur_result_t UR_APICALL urQueueFinish(\n    /// [in][optional] a queue, or none\n    ur_queue_handle_t hQueue, int n);")
	f.Add("  /// [::ur_bool_t] whether it is\n  /// so\n  UR_DEVICE_INFO_X = 1,")
	f.Fuzz(func(t *testing.T, text string) {
		g := NewWithT(t)
		for name, params := range functions(text) {
			for _, p := range params {
				g.Expect(text).To(ContainSubstring(name), p.C)
				g.Expect(strings.ContainsAny(p.C, ",\n")).To(BeFalse(), p.C)
			}
		}
		for name, answer := range answers(text) {
			g.Expect(name).To(HavePrefix("UR_"), answer)
			g.Expect(strings.ContainsAny(answer, "[]")).To(BeFalse(), answer)
		}
	})
}
