// node starts QuickJS and hands the bindings to lib/internal/boot.js, which never returns.
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "host.h"

enum { max_args = 6, max_bindings = 96 };

// The collector only looks for cycles, and start-up makes almost none.
static const size_t first_collection = 24 << 20;

static const Binding *bindings[max_bindings];

JSValue result(JSContext *ctx, int64_t value) {
	return JS_NewInt64(ctx, value < 0 ? -errno : value);
}

JSValue numbers(JSContext *ctx, const double *values, size_t count) {
	JSValue array = JS_NewArray(ctx);
	for (size_t i = 0; i < count; i++)
		JS_SetPropertyUint32(ctx, array, i, JS_NewFloat64(ctx, values[i]));
	return array;
}

JSValue strings(JSContext *ctx, char **list) {
	JSValue array = JS_NewArray(ctx);
	for (uint32_t i = 0; list[i]; i++)
		JS_SetPropertyUint32(ctx, array, i, JS_NewString(ctx, list[i]));
	return array;
}

uint32_t array_length(JSContext *ctx, JSValueConst array) {
	uint32_t length = 0;
	JS_ToUint32(ctx, &length, JS_GetPropertyStr(ctx, array, "length"));
	return length;
}

static int decode_bytes(JSContext *ctx, Arg *arg) {
	size_t offset, size;
	JSValue buffer = JS_GetTypedArrayBuffer(ctx, arg->value, &offset, &arg->length, NULL);
	if (JS_IsException(buffer))
		return -1;
	uint8_t *memory = JS_GetArrayBuffer(ctx, &size, buffer);
	JS_FreeValue(ctx, buffer);
	if (!memory)
		return -1;
	arg->bytes = memory + offset;
	return 0;
}

static int decode(JSContext *ctx, char letter, Arg *arg) {
	switch (letter) {
	case 'i':
		return JS_ToInt64Ext(ctx, &arg->number, arg->value);
	case 'd':
		return JS_ToFloat64(ctx, &arg->real, arg->value);
	case 's':
		arg->text = JS_ToCStringLen(ctx, &arg->length, arg->value);
		return arg->text ? 0 : -1;
	case 'b':
		return decode_bytes(ctx, arg);
	}
	return 0;
}

static JSValue dispatch(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int index) {
	const Binding *binding = bindings[index];
	Arg args[max_args] = {0};
	int count = 0, failed = 0;
	// QuickJS pads argv to the declared length.
	for (; binding->signature[count] && !failed; count++) {
		args[count].value = argv[count];
		failed = decode(ctx, binding->signature[count], &args[count]);
	}
	JSValue value = failed ? JS_EXCEPTION : binding->call(ctx, args);
	while (count--)
		JS_FreeCString(ctx, args[count].text);
	return value;
}

static JSValue new_native(JSContext *ctx, char **argv) {
	const Binding *tables[] = {engine_bindings, file_bindings, process_bindings, text_bindings};
	JSValue native = JS_NewObject(ctx);
	int count = 0;
	for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
		for (const Binding *b = tables[i]; b->name; b++) {
			bindings[count] = b;
			JS_SetPropertyStr(ctx, native, b->name,
				JS_NewCFunctionMagic(ctx, dispatch, b->name, strlen(b->signature), JS_CFUNC_generic_magic, count++));
		}
	}
	JS_SetPropertyStr(ctx, native, "argv", strings(ctx, argv));
	JS_SetPropertyStr(ctx, native, "environ", strings(ctx, environ));
	JS_SetPropertyStr(ctx, native, "prefix", JS_NewString(ctx, PREFIX));
	return native;
}

int main(int argc, char **argv) {
	JSRuntime *runtime = JS_NewRuntime();
	JSContext *ctx = runtime ? JS_NewContext(runtime) : NULL;
	if (!ctx) {
		fputs("node: out of memory\n", stderr);
		return 1;
	}
	JS_SetGCThreshold(runtime, first_collection);

	JSValue boot = read_bytecode(ctx, PREFIX "/lib/node/internal/boot.jsc");
	if (!JS_IsException(boot)) {
		JSValue native = new_native(ctx, argv);
		JS_Call(ctx, JS_EvalFunction(ctx, boot), JS_UNDEFINED, 1, &native);
	}
	fprintf(stderr, "node: %s\n", JS_ToCString(ctx, JS_GetPropertyStr(ctx, JS_GetException(ctx), "stack")));
	return 1;
}
