package bench

import (
	"fmt"
	"io"

	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
)

// WriteText writes the results for people.
func (doc Report) WriteText(w io.Writer) {
	fmt.Fprintf(w, "%s\n\n", doc.Device(report.Endpoint(doc.Measured)).Title())
	rows := [][]string{{"work", "urgo", "spread", "allocations"}}
	for _, r := range doc.Results {
		if r.Time == nil {
			rows = append(rows, []string{r.Name, "skipped: " + r.Skipped})
			continue
		}
		row := []string{r.Name, r.figure(r.Time), fmt.Sprintf("%.0f%%", r.Time.Spread), fmt.Sprint(r.Allocations)}
		if c := r.Comparison; c != nil {
			rows[0] = append(rows[0][:len(row)], "C", "time/C", "limit", "target")
			row = append(row, r.figure(c.Reference), fmt.Sprintf("%.3f", c.Ratio), fmt.Sprintf("%.3f", c.Limit), map[bool]string{true: "met", false: "MISSED"}[c.Met])
		}
		rows = append(rows, row)
	}
	report.Table(w, rows)
	for _, r := range doc.Results {
		if r.Taken == 0 {
			continue
		}
		fmt.Fprintf(w, "\nThe layers take %d MiB of the device", r.Taken>>20)
		if r.Comparison != nil {
			fmt.Fprintf(w, ", and %d MiB in C", r.ReferenceTaken>>20)
		}
		fmt.Fprintln(w, ".")
	}
}

func (r Result) figure(time *report.Stat) string {
	switch {
	case r.Bytes >= 1<<20:
		return report.Number(float64(r.Bytes)/time.Median) + " GB/s"
	case time.Median < 1000:
		return report.Number(time.Median) + " ns"
	}
	return report.Number(time.Median/1000) + " µs"
}
