#include "tuner/batch/place/sites.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "common/bounds.h"
#include "common/suggestion.h"
#include "common/text.h"
#include "common/text_file.h"
#include "common/units.h"
#include "common/utf8.h"
#include "tuner/batch/place/hosts.h"

/* Slurm states memory in bare megabytes, and its largest nodes have tens of millions of them. */
static const double LEAST_BARE_BYTES = 1e8;

const char *const ft_topology_names[] = {"mesh", "shared", NULL};

typedef enum section_kind {
    NETWORK,
    CLUSTER,
    LINK,
    NO_SECTION
} section_kind;

static const char *const SECTION_NAMES[] = {"network", "cluster", "link", NULL};
static const char *const SECTION_FORMS[] = {"[network]", "[cluster NAME]", "[link NAME NAME]"};

typedef enum key_id {
    TOPOLOGY,
    FREE,
    MEMORY,
    WAIT,
    IDLE_PRICE,
    NODE_PRICE,
    HOSTS,
    BANDWIDTH,
    LINK_PRICE,
    KEY_COUNT
} key_id;

static const struct {
    const char *name;
    section_kind section;
    bool required;
} KEYS[KEY_COUNT] = {
    [TOPOLOGY] = {"topology", NETWORK, false},     [FREE] = {"free", CLUSTER, true},
    [MEMORY] = {"memory", CLUSTER, false},         [WAIT] = {"wait", CLUSTER, false},
    [IDLE_PRICE] = {"idle_price", CLUSTER, false}, [NODE_PRICE] = {"price", CLUSTER, false},
    [HOSTS] = {"hosts", CLUSTER, false},           [BANDWIDTH] = {"bandwidth", LINK, true},
    [LINK_PRICE] = {"price", LINK, false},
};

/* A link may come before its clusters, so its ends are looked up last. */
typedef struct named_link {
    const char *ends[2]; /* in the file's text */
    ft_link link;
} named_link;

typedef struct reader {
    ft_sites *sites;
    ft_text_file file;
    const ft_warnings *warnings;
    FT_ARRAY(named_link) links;
    section_kind section;
    size_t section_line;
    size_t key_lines[KEY_COUNT]; /* where the section set each key; 0 if it has not */
    size_t blamed_line;          /* the one that a message would be about */
    ft_error *error;
} reader;

int ft_sites_find(const ft_sites *sites, const char *name, size_t *cluster, ft_error *error)
{
    for (*cluster = 0; *cluster < sites->count; ++*cluster) {
        if (strcasecmp(name, sites->clusters[*cluster].name) == 0) {
            return 0;
        }
    }
    ft_suggestion suggestion = {.word = name};
    for (size_t i = 0; error && i < sites->count; i++) {
        ft_suggestion_offer(&suggestion, sites->clusters[i].name);
    }
    ft_error_set(error, "unknown cluster '%.60s': %s has no [cluster %.60s]", name, sites->path,
                 name);
    ft_suggestion_append(&suggestion, error);
    return -1;
}

static int parse_price(const char *text, double *price, ft_error *error)
{
    if (ft_parse_number(text, price, error) != 0) {
        return -1;
    }
    return *price >= 0 ? 0 : ft_fail(error, "'%.60s' is negative", text);
}

int ft_parse_node_memory(const char *text, double *bytes, ft_error *error)
{
    double bare = 0;
    if (ft_parse_number(text, &bare, NULL) == 0 && bare > 0 && bare < LEAST_BARE_BYTES) {
        return ft_fail(error, "'%.60s' needs a unit, as in 64GB", text);
    }
    return ft_parse_bytes(text, bytes, error);
}

static int set_cluster_key(ft_cluster *cluster, key_id key, const char *value, ft_error *error)
{
    int64_t nodes = 0;
    switch (key) {
    case FREE:
        if (ft_parse_integer(value, 0, FT_MAX_NODES, &nodes, error) != 0) {
            return -1;
        }
        cluster->free_nodes = (int)nodes;
        return 0;
    case MEMORY:
        return ft_parse_node_memory(value, &cluster->memory_bytes, error);
    case WAIT:
        return ft_parse_duration(value, &cluster->wait_s, error);
    case HOSTS:
        return ft_hosts_expand(&cluster->hosts, value, error);
    default:
        return parse_price(value, key == IDLE_PRICE ? &cluster->idle_price : &cluster->price,
                           error);
    }
}

static int set_key(reader *self, key_id key, const char *value)
{
    if (self->section == CLUSTER) {
        return set_cluster_key(&self->sites->clusters[self->sites->count - 1], key, value,
                               self->error);
    }
    if (self->section == LINK) {
        ft_link *link = &self->links.items[self->links.count - 1].link;
        return key == BANDWIDTH
                   ? ft_parse_bandwidth(value, &link->bandwidth_bytes_per_s, self->error)
                   : parse_price(value, &link->price, self->error);
    }
    size_t topology = 0;
    int status = ft_text_choose(value, ft_topology_names, &topology, self->error);
    self->sites->topology = (ft_topology)topology;
    return status;
}

static int read_key(reader *self, const char *name, const char *value)
{
    if (self->section == NO_SECTION) {
        return ft_fail(self->error, "'%.60s' stands before any section, such as [cluster NAME]",
                       name);
    }
    ft_suggestion suggestion = {.word = name};
    for (key_id key = 0; key < KEY_COUNT; key++) {
        if (KEYS[key].section != self->section) {
            continue;
        }
        if (strcasecmp(name, KEYS[key].name) != 0) {
            ft_suggestion_offer(&suggestion, KEYS[key].name);
            continue;
        }
        if (self->key_lines[key] && key != HOSTS) {
            return ft_fail(self->error, "%s is already set on line %zu", name,
                           self->key_lines[key]);
        }
        self->key_lines[key] = self->file.line_number;
        return set_key(self, key, value) == 0 ? 0
                                              : ft_fail_within(self->error, "%s", KEYS[key].name);
    }
    ft_error_set(self->error, "%s has no key '%.60s'", SECTION_FORMS[self->section], name);
    ft_suggestion_append(&suggestion, self->error);
    return -1;
}

static char *unquote(char *text)
{
    size_t length = strlen(text);
    if (length >= 2 && (*text == '"' || *text == '\'') && text[length - 1] == *text) {
        text[length - 1] = '\0';
        return text + 1;
    }
    return text;
}

static int add_cluster(reader *self, const char *name)
{
    ft_sites *sites = self->sites;
    size_t twin = 0;
    if (ft_sites_find(sites, name, &twin, NULL) == 0) {
        return ft_fail(self->error, "cluster %s is already defined on line %zu", name,
                       sites->clusters[twin].line);
    }
    if (sites->count == FT_MAX_CLUSTERS) {
        return ft_fail(self->error, "there are more clusters than the limit of %d",
                       FT_MAX_CLUSTERS);
    }
    ft_cluster *cluster = &sites->clusters[sites->count++];
    *cluster = (ft_cluster){.line = self->file.line_number, .memory_bytes = INFINITY};
    if (strcmp(ft_text_sanitize(cluster->name, sizeof cluster->name, name), name) != 0 || !*name ||
        strpbrk(name, ",=")) {
        return ft_fail(self->error,
                       "a cluster's name must be plain text of under %d bytes, without , or =",
                       FT_CLUSTER_NAME_SIZE);
    }
    return 0;
}

static int open_section(reader *self, char *header)
{
    size_t length = strlen(header);
    if (header[length - 1] != ']') {
        return ft_fail(self->error, "'%.60s' should end with ]", header);
    }
    header[length - 1] = '\0';
    const char *words[4] = {""};
    size_t count = 0;
    char *rest = NULL;
    for (char *word = strtok_r(header + 1, " \t", &rest); word && count < FT_COUNT_OF(words);
         word = strtok_r(NULL, " \t", &rest)) {
        words[count++] = unquote(word);
    }
    size_t kind = 0;
    if (ft_text_choose(words[0], SECTION_NAMES, &kind, self->error) != 0) {
        return ft_fail_within(self->error, "section");
    }
    /* The kinds are numbered by how many names they take. */
    if (count != kind + 1) {
        return ft_fail(self->error, "write this section as %s", SECTION_FORMS[kind]);
    }
    self->section = (section_kind)kind;
    self->section_line = self->file.line_number;
    memset(self->key_lines + FREE, 0, (KEY_COUNT - FREE) * sizeof self->key_lines[0]);
    const named_link link = {{words[1], words[2]}, {.line = self->section_line}};
    if (kind == LINK && ft_array_push(&self->links, link) != 0) {
        return ft_fail_memory(self->error);
    }
    return kind == CLUSTER ? add_cluster(self, words[1]) : 0;
}

static int close_section(reader *self)
{
    for (key_id key = 0; key < KEY_COUNT; key++) {
        if (KEYS[key].section == self->section && KEYS[key].required && !self->key_lines[key]) {
            self->blamed_line = self->section_line;
            return ft_fail(self->error, "this %s lacks the key '%s'", SECTION_NAMES[self->section],
                           KEYS[key].name);
        }
    }
    return 0;
}

static bool starts_with_key(const char *text)
{
    text += strspn(text, " \t");
    for (key_id key = 0; key < KEY_COUNT; key++) {
        size_t length = strlen(KEYS[key].name);
        if (strncasecmp(text, KEYS[key].name, length) == 0 &&
            text[length + strspn(text + length, " \t")] == '=') {
            return true;
        }
    }
    return false;
}

/* In "hosts = n1;n2" or "free = 4; memory = 16GB", the semicolon may be meant to separate. */
static void cut_comment(const reader *self, char *line)
{
    char *mark = line + strcspn(line, ";#");
    if (*mark == ';' && line + strspn(line, " \t") < mark &&
        ((!strchr(" \t", mark[-1]) && !strchr(" \t", mark[1])) || starts_with_key(mark + 1))) {
        ft_warn(self->warnings,
                "%s:%zu: took '%.60s' for a comment; give each key a line, and put commas "
                "between hosts",
                self->sites->path, self->file.line_number, mark);
    }
    *mark = '\0';
}

static int read_line(reader *self, char *line)
{
    static const char EXPORT[] = "export ";
    cut_comment(self, line);
    line = ft_text_trim(line);
    if (*line == '\0') {
        return 0;
    }
    if (*line == '[') {
        return close_section(self) == 0 ? open_section(self, line) : -1;
    }
    if (self->section == NO_SECTION && !strchr(line, '=')) {
        ft_warn(self->warnings, "%s:%zu: passed over '%.60s' as a title", self->sites->path,
                self->file.line_number, line);
        return 0;
    }
    line += strncasecmp(line, EXPORT, strlen(EXPORT)) == 0 ? strlen(EXPORT) : 0;
    const char *key = ft_text_trim(strsep(&line, "=:"));
    return line ? read_key(self, key, unquote(ft_text_trim(line)))
                : ft_fail(self->error, "write KEY = VALUE, or a [section]");
}

/* A link serves both ways, unless the way back has a section of its own. */
static int join_clusters(ft_sites *sites, const named_link *named, ft_error *error)
{
    size_t from = 0;
    size_t to = 0;
    if (ft_sites_find(sites, named->ends[0], &from, error) != 0 ||
        ft_sites_find(sites, named->ends[1], &to, error) != 0) {
        return -1;
    }
    ft_link *forth = &sites->links[from][to];
    ft_link *back = &sites->links[to][from];
    if (from == to) {
        return ft_fail(error, "a link must join two different clusters");
    }
    *forth = named->link;
    *back = back->line ? *back : named->link;
    return 0;
}

static int connect_all(reader *self)
{
    for (size_t i = 0; i < self->links.count; i++) {
        const named_link *named = &self->links.items[i];
        self->blamed_line = named->link.line;
        for (const named_link *earlier = self->links.items; earlier < named; earlier++) {
            if (strcasecmp(earlier->ends[0], named->ends[0]) == 0 &&
                strcasecmp(earlier->ends[1], named->ends[1]) == 0) {
                return ft_fail(self->error, "this link is already defined on line %zu",
                               earlier->link.line);
            }
        }
        if (join_clusters(self->sites, named, self->error) != 0) {
            return -1;
        }
    }
    return 0;
}

static int parse(reader *self)
{
    const char *path = self->sites->path;
    int status = 0;
    for (char *line = NULL; status == 0 && (line = ft_text_file_next_line(&self->file));) {
        self->blamed_line = self->file.line_number;
        status = read_line(self, line);
    }
    if (status != 0 || close_section(self) != 0 || connect_all(self) != 0) {
        return ft_fail_within(self->error, "%s:%zu", path, self->blamed_line);
    }
    return self->sites->count > 0 ? 0 : ft_fail(self->error, "%s has no [cluster NAME]", path);
}

int ft_sites_read(ft_sites **sites, const char *path, const ft_warnings *warnings, ft_error *error)
{
    reader self = {calloc(1, sizeof(ft_sites)), .warnings = warnings, .section = NO_SECTION,
                   .error = error};
    *sites = NULL;
    if (!self.sites) {
        return ft_fail_memory(error);
    }
    self.sites->path = path;
    int status = ft_text_file_read(&self.file, path, FT_MAX_SETTINGS_BYTES, error);
    if (status == 0 && (status = parse(&self)) == 0) {
        *sites = self.sites;
    } else {
        ft_sites_free(self.sites);
    }
    ft_text_file_free(&self.file);
    ft_array_free(&self.links);
    return status;
}

void ft_sites_free(ft_sites *sites)
{
    for (size_t i = 0; sites && i < sites->count; i++) {
        ft_hosts_free(&sites->clusters[i].hosts);
    }
    free(sites);
}
