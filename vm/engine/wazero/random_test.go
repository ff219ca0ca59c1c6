package wazero

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

var programs = flag.Int("programs", 10, "how many random programs to try")

func TestRandomProgramsSurviveEveryInterruption(t *testing.T) {
	for seed := range *programs {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g := generator{Rand: rand.New(rand.NewPCG(uint64(seed), 0))}
			sameAsUnchanged(t, assemble(t, g.module()), int32(1+g.IntN(200)))
		})
	}
}

// A generator writes programs full of calls and branches in the middle of expressions. They always
// end, since loops and calls use up $steps, and never trap.
type generator struct {
	*rand.Rand
	functions [][2][]string // parameters and results
	labels    [][]string    // what each open label carries
	results   []string
}

var valueTypes = []string{"i32", "i64", "f32", "f64", "v128"}

const localsPerType = 7

func (g *generator) typ() string { return valueTypes[g.IntN(len(valueTypes))] }

func (g *generator) types(most int) (list []string) {
	for range g.IntN(most + 1) {
		list = append(list, g.typ())
	}
	return list
}

func (g *generator) local(t string) string { return fmt.Sprintf("$%s_%d", t, g.IntN(localsPerType)) }

func declare(what string, types []string) string {
	return fmt.Sprintf("(%s %s)", what, strings.Join(types, " "))
}

func (g *generator) module() string {
	var b strings.Builder
	b.WriteString(`(module (import "env" "note" (func $note (param i64) (result i64))) (memory 1 3)
		(global $steps (mut i32) (i32.const 300))
		(global $i32 (mut i32) (i32.const 1)) (global $i64 (mut i64) (i64.const -2)) (global $f32 (mut f32) (f32.const 3))
		(global $f64 (mut f64) (f64.const 4)) (global $v128 (mut v128) (v128.const i64x2 5 6))
		(table funcref (elem $f0 $f1 $f2 $f3))`)
	for range 4 {
		g.functions = append(g.functions, [2][]string{g.types(3), g.types(3)})
	}
	for i, f := range g.functions {
		g.results = f[1]
		fmt.Fprintf(&b, "\n(func $f%d %s %s (local $at i32)", i, declare("param", f[0]), declare("result", f[1]))
		var report string
		for _, t := range valueTypes {
			for n := range localsPerType {
				fmt.Fprintf(&b, "(local $%s_%d %s)", t, n, t)
				if g.IntN(4) < i {
					report += fmt.Sprintf(" local.get $%s_%d %s i64.xor", t, n, convert(t, "i64"))
				}
			}
		}
		for n, t := range f[0] {
			fmt.Fprintf(&b, " local.get %d local.set %s", n, g.local(t))
		}
		g.labels = [][]string{f[1]}
		fmt.Fprintf(&b, "\n%s i64.const 0 %s call $note drop %s)", g.statements(4), report, g.values(f[1], 2))
	}
	g.labels = nil
	b.WriteString("\n(func (export \"_start\") loop")
	for i, f := range g.functions {
		for _, t := range f[0] {
			b.WriteString(" global.get $" + t)
		}
		fmt.Fprintf(&b, " call $f%d %s", i, consume(f[1]))
	}
	return b.String() + step + "br_if 0 end))"
}

const step = " global.get $steps i32.const 1 i32.sub global.set $steps global.get $steps i32.const 0 i32.gt_s "

func convert(from, to string) string {
	if from == to {
		return ""
	}
	return map[string]string{
		"i32": "i64.extend_i32_s ", "f32": "i64.trunc_sat_f32_s ", "f64": "i64.trunc_sat_f64_s ",
		"v128": "v128.const i64x2 3 5 i64x2.mul i8x16.popcnt global.get $v128 i8x16.swizzle i64x2.extract_lane 1 ",
	}[from] + map[string]string{
		"i32": "i32.wrap_i64", "f32": "i32.wrap_i64 f32.convert_i32_s", "f64": "f64.convert_i64_s",
		"v128": "i64x2.splat v128.const i64x2 7 11 i64x2.mul",
	}[to]
}

// consume notes the values on top of the stack.
func consume(types []string) (s string) {
	for _, t := range types {
		s = " " + convert(t, "i64") + " call $note drop " + s
	}
	return s
}

func (g *generator) values(types []string, depth int) (s string) {
	for _, t := range types {
		s += g.value(t, depth) + " "
	}
	return s
}

func (g *generator) condition(depth int) string {
	return g.value("i32", depth) + " global.get $steps i32.add i32.const 1 i32.and " + []string{"", "i32.eqz "}[g.IntN(2)]
}

func (g *generator) inside(carried []string, write func() string) string {
	g.labels = append(g.labels, carried)
	defer func() { g.labels = g.labels[:len(g.labels)-1] }()
	return write()
}

// label picks an open label that is not a loop's. Those are nil.
func (g *generator) label() (depth int, carried []string) {
	for {
		i := g.IntN(len(g.labels))
		if g.labels[i] != nil || i == 0 {
			return len(g.labels) - 1 - i, g.labels[i]
		}
	}
}

func (g *generator) value(t string, depth int) string {
	if depth <= 0 {
		if g.IntN(4) == 0 {
			return "global.get $" + t
		}
		return "local.get " + g.local(t)
	}
	depth--
	arm := func() string { return g.statements(depth) + g.value(t, depth) }
	one := []string{t}
	switch other := g.typ(); g.IntN(10) {
	case 0, 1:
		op := map[string]string{"i32": "i32.sub", "i64": "i64.sub", "f32": "f32.copysign", "f64": "f64.max", "v128": "i16x8.sub"}[t]
		return g.values([]string{t, t}, depth) + op
	case 2:
		return g.value(other, depth) + " " + convert(other, t)
	case 3:
		return g.value("i64", depth) + " call $note " + convert("i64", t)
	case 4:
		return g.value(t, depth) + " local.tee " + g.local(t)
	case 5:
		return g.values([]string{t, t}, depth) + g.condition(depth) + "select"
	case 6:
		return "block (result " + t + ") " + g.inside(one, arm) + " end"
	case 7:
		return g.condition(depth) + "if (result " + t + ") " + g.inside(one, arm) + " else " + g.inside(one, arm) + " end"
	case 8:
		change := func() string { return g.statements(depth) + convert(t, other) + " " + convert(other, t) }
		return fmt.Sprintf("%s %s if (param %s) (result %[3]s) %s end", g.value(t, depth), g.condition(0), t, g.inside(one, change))
	default:
		return fmt.Sprintf("%s loop (param %s) (result %[2]s) %s %s %s i32.and br_if 0 end",
			g.value(t, depth), t, g.inside(nil, func() string { return g.statements(depth) }), step, g.condition(0))
	}
}

func (g *generator) statements(depth int) (s string) {
	for range 1 + g.IntN(3) {
		s += g.statement(depth) + "\n"
	}
	return s
}

func (g *generator) statement(depth int) string {
	t := g.typ()
	if depth <= 0 {
		return g.value("i64", 0) + " call $note " + convert("i64", t) + " local.set " + g.local(t)
	}
	depth--
	void := []string{}
	switch g.IntN(11) {
	case 0:
		return g.value(t, depth) + " global.set $" + t
	case 1:
		return fmt.Sprintf("global.get $steps i32.const 255 i32.and local.tee $at local.get $at %s.load offset=%d %[1]s.store offset=%[3]d i32.const 0 %s %[1]s.store offset=%[2]d",
			t, g.IntN(200), g.IntN(200), g.value(t, depth))
	case 2, 3:
		return "loop " + g.inside(nil, func() string { return g.statements(depth) }) + step + g.condition(0) + "i32.and br_if 0 end"
	case 4, 5:
		i := g.IntN(len(g.functions))
		f, call := g.functions[i], fmt.Sprintf("call $f%d", i)
		if g.IntN(2) == 0 {
			call = fmt.Sprintf("i32.const %d call_indirect %s %s", i, declare("param", f[0]), declare("result", f[1]))
		}
		return step + "if " + g.inside(void, func() string { return g.values(f[0], depth) }) + call + consume(f[1]) + " end"
	case 6:
		label, carried := g.label()
		return fmt.Sprintf("%s %s br_if %d %s", g.values(carried, depth), g.condition(0), label, consume(carried))
	case 7:
		return g.condition(depth) + "if " + g.inside(void, func() string {
			label, carried := g.label()
			if g.IntN(4) == 0 {
				return g.values(g.results, depth) + "return"
			}
			return fmt.Sprintf("%s %s br %d %s", g.value(t, 0), g.values(carried, depth), label, g.statements(0))
		}) + " end"
	case 8:
		one := []string{t}
		return fmt.Sprintf("block (result %s) block (result %[1]s) %s i32.const 3 i32.and br_table 0 1 1 0 end %s %s end local.set %s", t,
			g.inside(one, func() string { return g.inside(one, func() string { return g.values([]string{t, "i32"}, depth) }) }),
			consume(one), g.value(t, 0), g.local(t))
	case 9:
		return g.condition(0) + "memory.grow memory.size i32.add local.set " + g.local("i32")
	default:
		return g.value(t, depth+1) + " local.set " + g.local(t)
	}
}
