// One transfer: a request, and any that redirects lead to.
#include "handle.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>

#include "http.h"

static char buffer[65536];

// What differs from one request of a transfer to the next.
struct hop {
	bool post;
	bool trusted; // it is still at the first origin, which is all that may see credentials
};

static CURLcode fail(struct handle *h, CURLcode code, const char *format, ...) {
	va_list args;
	va_start(args, format);
	if (h->error)
		vsnprintf(h->error, CURL_ERROR_SIZE, format, args);
	va_end(args);
	return code;
}

static CURLcode fail_request(struct handle *h, int fd) {
	CURLcode code = errno == EINVAL ? CURLE_URL_MALFORMAT : errno == ECONNRESET ? CURLE_RECV_ERROR : CURLE_COULDNT_CONNECT;
	char text[HTTP_ERROR_SIZE];
	return fail(h, code, "%s", http_error(fd, text));
}

// value_of returns a header line's value if it has that name.
static const char *value_of(const char *line, const char *name) {
	size_t length = strlen(name);
	return strncasecmp(line, name, length) || line[length] != ':' ? NULL : line + length + 1 + strspn(line + length + 1, " \t");
}

// put_default writes a header unless the caller gave its own, or an empty one to remove it.
static void put_default(struct handle *h, FILE *head, const char *name, const char *prefix, const char *value) {
	for (const struct curl_slist *item = h->headers; item; item = item->next)
		if (value_of(item->data, name))
			return;
	if (value)
		fprintf(head, "%s: %s%s\n", name, prefix, value);
}

static char *basic_credentials(const char *user, const char *password) {
	static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	unsigned char *plain;
	int size = asprintf((char **)&plain, "%s:%s%c", user, password ? password : "", 0) - 1;
	char *text = size < 0 ? NULL : calloc(size / 3 + 2, 4);
	for (int i = 0; text && i < size; i += 3) {
		unsigned group = plain[i] << 16 | plain[i + 1] << 8 | plain[i + 2];
		for (int j = 0; j < 4; j++)
			text[i / 3 * 4 + j] = i + j > size ? '=' : digits[group >> (18 - 6 * j) & 63];
	}
	if (size >= 0)
		free(plain);
	return text;
}

static size_t fields_size(struct handle *h) {
	return h->fields_size < 0 ? strlen(h->fields) : (size_t)h->fields_size;
}

static void put_head(struct handle *h, struct hop hop, FILE *head) {
	const char *method = h->text[METHOD] ? h->text[METHOD] : h->head ? "HEAD" : hop.post ? "POST" : "GET";
	fprintf(head, "%s %s\n", method, h->text[FINAL_URL]);
	for (const struct curl_slist *item = h->headers; item; item = item->next) {
		const char *line = item->data, *colon = strchr(line, ':');
		bool removal = colon && !colon[1 + strspn(colon + 1, " \t")];
		if (*line && !removal && (hop.trusted || !(value_of(line, "Authorization") || value_of(line, "Cookie"))))
			fprintf(head, "%s\n", line);
	}
	char *credentials = hop.trusted && h->text[USER] ? basic_credentials(h->text[USER], h->text[PASSWORD]) : NULL;
	put_default(h, head, "Authorization", "Basic ", credentials);
	free(credentials);
	put_default(h, head, "User-Agent", "", h->text[AGENT]);
	put_default(h, head, "Range", "bytes=", h->text[RANGE]);
	put_default(h, head, "Accept", "", "*/*");
	put_default(h, head, "Content-Type", "", hop.post ? "application/x-www-form-urlencoded" : NULL);
	if (hop.post && h->fields)
		fprintf(head, "Content-Length: %zu\n", fields_size(h));
	else if (hop.post)
		fputs("Transfer-Encoding: chunked\n", head);
	fputc('\n', head);
}

static int open_request(struct handle *h, struct hop hop) {
	char *text = NULL;
	size_t size = 0;
	FILE *head = open_memstream(&text, &size);
	if (!head)
		return -1;
	put_head(h, hop, head);
	int fd = fclose(head) ? -1 : http_open(text, size, O_CLOEXEC);
	free(text);
	return fd;
}

static bool write_all(int fd, const char *bytes, size_t size) {
	while (size) {
		ssize_t count = write(fd, bytes, size);
		if (count < 0 && errno != EINTR)
			return false;
		if (count > 0)
			bytes += count, size -= count;
	}
	return true;
}

// A write fails when the server has answered early or the request has failed. The response tells which.
static CURLcode send_body(struct handle *h, int fd) {
	if (h->fields) {
		write_all(fd, h->fields, fields_size(h));
		return CURLE_OK;
	}
	for (size_t size; h->read && (size = h->read(buffer, 1, sizeof buffer, h->read_data));) {
		if (size > sizeof buffer)
			return fail(h, CURLE_ABORTED_BY_CALLBACK, "The body could not be read");
		if (!write_all(fd, buffer, size))
			break;
	}
	return CURLE_OK;
}

static CURLcode deliver(struct handle *h, struct sink sink, const char *bytes, size_t size) {
	size_t taken = sink.write ? sink.write((char *)bytes, 1, size, sink.data) : sink.data ? fwrite(bytes, 1, size, sink.data) : size;
	return taken == size ? CURLE_OK : fail(h, CURLE_WRITE_ERROR, "Failure writing output to destination");
}

// receive_head hands each line on as HTTP/1.1 would have sent it.
static CURLcode receive_head(struct handle *h, FILE *response) {
	set_text(h, CONTENT_TYPE, NULL);
	set_text(h, LOCATION, NULL);
	for (bool first = true;; first = false) {
		char *line = buffer + sizeof "HTTP/1.1";
		if (!fgets(line, buffer + sizeof buffer - 1 - line, response))
			return fail_request(h, fileno(response));
		line[strcspn(line, "\n")] = '\0';
		bool last = !*line;
		const char *value;
		if (first) {
			h->status = atol(line);
			line = memcpy(buffer, "HTTP/1.1 ", sizeof "HTTP/1.1");
		} else if ((value = value_of(line, "Content-Type"))) {
			set_text(h, CONTENT_TYPE, value);
		} else if ((value = value_of(line, "Location"))) {
			set_text(h, LOCATION, value);
		}
		CURLcode code = deliver(h, h->header, line, strlen(strcat(line, "\r\n")));
		if (code || last)
			return code;
	}
}

static CURLcode receive_body(struct handle *h, FILE *response) {
	for (;;) {
		ssize_t size = read(fileno(response), buffer, CURL_MAX_WRITE_SIZE);
		if (size < 0 && errno != EINTR)
			return fail_request(h, fileno(response));
		CURLcode code = size > 0 ? deliver(h, h->body, buffer, size) : CURLE_OK;
		if (code || !size)
			return code;
	}
}

static bool redirected(struct handle *h) {
	return h->follow && h->text[LOCATION] && h->status / 100 == 3 && h->status != 304;
}

static CURLcode exchange(struct handle *h, struct hop hop) {
	int fd = open_request(h, hop);
	FILE *response = fd < 0 ? NULL : fdopen(fd, "r");
	if (!response)
		return fail(h, CURLE_FAILED_INIT, "The request could not be made: %s", strerror(errno));
	// Unbuffered, so that reading the head takes none of the body.
	setbuf(response, NULL);
	CURLcode code = hop.post ? send_body(h, fd) : CURLE_OK;
	if (!code) {
		http_end(fd);
		code = receive_head(h, response);
	}
	if (!code && h->fail && h->status >= 400)
		code = fail(h, CURLE_HTTP_RETURNED_ERROR, "The requested URL returned error: %ld", h->status);
	if (!code && !redirected(h))
		code = receive_body(h, response);
	fclose(response);
	return code;
}

// origin_size measures a URL up to its path.
static size_t origin_size(const char *url) {
	const char *host = strstr(url, "://");
	host = host ? host + 3 : url;
	return host - url + strcspn(host, "/?#");
}

// join resolves a Location header against the URL that gave it.
static char *join(const char *base, const char *location) {
	size_t origin = origin_size(base), kept = strcspn(base, "?#");
	const char *separator = "";
	if (location[strcspn(location, ":/?#")] == ':') {
		kept = 0;
	} else if (location[0] == '/') {
		kept = location[1] == '/' ? strcspn(base, ":") + 1 : origin;
	} else if (location[0] != '?') {
		const char *slash = memrchr(base + origin, '/', kept - origin);
		kept = slash ? (size_t)(slash - base) : origin;
		for (; !strncmp(location, "../", 3); location += 3)
			if ((slash = memrchr(base + origin, '/', kept - origin)))
				kept = slash - base;
		separator = "/";
	}
	char *url;
	return asprintf(&url, "%.*s%s%s", (int)kept, base, separator, location) < 0 ? NULL : url;
}

static CURLcode follow(struct handle *h, struct hop *hop) {
	const char *first = h->text[URL];
	char *url = join(h->text[FINAL_URL], h->text[LOCATION]);
	if (!url)
		return CURLE_OUT_OF_MEMORY;
	free(h->text[FINAL_URL]);
	h->text[FINAL_URL] = url;
	hop->trusted = origin_size(url) == origin_size(first) && !strncasecmp(url, first, origin_size(url));
	if (h->status >= 301 && h->status <= 303 && !(h->keep_post & 1 << (h->status - 301)))
		hop->post = false;
	return hop->post && !h->fields ? fail(h, CURLE_SEND_FAIL_REWIND, "A streamed body cannot be sent again after a redirect") : CURLE_OK;
}

CURLcode curl_easy_perform(CURL *curl) {
	struct handle *h = curl;
	struct hop hop = {.post = h->post && !h->head, .trusted = true};
	h->status = 0;
	if (h->refused)
		return fail(h, CURLE_NOT_BUILT_IN, "Proxies and pinned keys are not supported: the VM's host makes every connection");
	if (!h->text[URL] || strchr(h->text[URL], '\n'))
		return fail(h, CURLE_URL_MALFORMAT, "URL rejected: Malformed input to a URL function");
	CURLcode code = set_text(h, FINAL_URL, h->text[URL]);
	for (long count = 0; !code && !(code = exchange(h, hop)) && redirected(h); count++)
		code = count == h->max_redirects ? fail(h, CURLE_TOO_MANY_REDIRECTS, "Maximum (%ld) redirects followed", count) : follow(h, &hop);
	return code;
}
