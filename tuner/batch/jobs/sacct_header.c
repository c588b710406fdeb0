#include "tuner/batch/jobs/sacct_header.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/array.h"
#include "common/suggestion.h"
#include "common/text.h"

/* All but the rarest, in the order in which sacct tries a name on them. */
static const ft_sacct_column COLUMNS[] = {{"Account", 10},
                                          {"AdminComment", 15},
                                          {"AllocCPUS", 10},
                                          {"AllocGRES", 12},
                                          {"AllocNodes", 10},
                                          {"AllocTRES", 10},
                                          {"AssocID", 7},
                                          {"AveCPU", 10},
                                          {"AveCPUFreq", 10},
                                          {"AveDiskRead", 14},
                                          {"AveDiskWrite", 14},
                                          {"AvePages", 10},
                                          {"AveRSS", 10},
                                          {"AveVMSize", 10},
                                          {"BlockID", 16},
                                          {"Cluster", 10},
                                          {"Comment", 14},
                                          {"Constraints", 19},
                                          {"ConsumedEnergy", 14},
                                          {"ConsumedEnergyRaw", 17},
                                          {"Container", 19},
                                          {"CPUTime", 10},
                                          {"CPUTimeRAW", 10},
                                          {"DBIndex", 21},
                                          {"DerivedExitCode", 15},
                                          {"Elapsed", 10},
                                          {"ElapsedRaw", 10},
                                          {"Eligible", 19},
                                          {"End", 19},
                                          {"ExitCode", 8},
                                          {"Extra", 14},
                                          {"FailedNode", 8},
                                          {"Flags", 19},
                                          {"GID", 6},
                                          {"Group", 9},
                                          {"JobID", 12},
                                          {"JobIDRaw", 12},
                                          {"JobName", 10},
                                          {"Layout", 9},
                                          {"Licenses", 10},
                                          {"MaxDiskRead", 12},
                                          {"MaxDiskWrite", 12},
                                          {"MaxPages", 8},
                                          {"MaxRSS", 10},
                                          {"MaxRSSNode", 10},
                                          {"MaxRSSTask", 10},
                                          {"MaxVMSize", 10},
                                          {"McsLabel", 12},
                                          {"MinCPU", 10},
                                          {"NCPUS", 10},
                                          {"NNodes", 8},
                                          {"NodeList", 15},
                                          {"NTasks", 8},
                                          {"Partition", 10},
                                          {"Planned", 10},
                                          {"Priority", 10},
                                          {"QOS", 10},
                                          {"Reason", 22},
                                          {"ReqCPUFreq", 10},
                                          {"ReqCPUS", 8},
                                          {"ReqGRES", 12},
                                          {"ReqMem", 10},
                                          {"ReqNodes", 8},
                                          {"ReqTRES", 10},
                                          {"Reservation", 20},
                                          {"Reserved", 10},
                                          {"Restarts", 8},
                                          {"ResvCPU", 10},
                                          {"Start", 19},
                                          {"State", 10},
                                          {"StdErr", 20},
                                          {"StdIn", 20},
                                          {"StdOut", 20},
                                          {"Submit", 19},
                                          {"SubmitLine", 20},
                                          {"Suspended", 10},
                                          {"SystemComment", 15},
                                          {"SystemCPU", 10},
                                          {"Timelimit", 10},
                                          {"TimelimitRaw", 10},
                                          {"TotalCPU", 10},
                                          {"UID", 6},
                                          {"User", 9},
                                          {"UserCPU", 10},
                                          {"WCKey", 10},
                                          {"WorkDir", 20}};

static bool starts_with(const char *text, const char *start)
{
    return *start && strncasecmp(text, start, strlen(start)) == 0;
}

const ft_sacct_column *ft_sacct_find_column(const char *name, bool *is_slip, ft_error *error)
{
    ft_suggestion suggestion = {.word = name};
    for (size_t i = 0; i < FT_COUNT_OF(COLUMNS); i++) {
        if (starts_with(COLUMNS[i].title, name)) {
            return &COLUMNS[i];
        }
        /* A rare column may extend a common one's title, as MaxPagesNode does. */
        if (!starts_with(name, COLUMNS[i].title) || strlen(name) < strlen(COLUMNS[i].title) + 2) {
            ft_suggestion_offer(&suggestion, COLUMNS[i].title);
        }
    }
    ft_error_set(error, "'%.60s' in --columns is not known as a column of sacct", name);
    *is_slip = ft_suggestion_append(&suggestion, error);
    return NULL;
}

const char *ft_sacct_complete_title(const char *title)
{
    const char *whole = NULL;
    for (size_t i = 0; i < FT_COUNT_OF(COLUMNS); i++) {
        if (starts_with(COLUMNS[i].title, title)) {
            if (whole && !starts_with(COLUMNS[i].title, whole)) {
                return title;
            }
            whole = whole ? whole : COLUMNS[i].title;
        }
    }
    /* So narrow a column has cut its dates too. */
    return whole && !ft_text_is_one_of(whole, "Eligible End Start Submit") ? whole : title;
}

bool ft_sacct_is_command(const char *line)
{
    const char *start = line + strspn(line, " \t>");
    const char *name = strstr(start, "sacct -");
    if (name) {
        /* A row may quote a command too. */
        const size_t digits = strspn(start, "0123456789");
        const bool starts_with_id = digits > 0 && strchr("|;,_+. \t", start[digits]);
        const bool is_word = name > start && name[-1] == ' ';
        const bool follows_prompt = is_word && strchr("$#>%", name[-2]);
        const bool is_in_first_cell = is_word && start + strcspn(start, "|;,\t") > name;
        return !starts_with_id &&
               (name == start || *start == '#' || follows_prompt || is_in_first_cell);
    }
    return strncmp(start, "-o ", 3) == 0 || strncmp(start, "--format", 8) == 0;
}

/* A usable header has three of these, so one has a separator on both sides. */
static const char *const LANDMARKS[] = {
    "JobID",     "JobIDRaw", "Elapsed",   "ElapsedRaw", "Start",  "End",        "NCPUS",
    "AllocCPUS", "ReqCPUS",  "AllocTRES", "ReqTRES",    "NNodes", "AllocNodes", "ReqNodes"};

/* --delimiter takes any text. It is the longest that stands both before and after a title. */
void ft_sacct_find_separator(const char *header, char separator[FT_SACCT_SEPARATOR_SIZE])
{
    char found[FT_SACCT_SEPARATOR_SIZE] = "";
    for (size_t i = 0; i < FT_COUNT_OF(LANDMARKS) && !*found; i++) {
        const char *title = strstr(header, LANDMARKS[i]);
        for (size_t length = 1; title && length < sizeof found && title >= header + length;
             length++) {
            if (strncmp(title - length, title + strlen(LANDMARKS[i]), length) == 0) {
                memcpy(found, title - length, length);
            }
        }
    }
    /* Spaces and quotes around it belong to the cells. */
    const char *start = found + strspn(found, " \"");
    size_t length = strcspn(start, " \"");
    if (length == 0 && (start = strpbrk(header, "|;,\t"))) {
        length = 1;
    }
    snprintf(separator, FT_SACCT_SEPARATOR_SIZE, "%.*s", (int)length, start ? start : "");
}

bool ft_sacct_is_header(const char *line)
{
    char words[FT_SACCT_LONGEST_HEADER];
    char separator[FT_SACCT_SEPARATOR_SIZE];
    if (*line == '#' || ft_sacct_is_command(line)) {
        return false;
    }
    snprintf(words, sizeof words, "%s", line);
    ft_sacct_find_separator(words, separator);
    for (char *at = words; *separator && (at = strstr(at, separator));) {
        memset(at, ' ', strlen(separator));
    }
    bool has_id = false;
    bool has_another = false;
    char *rest = words;
    for (const char *word = NULL; (word = strsep(&rest, " \t|;,\""));) {
        /* These mark a CSV list, and the command line that people paste above its output. */
        if (ft_text_is_one_of(word, "procs processors ranks cpus sacct sacct:")) {
            return false;
        }
        word = *separator ? word : ft_sacct_complete_title(word);
        has_id |= ft_text_is_one_of(word, "JobID JobIDRaw");
        has_another |= ft_text_is_one_of(word, "JobName State Elapsed ElapsedRaw Start Submit "
                                               "NCPUS AllocCPUS NNodes");
    }
    return has_id && has_another;
}
