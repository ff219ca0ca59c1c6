// Handles and their options. transfer.c sends the requests.
#define CURL_DISABLE_TYPECHECK
#include "handle.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

CURLcode set_text(struct handle *h, enum text which, const char *value) {
	char *copy = value ? strdup(value) : NULL;
	free(h->text[which]);
	h->text[which] = copy;
	return value && !copy ? CURLE_OUT_OF_MEMORY : CURLE_OK;
}

CURL *curl_easy_init(void) {
	return curl_easy_duphandle(&(struct handle){.max_redirects = 50, .fields_size = -1, .body.data = stdout});
}

CURL *curl_easy_duphandle(CURL *curl) {
	struct handle *original = curl, *h = malloc(sizeof *h);
	if (!h)
		return NULL;
	*h = *original;
	memset(h->text, 0, sizeof h->text);
	for (int i = 0; i < TEXTS; i++) {
		if (set_text(h, i, original->text[i])) {
			curl_easy_cleanup(h);
			return NULL;
		}
	}
	return h;
}

void curl_easy_cleanup(CURL *curl) {
	for (int i = 0; curl && i < TEXTS; i++)
		set_text(curl, i, NULL);
	free(curl);
}

static CURLcode set_number(struct handle *h, CURLoption option, curl_off_t value) {
	switch (option) {
	case CURLOPT_HTTPGET: if (value) h->post = h->head = false; break;
	case CURLOPT_POST: h->post = value; break;
	case CURLOPT_NOBODY: h->head = value; break;
	case CURLOPT_FOLLOWLOCATION: h->follow = value; break;
	case CURLOPT_FAILONERROR: h->fail = value; break;
	case CURLOPT_MAXREDIRS: h->max_redirects = value; break;
	case CURLOPT_POSTREDIR: h->keep_post = value; break;
	case CURLOPT_POSTFIELDSIZE:
	case CURLOPT_POSTFIELDSIZE_LARGE: h->fields_size = value; break;
	default: return CURLE_UNKNOWN_OPTION;
	}
	return CURLE_OK;
}

static CURLcode set_pointer(struct handle *h, CURLoption option, void *value) {
	switch (option) {
	case CURLOPT_URL: return set_text(h, URL, value);
	case CURLOPT_CUSTOMREQUEST: return set_text(h, METHOD, value);
	case CURLOPT_USERNAME: return set_text(h, USER, value);
	case CURLOPT_PASSWORD: return set_text(h, PASSWORD, value);
	case CURLOPT_USERAGENT: return set_text(h, AGENT, value);
	case CURLOPT_RANGE: return set_text(h, RANGE, value);
	case CURLOPT_HTTPHEADER: h->headers = value; break;
	case CURLOPT_POSTFIELDS: h->fields = value, h->post = true; break;
	case CURLOPT_READFUNCTION: h->read = value; break;
	case CURLOPT_READDATA: h->read_data = value; break;
	case CURLOPT_WRITEFUNCTION: h->body.write = value; break;
	case CURLOPT_WRITEDATA: h->body.data = value; break;
	case CURLOPT_HEADERFUNCTION: h->header.write = value; break;
	case CURLOPT_HEADERDATA: h->header.data = value; break;
	case CURLOPT_ERRORBUFFER: h->error = value; break;
	// To ignore these would be to trust a server, or skip a proxy, that the user meant otherwise.
	case CURLOPT_PINNEDPUBLICKEY:
	case CURLOPT_PROXY: h->refused = h->refused || (value && *(char *)value); // fall through
	default: return CURLE_UNKNOWN_OPTION;
	}
	return CURLE_OK;
}

// The parentheses keep curl.h's macros of these names from expanding.
CURLcode(curl_easy_setopt)(CURL *curl, CURLoption option, ...) {
	va_list args;
	va_start(args, option);
	CURLcode code = option < CURLOPTTYPE_OBJECTPOINT ? set_number(curl, option, va_arg(args, long))
		: option < CURLOPTTYPE_OFF_T ? set_pointer(curl, option, va_arg(args, void *))
		: set_number(curl, option, va_arg(args, curl_off_t));
	va_end(args);
	return code;
}

CURLcode(curl_easy_getinfo)(CURL *curl, CURLINFO info, ...) {
	struct handle *h = curl;
	va_list args;
	va_start(args, info);
	void *out = va_arg(args, void *);
	va_end(args);
	switch (info) {
	case CURLINFO_RESPONSE_CODE: *(long *)out = h->status; break;
	case CURLINFO_HTTP_CONNECTCODE: *(long *)out = 0; break;
	case CURLINFO_HTTPAUTH_AVAIL: *(long *)out = h->status == 401 ? CURLAUTH_BASIC : 0; break;
	case CURLINFO_CONTENT_TYPE: *(char **)out = h->text[CONTENT_TYPE]; break;
	case CURLINFO_EFFECTIVE_URL: *(char **)out = h->text[FINAL_URL]; break;
	default: return CURLE_UNKNOWN_OPTION;
	}
	return CURLE_OK;
}

struct curl_slist *curl_slist_append(struct curl_slist *list, const char *text) {
	struct curl_slist *item = malloc(sizeof *item + strlen(text) + 1), **end = &list;
	if (!item)
		return NULL;
	*item = (struct curl_slist){.data = strcpy((char *)(item + 1), text)};
	while (*end)
		end = &(*end)->next;
	*end = item;
	return list;
}

void curl_slist_free_all(struct curl_slist *list) {
	for (struct curl_slist *next; list; list = next) {
		next = list->next;
		free(list);
	}
}

// A transfer's own error buffer has the particulars.
const char *curl_easy_strerror(CURLcode code) {
	return code ? "The request failed" : "No error";
}

CURLcode curl_global_init(long flags) {
	return CURLE_OK;
}

void curl_global_cleanup(void) {}

CURLsslset curl_global_sslset(curl_sslbackend id, const char *name, const curl_ssl_backend ***available) {
	return CURLSSLSET_NO_BACKENDS;
}

curl_version_info_data *curl_version_info(CURLversion age) {
	static curl_version_info_data info = {.version = LIBCURL_VERSION, .version_num = LIBCURL_VERSION_NUM};
	return &info;
}
