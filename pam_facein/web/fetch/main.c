/* facein-fetch: prints what a URL holds, so that the doctor needs no network library. */
#include <curl/curl.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#define TIMEOUT_SECONDS 10L
#define HTTP_OK 200

/* libcurl's defaults stand: it verifies the certificate and the name, and follows no redirect. */
static bool fetch(CURL *handle, const char *url)
{
    static char cause[CURL_ERROR_SIZE] = "libcurl failed";
    const char *redirect = NULL;
    long status = 0;

    if (handle == NULL || curl_easy_setopt(handle, CURLOPT_URL, url) != CURLE_OK ||
        curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "https,http") != CURLE_OK ||
        curl_easy_setopt(handle, CURLOPT_USERAGENT, "facein-doctor") != CURLE_OK ||
        curl_easy_setopt(handle, CURLOPT_TIMEOUT, TIMEOUT_SECONDS) != CURLE_OK ||
        curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, cause) != CURLE_OK ||
        curl_easy_perform(handle) != CURLE_OK ||
        curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status) != CURLE_OK ||
        curl_easy_getinfo(handle, CURLINFO_REDIRECT_URL, &redirect) != CURLE_OK)
        fprintf(stderr, "%s\n", cause);
    else if (redirect != NULL)
        fprintf(stderr, "it redirects to %s\n", redirect);
    else if (status != HTTP_OK)
        fprintf(stderr, "it answered with HTTP status %ld\n", status);
    else
        return fflush(stdout) == 0;
    return false;
}

int main(int argc, char **argv)
{
    if (argc != 2 || geteuid() == 0) {
        fputs("facein-fetch: this program is started by 'facein doctor', not by hand\n", stderr);
        return 2;
    }
    /* It shares the courier's account, and a courier must not be able to change what it says. */
    if (prctl(PR_SET_DUMPABLE, 0) != 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return 1;
    CURL *const handle = curl_easy_init();
    const bool fetched = fetch(handle, argv[1]);

    curl_easy_cleanup(handle);
    curl_global_cleanup();
    return fetched ? 0 : 1;
}
