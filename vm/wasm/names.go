package wasm

import "strings"

// Function names are carried over, if a module has them, so that profilers can show them.

const nameSection, functionNames = "name", 1

// parseNames reads a custom section. By the specification, a bad one does not make its module bad.
func (m *module) parseNames(r reader) {
	defer func() {
		if cause := recover(); cause != nil {
			_ = cause.(refusal)
		}
	}()
	if string(r.sized()) != nameSection {
		return
	}
	for len(r) > 0 {
		if id, names := r.byte(), r.sized(); id == functionNames {
			for range names.u32() {
				m.funcs[names.index(len(m.funcs), "function")].name = strings.ToValidUTF8(string(names.sized()), "?")
			}
		}
	}
}

func (w *rewriter) encodeNames(out *code) {
	var entries code
	count := 0
	for i, f := range w.funcs {
		if f.name != "" {
			entries.len(hostFunctions + i).name(f.name)
			count++
		}
	}
	if count > 0 {
		out.op(sectionCustom).sized(*new(code).name(nameSection).op(functionNames).sized(*new(code).len(count).op(entries...)))
	}
}
