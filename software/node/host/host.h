// The C host gives JavaScript a flat table of bindings and nothing more: the event loop, the
// module loaders and Node's API are all in ../lib. ../lib/internal/native.d.ts describes each binding.
#ifndef HOST_H
#define HOST_H

#include <stddef.h>
#include <stdint.h>

#include "quickjs.h"

// An argument, decoded as its letter in the binding's signature asks.
typedef struct {
	JSValueConst value; // 'v', and every other letter too
	int64_t number;     // 'i'
	double real;        // 'd'
	const char *text;   // 's': UTF-8, with length
	uint8_t *bytes;     // 'b': the memory of a typed array, with length
	size_t length;
} Arg;

typedef struct {
	const char *name;
	const char *signature;
	JSValue (*call)(JSContext *ctx, const Arg *a);
} Binding;

// Each table ends with an empty entry.
extern const Binding engine_bindings[], file_bindings[], process_bindings[], text_bindings[];

// BINDING starts the definition of a binding's function.
#define BINDING(name) static JSValue bind_##name(JSContext *ctx, const Arg *a)
// SYSCALL defines a binding that returns a C call's result, or its negated errno.
#define SYSCALL(name, call) BINDING(name) { return result(ctx, call); }
#define ENTRY(name, signature) {#name, signature, bind_##name}

// result is value, or the negated errno if value is negative.
JSValue result(JSContext *ctx, int64_t value);
// numbers makes an array; NUMBERS does so from its arguments.
JSValue numbers(JSContext *ctx, const double *values, size_t count);
#define NUMBERS(...) numbers(ctx, (double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double))
// strings makes an array from a list that ends with NULL.
JSValue strings(JSContext *ctx, char **list);
// array_length is the length of a JavaScript array.
uint32_t array_length(JSContext *ctx, JSValueConst array);
// read_bytecode loads a file that compile.c wrote: a script or a module, not yet run.
JSValue read_bytecode(JSContext *ctx, const char *path);

#endif
