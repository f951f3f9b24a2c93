/* In one line, a name is trusted over a message, and a message over a number: old logs number the
 * runtime's statuses differently. */
#include "explain_scan.h"

#include "explain_clean.h"
#include "explain_kinds.h"

#include <ctype.h>

/* Words further apart than this say nothing about each other, so a longer line is read in pieces.
 * These overlap by more than a message's length. */
enum { PIECE_SIZE = 8192, OVERLAP = 1024 };

enum { BLOCK_SIZE = 16 };

static const struct sieve *sieve_of_all_keys(void)
{
    static struct sieve sieve;
    if (sieve.count == 0) {
        add_stock_keys(&sieve);
        add_health_keys(&sieve);
        add_framework_keys(&sieve);
        add_phrase_keys(&sieve);
        add_nvml_keys(&sieve);
        add_detail_keys(&sieve);
        add_loader_keys(&sieve);
        add_status_keys(&sieve);
    }
    return &sieve;
}

static void scan_statuses(const struct scan *scan)
{
    const bool is_explained = scan_frameworks(scan) || scan_loader(scan);
    if (scan_bare(scan) || scan_names(scan) || is_explained)
        return;
    /* These words often say only that the program has no name for the number. */
    if (strstr(scan->lower, "unknown error") && scan_numbers(scan, true))
        return;
    if (!scan_nvml(scan) && !scan_phrases(scan))
        scan_numbers(scan, false);
}

/* Fills whole blocks of `lower`, since compilers turn a loop of fixed length into vector code. */
static void copy_in_lower_case(char *lower, const char *text, size_t length)
{
    memcpy(lower, text, length);
    memset(lower + length, 0, BLOCK_SIZE);
    for (char *block = lower; block < lower + length; block += BLOCK_SIZE)
        for (size_t i = 0; i < BLOCK_SIZE; i++)
            block[i] =
                (char)(block[i] + ((unsigned char)(block[i] - 'A') <= 'Z' - 'A' ? 'a' - 'A' : 0));
}

static void scan_piece(const char *piece, size_t length, bool query,
                       const struct explainer *explainer)
{
    char lower[PIECE_SIZE + BLOCK_SIZE];
    copy_in_lower_case(lower, piece, length);
    const struct hits hits = sieve_find(sieve_of_all_keys(), lower, length);
    if (!hits.any && !query)
        return;
    struct scan scan = {piece, lower, query, hits, .explainer = explainer};
    if (is_stock_line(&scan) || scan_health(&scan) || scan_complaints(&scan) ||
        scan_assertion(&scan))
        return;
    scan.subject = find_subject(piece);
    scan_statuses(&scan);
}

/* A cut inside a word could make another status of it, as 70 of 700. */
static char *cut_before(char *place)
{
    char *cut = place;
    while (cut > place - OVERLAP / 2 && (isalnum((unsigned char)*cut) || *cut == '_'))
        cut--;
    return cut;
}

static void scan_in_pieces(char *line, size_t length, bool query, const struct explainer *explainer)
{
    const char *const end = line + length;
    query = query && length <= PIECE_SIZE;
    while (end - line > PIECE_SIZE) {
        char *const cut = cut_before(line + PIECE_SIZE);
        const char replaced = *cut;
        *cut = '\0';
        scan_piece(line, (size_t)(cut - line), false, explainer);
        *cut = replaced;
        line = cut_before(cut - OVERLAP);
    }
    scan_piece(line, (size_t)(end - line), query, explainer);
}

void scan_line(char *line, size_t length, bool query, const struct explainer *explainer)
{
    clean_line(line, length);
    line += strspn(line, " \n");
    for (char *rest = line; *rest; line = rest) {
        char *const end = strchrnul(line, '\n');
        rest = end + strspn(end, " \n");
        query = query && !*rest;
        *end = '\0';
        scan_in_pieces(line, (size_t)(end - line), query, explainer);
    }
}
