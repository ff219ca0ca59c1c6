// libcurl's interface for many transfers at once. Here they run one after another, each to its end.
#include "handle.h"

#include <stdlib.h>

// A multi handle is the head of a list of handles.
CURLM *curl_multi_init(void) {
	return calloc(1, sizeof(struct handle *));
}

CURLMcode curl_multi_cleanup(CURLM *multi) {
	free(multi);
	return CURLM_OK;
}

// link_to returns what points to h in the list, or the list's end.
static struct handle **link_to(struct handle **link, struct handle *h) {
	while (*link && *link != h)
		link = &(*link)->next;
	return link;
}

CURLMcode curl_multi_add_handle(CURLM *multi, CURL *curl) {
	struct handle *h = curl, **link = link_to(multi, h);
	if (*link)
		return CURLM_ADDED_ALREADY;
	h->next = NULL;
	h->state = WAITING;
	*link = h;
	return CURLM_OK;
}

CURLMcode curl_multi_remove_handle(CURLM *multi, CURL *curl) {
	struct handle **link = link_to(multi, curl);
	if (*link)
		*link = (*link)->next;
	return CURLM_OK;
}

CURLMcode curl_multi_perform(CURLM *multi, int *running) {
	for (struct handle *h = *(struct handle **)multi; h; h = h->next) {
		if (h->state == WAITING) {
			h->state = DONE;
			h->message = (CURLMsg){.msg = CURLMSG_DONE, .easy_handle = h, .data.result = curl_easy_perform(h)};
		}
	}
	*running = 0;
	return CURLM_OK;
}

CURLMsg *curl_multi_info_read(CURLM *multi, int *remaining) {
	struct handle *first = NULL;
	*remaining = 0;
	for (struct handle *h = *(struct handle **)multi; h; h = h->next) {
		if (h->state == DONE && first)
			++*remaining;
		else if (h->state == DONE)
			first = h;
	}
	if (!first)
		return NULL;
	first->state = REPORTED;
	return &first->message;
}

// There is never anything to wait for between calls of curl_multi_perform.
CURLMcode curl_multi_timeout(CURLM *multi, long *milliseconds) {
	*milliseconds = 0;
	return CURLM_OK;
}

CURLMcode curl_multi_fdset(CURLM *multi, fd_set *reads, fd_set *writes, fd_set *errors, int *max_fd) {
	*max_fd = -1;
	return CURLM_OK;
}

const char *curl_multi_strerror(CURLMcode code) {
	return code ? "The handle is already in use" : "No error";
}
