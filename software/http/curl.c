// A small curl: the common options, with curl's own meanings and exit codes. It refuses the rest by name.
#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include <curl/curl.h>

static const char usage[] =
	"Usage: curl [options...] URL\n"
	" -A, --user-agent NAME   Send this User-Agent\n"
	"     --compressed        Unpack the response, even if -H names an Accept-Encoding\n"
	" -d, --data DATA         POST DATA, or @FILE without its line ends\n"
	"     --data-binary DATA  POST DATA, or @FILE as it is\n"
	"     --data-raw DATA     POST DATA, even if it starts with @\n"
	" -f, --fail              Exit with 22, and print no body, on an HTTP error\n"
	" -H, --header LINE       Send this header\n"
	" -I, --head              Ask for the headers only\n"
	" -i, --include           Print the response's headers too\n"
	"     --json DATA         POST DATA or @FILE as JSON\n"
	" -L, --location          Follow redirects\n"
	" -m, --max-time SECONDS  Give up after this long\n"
	" -N, --no-buffer         Accepted: output is never held back\n"
	" -O, --remote-name       Write to a file named as in the URL\n"
	" -o, --output FILE       Write to FILE\n"
	" -S, --show-error        Print errors in spite of -s\n"
	" -s, --silent            Print no errors\n"
	" -u, --user USER:PASS    Send these credentials\n"
	" -w, --write-out FORMAT  Then print FORMAT, with %{http_code}, %{content_type} or %{url_effective}\n"
	" -X, --request METHOD    Use this method\n";

enum { DATA_BINARY = 256, DATA_RAW, JSON, COMPRESSED };

static const struct option options[] = {
	{"user-agent", 1, 0, 'A'}, {"data", 1, 0, 'd'}, {"data-binary", 1, 0, DATA_BINARY}, {"data-raw", 1, 0, DATA_RAW},
	{"fail", 0, 0, 'f'}, {"header", 1, 0, 'H'}, {"help", 0, 0, 'h'}, {"head", 0, 0, 'I'}, {"include", 0, 0, 'i'},
	{"json", 1, 0, JSON}, {"location", 0, 0, 'L'}, {"max-time", 1, 0, 'm'}, {"remote-name", 0, 0, 'O'},
	{"output", 1, 0, 'o'}, {"show-error", 0, 0, 'S'}, {"silent", 0, 0, 's'}, {"user", 1, 0, 'u'},
	{"request", 1, 0, 'X'}, {"version", 0, 0, 'V'}, {"write-out", 1, 0, 'w'}, {"no-buffer", 0, 0, 'N'},
	{"compressed", 0, 0, COMPRESSED}, {0},
};

static bool silent, show_error;
static const char *output_name;
static FILE *output;

static _Noreturn void die(CURLcode code, const char *format, ...) {
	va_list args;
	va_start(args, format);
	if (!silent || show_error || code == CURLE_FAILED_INIT) {
		dprintf(2, "curl: (%d) ", code);
		vdprintf(2, format, args);
		dprintf(2, "\n");
	}
	va_end(args);
	_exit(code);
}

// The file is opened with the first byte for it, so that a failed request leaves an old one whole.
static size_t emit(char *bytes, size_t one, size_t size, void *unused) {
	if (!output)
		output = output_name && strcmp(output_name, "-") ? fopen(output_name, "w") : stdout;
	if (!output || fwrite(bytes, 1, size, output) != size || fflush(output))
		die(CURLE_WRITE_ERROR, "Failed to write %s: %s", output_name ? output_name : "the output", strerror(errno));
	return size;
}

static char *data;
static size_t data_size;

static void add_data(int option, const char *value) {
	static FILE *body;
	if (body && option != JSON)
		fputc('&', body);
	if (!body && !(body = open_memstream(&data, &data_size)))
		die(CURLE_OUT_OF_MEMORY, "Out of memory");
	if (value[0] != '@' || option == DATA_RAW) {
		fputs(value, body);
	} else {
		FILE *file = strcmp(value, "@-") ? fopen(value + 1, "r") : stdin;
		for (int c; file && (c = getc(file)) != EOF;)
			if (option != 'd' || (c != '\r' && c != '\n'))
				putc(c, body);
		if (!file || ferror(file))
			die(CURLE_READ_ERROR, "Failed to read %s: %s", value + 1, strerror(errno));
	}
	if (fflush(body) || ferror(body))
		die(CURLE_OUT_OF_MEMORY, "Out of memory");
}

static void time_out(int signal) {
	die(CURLE_OPERATION_TIMEDOUT, "Operation timed out");
}

static void set_deadline(const char *text) {
	char *end;
	double seconds = strtod(text, &end);
	if (*end || end == text || !(seconds >= 0 && seconds < 1e9))
		die(CURLE_FAILED_INIT, "option --max-time: expected a number of seconds, not %s", text);
	signal(SIGALRM, time_out);
	setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {seconds, (seconds - (long)seconds) * 1e6}}, NULL);
}

static const char *remote_name(const char *url) {
	char *path = strndup(url, strcspn(url, "?#")), *slash = strrchr(strstr(url, "://") - url + 3 + path, '/');
	if (!slash || !slash[1])
		die(CURLE_WRITE_ERROR, "The URL names no file");
	return slash + 1;
}

// write_out prints the format of -w. With no file, it only checks it.
static void write_out(CURL *curl, const char *format, FILE *file) {
	while (*format) {
		char plain[24] = {*format}, *text = plain;
		size_t length = 1;
		long status;
		if (!strncmp(format, "%{", 2)) {
			length = strcspn(format, "}") + 1;
			if (!strncmp(format, "%{http_code}", length) || !strncmp(format, "%{response_code}", length))
				curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status), sprintf(plain, "%03ld", status);
			else if (!strncmp(format, "%{content_type}", length))
				curl_easy_getinfo(curl, CURLINFO_CONTENT_TYPE, &text);
			else if (!strncmp(format, "%{url_effective}", length))
				curl_easy_getinfo(curl, CURLINFO_EFFECTIVE_URL, &text);
			else
				die(CURLE_FAILED_INIT, "%.*s is not supported by this curl: see curl --help", (int)length, format);
		} else if (!strncmp(format, "%%", 2)) {
			length = 2;
		} else if (format[0] == '\\' && format[1] && strchr("nrt", format[1])) {
			length = 2;
			plain[0] = format[1] == 'n' ? '\n' : format[1] == 'r' ? '\r' : '\t';
		}
		if (file && text)
			fputs(text, file);
		format += length;
	}
	fflush(file);
}

static struct curl_slist *with_default(struct curl_slist *headers, const char *line) {
	for (struct curl_slist *item = headers; item; item = item->next)
		if (!strncasecmp(item->data, line, strcspn(line, " ")))
			return headers;
	return curl_slist_append(headers, line);
}

// The host unpacks a response only if it chose the encodings.
static struct curl_slist *without_encodings(struct curl_slist *headers) {
	struct curl_slist *rest = NULL;
	for (struct curl_slist *item = headers; item; item = item->next)
		if (strncasecmp(item->data, "Accept-Encoding:", strlen("Accept-Encoding:")))
			rest = curl_slist_append(rest, item->data);
	return rest;
}

int main(int argc, char **argv) {
	CURL *curl = curl_easy_init();
	struct curl_slist *headers = NULL;
	const char *format = "";
	bool json = false, compressed = false, named = false;
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "curl/" LIBCURL_VERSION);
	opterr = 0;
	for (int option; (option = getopt_long(argc, argv, ":A:d:fH:hIiLm:NOo:Ssu:Vw:X:", options, NULL)) != -1;) {
		switch (option) {
		case 'A': curl_easy_setopt(curl, CURLOPT_USERAGENT, optarg); break;
		case JSON: json = true; // fall through
		case DATA_BINARY:
		case DATA_RAW:
		case 'd': add_data(option, optarg); break;
		case COMPRESSED: compressed = true; break;
		case 'f': curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L); break;
		case 'H': headers = curl_slist_append(headers, optarg); break;
		case 'I': curl_easy_setopt(curl, CURLOPT_NOBODY, 1L); // fall through
		case 'i': curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, emit); break;
		case 'L': curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L); break;
		case 'm': set_deadline(optarg); break;
		case 'N': break;
		case 'O': named = true; break;
		case 'o': output_name = optarg; break;
		case 'S': show_error = true; break;
		case 's': silent = true; break;
		case 'u':
			curl_easy_setopt(curl, CURLOPT_USERNAME, strsep(&optarg, ":"));
			curl_easy_setopt(curl, CURLOPT_PASSWORD, optarg);
			break;
		case 'w': write_out(curl, format = optarg, NULL); break;
		case 'X': curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, optarg); break;
		case 'h': return fputs(usage, stdout) < 0;
		case 'V': return puts("curl (Dormouse): a small part of curl " LIBCURL_VERSION "\nProtocols: http https") < 0;
		case ':': die(CURLE_FAILED_INIT, "option %s: requires parameter", argv[argc - 1]);
		default: die(CURLE_FAILED_INIT, "option %s is not supported by this curl: see curl --help", optopt ? (char[]){'-', optopt, 0} : argv[optind - 1]);
		}
	}
	if (argc - optind != 1)
		die(CURLE_FAILED_INIT, "give one URL: see curl --help");
	char *url = argv[optind], error[CURL_ERROR_SIZE] = "";
	if (!strstr(url, "://") && asprintf(&url, "http://%s", url) < 0)
		die(CURLE_OUT_OF_MEMORY, "Out of memory");
	if (named)
		output_name = remote_name(url);
	if (json)
		headers = with_default(with_default(headers, "Content-Type: application/json"), "Accept: application/json");
	if (data) {
		curl_easy_setopt(curl, CURLOPT_POSTFIELDS, data);
		curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)data_size);
	}
	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, compressed ? without_encodings(headers) : headers);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, emit);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, error);
	CURLcode code = curl_easy_perform(curl);
	write_out(curl, format, stdout);
	if (code)
		die(code, "%s", *error ? error : curl_easy_strerror(code));
	emit("", 1, 0, NULL);
	return 0;
}
