// Bindings for UTF-8, which is too slow in JavaScript for every byte of every file and terminal.
#include <string.h>

#include "host.h"

BINDING(encodeUtf8) {
	return JS_NewArrayBufferCopy(ctx, (const uint8_t *)a[0].text, a[0].length);
}

// sequence measures the character at the start of s. If it is malformed, the result is the negated
// length of what the Encoding Standard replaces with one U+FFFD.
static int sequence(const uint8_t *s, size_t available) {
	uint8_t lead = s[0];
	if (lead < 0x80)
		return 1;
	if (lead < 0xC2 || lead > 0xF4)
		return -1;
	int length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
	uint8_t low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
	uint8_t high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
	for (int i = 1; i < length; i++, low = 0x80, high = 0xBF)
		if ((size_t)i == available || s[i] < low || s[i] > high)
			return -i;
	return length;
}

static int is_utf8(const uint8_t *s, size_t size) {
	for (size_t at = 0; at < size;) {
		int length = sequence(s + at, size - at);
		if (length < 0)
			return 0;
		at += length;
	}
	return 1;
}

BINDING(isUtf8) {
	return JS_NewBool(ctx, is_utf8(a[0].bytes, a[0].length));
}

BINDING(decodeUtf8) {
	const uint8_t *s = a[0].bytes;
	size_t size = a[0].length, used = 0;
	if (is_utf8(s, size))
		return JS_NewStringLen(ctx, (const char *)s, size);
	char *mended = size > SIZE_MAX / 3 ? NULL : js_malloc(ctx, size * 3);
	if (!mended)
		return JS_ThrowOutOfMemory(ctx);
	for (size_t at = 0; at < size;) {
		int length = sequence(s + at, size - at);
		memcpy(mended + used, length < 0 ? (const uint8_t *)"\uFFFD" : s + at, length < 0 ? 3 : length);
		used += length < 0 ? 3 : length;
		at += length < 0 ? -length : length;
	}
	JSValue text = JS_NewStringLen(ctx, mended, used);
	js_free(ctx, mended);
	return text;
}

const Binding text_bindings[] = {ENTRY(encodeUtf8, "s"), ENTRY(decodeUtf8, "b"), ENTRY(isUtf8, "b"), {0}};
