package main

import (
	"strings"
	"testing"
)

// FuzzHeader gives any text to the readers of an installation's ur_api.h.
func FuzzHeader(f *testing.F) {
	f.Add("UR_APIEXPORT ur_result_t UR_APICALL urQueueFinish(\n    /// [in][optional] a queue, or none\n    ur_queue_handle_t hQueue, int n);")
	f.Add("  /// [::ur_bool_t] whether it is\n  /// so\n  UR_DEVICE_INFO_X = 1,")
	f.Fuzz(func(t *testing.T, text string) {
		for name, params := range functions(text) {
			for _, p := range params {
				if !strings.Contains(text, name) || strings.ContainsAny(p.C, ",\n") {
					t.Errorf("%s has the parameter %q", name, p.C)
				}
			}
		}
		for name, answer := range answers(text) {
			if !strings.HasPrefix(name, "UR_") || strings.ContainsAny(answer, "[]") {
				t.Errorf("%s answers with %q", name, answer)
			}
		}
	})
}
