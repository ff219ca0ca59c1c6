package main

import (
	"fmt"
	"strconv"
	"time"
)

// A target bounds a row's figure. The zero target only reports it.
type target struct {
	bound float64
	floor bool
}

func atMost(bound float64) target  { return target{bound: bound} }
func atLeast(bound float64) target { return target{bound: bound, floor: true} }

var noTarget target

// Rows are printed as they are measured, as a Markdown table.
const rowFormat = "| %-62s | %10s | %10s | %10s | %-20s |\n"

func printHeading(g group, n time.Duration) {
	fmt.Printf("\n### %s: %s (N = %s)\n\n", g.name, g.about, showTime(n))
	fmt.Printf(rowFormat, "Measure", "Dormouse", "Against", "Result", "Target")
	fmt.Printf(rowFormat, "---", "---:", "---:", "---:", "---")
}

// row prints one figure, in a unit like "×" or " MiB", beside the two measurements that it came from.
func row(name, ours, against string, figure float64, unit string, t target) {
	var verdict string
	if t != noTarget {
		sign, met := "≤", figure <= t.bound
		if t.floor {
			sign, met = "≥", figure >= t.bound
		}
		verdict = fmt.Sprintf("%s %s%s", sign, showNumber(t.bound), unit)
		if !met {
			verdict += ", MISSED"
		}
	}
	fmt.Printf(rowFormat, name, ours, against, showNumber(figure)+unit, verdict)
}

// inN prints a time as a multiple of N.
func (b *bench) inN(name string, ours time.Duration, t target) {
	row(name, showTime(ours), "", ratio(ours, b.N), " N", t)
}

// versus prints a time as a multiple of another.
func versus(name string, ours, against time.Duration, t target) {
	row(name, showTime(ours), showTime(against), ratio(ours, against), "×", t)
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }

func showTime(d time.Duration) string { return showNumber(d.Seconds()*1000) + " ms" }

// showNumber keeps three significant digits, and never uses an exponent.
func showNumber(x float64) string {
	rounded := must(strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64))
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
