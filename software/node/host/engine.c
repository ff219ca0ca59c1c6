// Bindings to QuickJS itself: evaluation, ES modules and the job queue.
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host.h"

// The object whose methods answer QuickJS's questions: see Hooks in native.d.ts.
static JSValue hooks;

// call_hook consumes its arguments.
static JSValue call_hook(JSContext *ctx, const char *name, JSValue first, JSValue second) {
	JSValue hook = JS_GetPropertyStr(ctx, hooks, name);
	JSValue value = JS_Call(ctx, hook, hooks, 2, (JSValue[]){first, second});
	JS_FreeValue(ctx, hook);
	JS_FreeValue(ctx, first);
	JS_FreeValue(ctx, second);
	return value;
}

JSValue read_bytecode(JSContext *ctx, const char *path) {
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	uint8_t *bytes = fd >= 0 && fstat(fd, &status) == 0 ? malloc(status.st_size) : NULL;
	ssize_t size = 0, got = -1;
	while (bytes && (got = read(fd, bytes + size, status.st_size - size)) > 0)
		size += got;
	JSValue value = got < 0 ? JS_ThrowInternalError(ctx, "%s: %s", path, strerror(errno))
		: JS_ReadObject(ctx, bytes, size, JS_READ_OBJ_BYTECODE);
	free(bytes);
	close(fd);
	return value;
}

static JSValue module_name(JSContext *ctx, JSModuleDef *module) {
	JSAtom atom = JS_GetModuleName(ctx, module);
	JSValue name = JS_AtomToString(ctx, atom);
	JS_FreeAtom(ctx, atom);
	return name;
}

// adopt fills a compiled module's import.meta. The context keeps the module alive.
static JSModuleDef *adopt(JSContext *ctx, JSValue compiled) {
	if (JS_IsException(compiled))
		return NULL;
	JSModuleDef *module = JS_VALUE_GET_PTR(compiled);
	JS_FreeValue(ctx, compiled);
	return JS_IsException(call_hook(ctx, "describe", module_name(ctx, module), JS_GetImportMeta(ctx, module))) ? NULL : module;
}

static JSValue compile_module(JSContext *ctx, JSValueConst source, const char *name) {
	size_t length;
	const char *text = JS_ToCStringLen(ctx, &length, source);
	if (!text)
		return JS_EXCEPTION;
	JSValue compiled = JS_Eval(ctx, text, length, name, JS_EVAL_TYPE_MODULE | JS_EVAL_FLAG_COMPILE_ONLY);
	JS_FreeCString(ctx, text);
	return compiled;
}

// A facade shows a CommonJS or JSON module to ES modules. Its names are fixed when it is linked,
// and its values when its turn comes to run.
static int run_facade(JSContext *ctx, JSModuleDef *module) {
	JSValue pairs = call_hook(ctx, "evaluate", module_name(ctx, module), JS_UNDEFINED);
	if (JS_IsException(pairs))
		return -1;
	for (uint32_t i = 0, count = array_length(ctx, pairs); i < count; i += 2) {
		JSValue key = JS_GetPropertyUint32(ctx, pairs, i);
		const char *name = JS_ToCString(ctx, key);
		JS_SetModuleExport(ctx, module, name, JS_GetPropertyUint32(ctx, pairs, i + 1));
		JS_FreeCString(ctx, name);
		JS_FreeValue(ctx, key);
	}
	JS_FreeValue(ctx, pairs);
	return 0;
}

static JSModuleDef *new_facade(JSContext *ctx, const char *name, JSValueConst exports) {
	JSModuleDef *module = JS_NewCModule(ctx, name, run_facade);
	for (uint32_t i = 0, count = array_length(ctx, exports); module && i < count; i++) {
		JSValue key = JS_GetPropertyUint32(ctx, exports, i);
		const char *text = JS_ToCString(ctx, key);
		JS_AddModuleExport(ctx, module, text);
		JS_FreeCString(ctx, text);
		JS_FreeValue(ctx, key);
	}
	return module;
}

static JSModuleDef *load_module(JSContext *ctx, const char *name, void *opaque) {
	JSValue found = call_hook(ctx, "load", JS_NewString(ctx, name), JS_UNDEFINED);
	JSModuleDef *module = NULL;
	if (JS_IsString(found))
		module = adopt(ctx, compile_module(ctx, found, name));
	else if (JS_IsObject(found))
		module = new_facade(ctx, name, found);
	else if (JS_IsNull(found))
		module = adopt(ctx, read_bytecode(ctx, name));
	JS_FreeValue(ctx, found);
	return module;
}

static char *resolve_module(JSContext *ctx, const char *parent, const char *specifier, void *opaque) {
	JSValue found = call_hook(ctx, "resolve", JS_NewString(ctx, specifier), JS_NewString(ctx, parent));
	if (JS_IsException(found))
		return NULL;
	const char *text = JS_ToCString(ctx, found);
	char *name = text ? js_strdup(ctx, text) : NULL;
	JS_FreeCString(ctx, text);
	JS_FreeValue(ctx, found);
	return name;
}

static void track_rejection(JSContext *ctx, JSValueConst promise, JSValueConst reason, JS_BOOL handled, void *opaque) {
	JS_FreeValue(ctx, call_hook(ctx, handled ? "handled" : "rejected", JS_DupValue(ctx, promise), JS_DupValue(ctx, reason)));
}

BINDING(setHooks) {
	hooks = JS_DupValue(ctx, a[0].value);
	JS_SetModuleLoaderFunc(JS_GetRuntime(ctx), resolve_module, load_module, NULL);
	JS_SetHostPromiseRejectionTracker(JS_GetRuntime(ctx), track_rejection, NULL);
	return JS_UNDEFINED;
}

BINDING(setStackSize) {
	JS_SetMaxStackSize(JS_GetRuntime(ctx), a[0].number);
	return JS_UNDEFINED;
}

BINDING(runScript) {
	return JS_Eval(ctx, a[0].text, a[0].length, a[1].text, JS_EVAL_TYPE_GLOBAL);
}

BINDING(runModule) {
	JSValue compiled = compile_module(ctx, a[0].value, a[1].text);
	return adopt(ctx, JS_DupValue(ctx, compiled)) ? JS_EvalFunction(ctx, compiled) : JS_EXCEPTION;
}

BINDING(runBytecode) {
	JSValue compiled = read_bytecode(ctx, a[0].text);
	return JS_IsException(compiled) ? compiled : JS_EvalFunction(ctx, compiled);
}

BINDING(runJobs) {
	int ran;
	do
		ran = JS_ExecutePendingJob(JS_GetRuntime(ctx), &ctx);
	while (ran > 0);
	return ran < 0 ? JS_EXCEPTION : JS_UNDEFINED;
}

static JSValue call_job(JSContext *ctx, int argc, JSValueConst *argv) {
	return JS_Call(ctx, argv[0], JS_UNDEFINED, 0, NULL);
}

BINDING(enqueueJob) {
	JSValueConst job = a[0].value;
	return JS_EnqueueJob(ctx, call_job, 1, &job) ? JS_EXCEPTION : JS_UNDEFINED;
}

BINDING(promiseState) {
	JSValue state = NUMBERS((int)JS_PromiseState(ctx, a[0].value));
	JS_SetPropertyUint32(ctx, state, 1, JS_PromiseResult(ctx, a[0].value));
	return state;
}

BINDING(classOf) {
	return JS_NewUint32(ctx, JS_GetClassID(a[0].value));
}

BINDING(heapSize) {
	JSMemoryUsage usage;
	JS_ComputeMemoryUsage(JS_GetRuntime(ctx), &usage);
	return NUMBERS(usage.malloc_size, usage.memory_used_size, usage.binary_object_size);
}

const Binding engine_bindings[] = {
	ENTRY(setHooks, "v"), ENTRY(setStackSize, "i"),
	ENTRY(runScript, "ss"), ENTRY(runModule, "vs"), ENTRY(runBytecode, "s"),
	ENTRY(runJobs, ""), ENTRY(enqueueJob, "v"),
	ENTRY(promiseState, "v"), ENTRY(classOf, "v"), ENTRY(heapSize, ""),
	{0},
};
