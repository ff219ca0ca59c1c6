package wasm

// calleesFirst lists the functions that can ever run, each after those that it calls. Where
// recursion makes that impossible the callee is made to tick on entry, which settles all that its
// callers need to know of it, and puts a safepoint in every cycle of direct calls.
func (w *rewriter) calleesFirst() []uint32 {
	const unseen, open, done = 0, 1, 2
	type visit struct {
		index   uint32
		callees []uint32
	}
	roots := []uint32{w.copy, w.fill, w.safepoint, w.main}
	for _, e := range w.elements {
		roots = append(roots, e.funcs...)
	}
	var order []uint32
	state := make([]byte, len(w.funcs))
	for path := []visit{{absent, roots}}; ; {
		top := &path[len(path)-1]
		if len(top.callees) == 0 {
			if top.index == absent {
				return order
			}
			state[top.index] = done
			order = append(order, top.index)
			path = path[:len(path)-1]
			continue
		}
		next := top.callees[0]
		top.callees = top.callees[1:]
		switch f := w.funcs[next]; {
		case f.source == nil:
		case state[next] == unseen:
			state[next] = open
			path = append(path, visit{next, w.callees(f)})
		case state[next] == open:
			f.ticks, f.unwinds = true, true
		}
	}
}

func (w *rewriter) callees(f *function) (list []uint32) {
	r := f.source
	declaredLocals(&r, nil)
	for in := new(instruction); len(r) > 0; {
		if in.decode(&r); in.op == opCall {
			list = append(list, w.callee(f, in.index))
		}
	}
	return list
}

// callee checks that the original code names none of the functions added to it.
func (w *rewriter) callee(caller *function, index uint32) uint32 {
	if caller.trusted {
		return index - hostFunctions
	}
	if int(index) >= w.original.funcs {
		malformed("there is no function %d", index)
	}
	return index
}

// declaredLocals reads the start of a function body, and tells each about every run of locals.
func declaredLocals(r *reader, each func(count int, t valType)) {
	for range r.u32() {
		if count, t := r.count(maxLocals, "locals in a function"), r.valType(); each != nil {
			each(count, t)
		}
	}
}
