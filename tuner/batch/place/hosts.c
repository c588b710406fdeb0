#include "tuner/batch/place/hosts.h"

#include <string.h>

#include "common/names.h"
#include "common/text.h"

static const char DIGITS[] = "0123456789";
static const char BETWEEN[] = ", \t";
static const char IN_NAMES[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-@:";

enum {
    MOST_DIGITS = 9,
    MOST_HOSTS = 100000
};

/* The text before and after a name's brackets. */
typedef struct pattern {
    const char *prefix;
    int prefix_length;
    const char *suffix;
    int suffix_length;
} pattern;

static int refuse(const char *list, ft_error *error)
{
    return ft_fail(error, "'%.60s' is not a list of hosts such as n[01-16,20],fat1", list);
}

/* Takes the name, which is NULL when memory ran out. */
static int add(ft_hosts *hosts, char *name, ft_error *error)
{
    bool full = hosts->count >= MOST_HOSTS;
    if (name && !full && ft_array_push(hosts, name) == 0) {
        return 0;
    }
    free(name);
    return full ? ft_fail(error, "there are more hosts than the limit of %d", MOST_HOSTS)
                : ft_fail_memory(error);
}

/* Steps over a number and returns it; -1 if there is none. */
static long take_number(const char **cursor)
{
    size_t digits = strspn(*cursor, DIGITS);
    long number = digits >= 1 && digits <= MOST_DIGITS ? strtol(*cursor, NULL, 10) : -1;
    *cursor += digits;
    return number;
}

/* `cursor` is at the opening bracket. The first number of a range sets the width, as in 08-12. */
static int add_ranges(ft_hosts *hosts, const pattern *name, const char *cursor, ft_error *error)
{
    while (*cursor != ']') {
        int width = (int)strspn(++cursor, DIGITS);
        long first = take_number(&cursor);
        long last = first;
        if (*cursor == '-') {
            cursor++;
            last = take_number(&cursor);
        }
        if (first < 0 || last < first || (*cursor != ',' && *cursor != ']')) {
            return refuse(name->prefix, error);
        }
        for (long number = first; number <= last; number++) {
            if (add(hosts,
                    ft_text_format("%.*s%0*ld%.*s", name->prefix_length, name->prefix, width,
                                   number, name->suffix_length, name->suffix),
                    error) != 0) {
                return -1;
            }
        }
    }
    return 0;
}

int ft_hosts_expand(ft_hosts *hosts, const char *list, ft_error *error)
{
    for (list += strspn(list, BETWEEN); *list; list += strspn(list, BETWEEN)) {
        pattern name = {list, (int)strspn(list, IN_NAMES), "", 0};
        const char *open = list + name.prefix_length;
        const char *close = *open == '[' ? strchr(open, ']') : NULL;
        if (close) {
            name.suffix = close + 1;
            name.suffix_length = (int)strspn(name.suffix, IN_NAMES);
        }
        const char *end = close ? name.suffix + name.suffix_length : open;
        if (*end && !strchr(BETWEEN, *end)) {
            return refuse(list, error);
        }
        if ((close ? add_ranges(hosts, &name, open, error)
                   : add(hosts, strndup(list, (size_t)name.prefix_length), error)) != 0) {
            return -1;
        }
        list = end;
    }
    return 0;
}

void ft_hosts_free(ft_hosts *hosts)
{
    for (size_t i = 0; i < hosts->count; i++) {
        free(hosts->items[i]);
    }
    ft_array_free(hosts);
}

static int write_cluster(FILE *stream, const ft_cluster *cluster, size_t nodes, int slots,
                         ft_error *error)
{
    if (cluster->hosts.count > 0 && cluster->hosts.count < nodes) {
        return ft_fail(error, "cluster %s names %zu hosts, but the job takes %zu nodes there",
                       cluster->name, cluster->hosts.count, nodes);
    }
    fprintf(stream, "# %s\n", cluster->name);
    for (size_t i = 0; i < nodes; i++) {
        if (cluster->hosts.count > 0) {
            fprintf(stream, "%s slots=%d\n", cluster->hosts.items[i], slots);
        } else {
            fprintf(stream, "%s-%zu slots=%d\n", cluster->name, i + 1, slots);
        }
    }
    return 0;
}

/* Clusters often name their nodes alike, but to Open MPI one name is one node. */
static int check_distinct(const ft_sites *sites, const int *split, ft_error *error)
{
    ft_names seen = {0};
    int status = 0;
    for (size_t i = 0; i < sites->count; i++) {
        const ft_cluster *cluster = &sites->clusters[i];
        for (size_t k = 0; status == 0 && k < FT_MIN(cluster->hosts.count, (size_t)split[i]); k++) {
            size_t known = seen.texts.count;
            uint32_t index = 0;
            if (ft_names_intern(&seen, cluster->hosts.items[k], &index) != 0) {
                status = ft_fail_memory(error);
            } else if (index < known) {
                status =
                    ft_fail(error,
                            "%s:%zu: cluster %s repeats the host %.60s; give each node a name "
                            "of its own, with its domain if need be",
                            sites->path, cluster->line, cluster->name, cluster->hosts.items[k]);
            }
        }
    }
    ft_names_free(&seen);
    return status;
}

int ft_hostfile_write(FILE *stream, const ft_sites *sites, size_t home, const int *split, int slots,
                      const ft_warnings *warnings, ft_error *error)
{
    if (check_distinct(sites, split, error) != 0) {
        return -1;
    }
    for (size_t i = 0; i < sites->count; i++) {
        size_t index = (home + i) % sites->count;
        const ft_cluster *cluster = &sites->clusters[index];
        if (split[index] == 0) {
            continue;
        }
        if (write_cluster(stream, cluster, (size_t)split[index], slots, error) != 0) {
            return ft_fail_within(error, "%s:%zu", sites->path, cluster->line);
        }
        if (cluster->hosts.count == 0) {
            ft_warn(warnings,
                    "%s:%zu: cluster %s has no hosts key, so the hostfile calls its nodes %s-1 and "
                    "so on",
                    sites->path, cluster->line, cluster->name, cluster->name);
        }
    }
    return 0;
}
