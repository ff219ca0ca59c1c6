// compile runs on the build machine. It turns the JavaScript on its standard input into bytecode on
// its standard output, which is the same for every little-endian target.
//
//	compile script|module NAME
#include <stdio.h>
#include <string.h>

#include "quickjs.h"

static int run_nothing(JSContext *ctx, JSModuleDef *module) {
	return 0;
}

// Compiling a module looks up its imports, which are only linked when it runs.
static JSModuleDef *load_nothing(JSContext *ctx, const char *name, void *opaque) {
	return JS_NewCModule(ctx, name, run_nothing);
}

int main(int argc, char **argv) {
	char *source = NULL;
	size_t size = 0;
	ssize_t length = argc == 3 ? getdelim(&source, &size, '\0', stdin) : -1;
	if (length < 0) {
		fputs("usage: compile script|module NAME < SOURCE > BYTECODE\n", stderr);
		return 2;
	}
	JSRuntime *runtime = JS_NewRuntime();
	JSContext *ctx = JS_NewContext(runtime);
	JS_SetMaxStackSize(runtime, 0);
	JS_SetStripInfo(runtime, JS_STRIP_SOURCE);
	JS_SetModuleLoaderFunc(runtime, NULL, load_nothing, NULL);
	int type = strcmp(argv[1], "module") ? JS_EVAL_TYPE_GLOBAL : JS_EVAL_TYPE_MODULE;
	JSValue compiled = JS_Eval(ctx, source, length, argv[2], type | JS_EVAL_FLAG_COMPILE_ONLY);
	uint8_t *bytecode = JS_IsException(compiled) ? NULL : JS_WriteObject(ctx, &size, compiled, JS_WRITE_OBJ_BYTECODE);
	if (!bytecode) {
		fprintf(stderr, "%s\n", JS_ToCString(ctx, JS_GetPropertyStr(ctx, JS_GetException(ctx), "stack")));
		return 1;
	}
	return fwrite(bytecode, 1, size, stdout) != size || fflush(stdout);
}
