// The part of libcurl that Git and our curl use, over the kernel's HTTP service. The kernel makes
// the connections, so the options about TLS, proxies and sockets are unknown here.
#ifndef HANDLE_H
#define HANDLE_H

#include <stdbool.h>

#include <curl/curl.h>

// The options that libcurl copies, and what a transfer learns.
enum text { URL, METHOD, USER, PASSWORD, AGENT, RANGE, FINAL_URL, CONTENT_TYPE, LOCATION, TEXTS };

struct sink {
	curl_write_callback write;
	void *data;
};

// A handle is what CURL points to.
struct handle {
	char *text[TEXTS];
	const struct curl_slist *headers;
	bool post, head, follow, fail;
	bool refused; // it has an option that must not be ignored
	long max_redirects, keep_post;

	// A POST's body is fields if that is set, and otherwise what read gives.
	const char *fields;
	curl_off_t fields_size;
	curl_read_callback read;
	void *read_data;

	struct sink body, header;
	char *error;
	long status;

	// Its place in a multi handle.
	struct handle *next;
	enum { WAITING, DONE, REPORTED } state;
	CURLMsg message;
};

// set_text replaces one of the handle's strings with a copy of value, which may be NULL.
CURLcode set_text(struct handle *h, enum text which, const char *value);

#endif
