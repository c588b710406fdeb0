/*
 * Gives a rank fragtune's variables just before it starts, whatever the launcher did with them.
 * Open MPI runs it with the rank's command, which it then becomes. Slurm runs it as a task prolog,
 * with no arguments, and takes the "export" lines that it prints.
 *
 * It starts in the rank's environment, whose LD_PRELOAD may suit only the rank's own program. So it
 * uses no loader and no library, and it passes on every variable but its own as it came.
 */
#include <fcntl.h>
#include <signal.h>
#include <sys/utsname.h>

#include "launch/packed.h"

enum {
    MOST_VARIABLES = 1 << 16,
    TEXT_BYTES = 1 << 22,
    PROLOG_BYTES = 1 << 20,
    STATUS_NOT_RUNNABLE = 126,
    STATUS_NOT_FOUND = 127
};

static char *variables[MOST_VARIABLES + 1];
static bool is_prolog;

static void put(int descriptor, const char *text)
{
    for (long done = 0; *text && done >= 0; text += done > 0 ? done : 0) {
        done = ft_system_call(SYS_write, descriptor, (long)text, (long)ft_span(text, '\0'), 0);
    }
}

static _Noreturn void leave(int status)
{
    for (;;) {
        ft_system_call(SYS_exit_group, status, 0, 0, 0);
    }
}

static _Noreturn void refuse_size(void)
{
    put(STDERR_FILENO, "fragtune: a rank's environment is too large to add to\n");
    leave(STATUS_NOT_RUNNABLE);
}

/* The pieces end with NULL. Nothing is ever freed. */
static char *join(const char *const *pieces)
{
    static char texts[TEXT_BYTES];
    static size_t used;
    char *start = texts + used;
    for (; *pieces; pieces++) {
        for (const char *at = *pieces; *at; at++) {
            if (used + 2 >= TEXT_BYTES) {
                refuse_size();
            }
            texts[used++] = *at;
        }
    }
    used += start < texts + TEXT_BYTES - 1;
    return start;
}

#define JOIN(...) join((const char *const[]){__VA_ARGS__, NULL})

/* Ends the text at the first `mark`, and returns what follows. */
static char *cut(char *text, char mark)
{
    char *end = text + ft_span(text, mark);
    char *rest = *end ? end + 1 : end;
    *end = '\0';
    return rest;
}

static const char *value_in(const char *assignment, const char *key)
{
    const char *rest = ft_after(assignment, key);
    return rest && *rest == '=' ? rest + 1 : NULL;
}

/* The variable's place, or the first free one. */
static char **place_of(const char *key)
{
    char **place = variables;
    while (*place && !value_in(*place, key)) {
        place++;
    }
    if (place == variables + MOST_VARIABLES) {
        refuse_size();
    }
    return place;
}

static const char *value_or(const char *key, const char *fallback)
{
    const char *assignment = *place_of(key);
    return assignment ? value_in(assignment, key) : fallback;
}

static void set(const char *key, const char *value)
{
    *place_of(key) = JOIN(key, "=", value);
    if (is_prolog) {
        put(STDOUT_FILENO, JOIN("export ", key, "=", value, "\n"));
    }
}

static long leading_number(const char *text)
{
    long number = 0;
    for (; *text >= '0' && *text <= '9'; text++) {
        number = 10 * number + (*text - '0');
    }
    return number;
}

/* The first rank of each program of a launch speaks, since each may have variables of its own. */
static bool is_speaker(void)
{
    long rank = leading_number(value_or(is_prolog ? "SLURM_PROCID" : "OMPI_COMM_WORLD_RANK", "1"));
    for (char *sizes = JOIN(value_or("OMPI_APP_CTX_NUM_PROCS", "")); rank > 0 && *sizes;
         sizes = cut(sizes, ' ')) {
        rank -= leading_number(sizes);
    }
    return rank == 0;
}

static void add_entry(const char *key, const char *entry, char **words)
{
    const char *list = value_or(key, "");
    const char *rest = ft_after(list, entry);
    if (!rest || (*rest && *rest != ':')) {
        set(key, JOIN(entry, *list ? ":" : "", list));
    }
    /* As in: mpirun env LD_PRELOAD=tool.so ./app */
    for (size_t i = 0; words[i]; i++) {
        list = value_in(words[i], key);
        if (list && !ft_after(list, entry) && ft_is_word_of_env(words, i)) {
            words[i] = JOIN(key, "=", entry, ":", list);
        }
    }
}

static void add_value(char kind, const char *key, const char *value)
{
    const char *own = value_or(key, NULL);
    bool differs = own && !ft_is_same(own, value);
    if (differs && kind != FT_PACKED_INHERITED && is_speaker()) {
        put(STDERR_FILENO, kind == FT_PACKED_FORCED
                               ? JOIN("fragtune: warning: the launch sets ", key, "=", own,
                                      "; the ranks get '", value, "'\n")
                               : JOIN("fragtune: warning: ", key, "=", own,
                                      " in the launch wins over the file's ", value, "\n"));
    }
    if (differs && kind == FT_PACKED_DEFAULT) {
        set(FT_NOTICED_VARIABLE, "1");
    }
    if (!own || (differs && kind == FT_PACKED_FORCED)) {
        set(key, value);
    }
}

static int hex_value(char digit)
{
    return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

static void unescape(char *text)
{
    const char *from = text;
    for (; *from; from++, text++) {
        *text = *from;
        if (ft_after(from, "\\x") && from[2] && from[3]) {
            *text = (char)(16 * hex_value(from[2]) + hex_value(from[3]));
            from += 3;
        }
    }
    *text = '\0';
}

static void unpack(char **words)
{
    char *rest = JOIN(value_or(FT_PACKED_FOR_OPEN_MPI, value_or(FT_PACKED_FOR_SLURM, "")));
    while (*rest) {
        char *record = rest;
        rest = cut(rest, '/');
        unescape(record);
        const char *value = cut(record, '=');
        if (*record == FT_PACKED_ENTRY) {
            add_entry(record + 1, value, words);
        } else if (*record) {
            add_value(*record, record + 1, value);
        }
    }
}

/* Returns only on failure, with the errno. */
static long execute(char *path, char **words)
{
    return -ft_system_call(SYS_execve, (long)path, (long)words, (long)variables, 0);
}

/* Slurm runs one prolog only, so we run the user's, and build on what it exports. */
static void run_user_prolog(char *path)
{
    static char output[PROLOG_BYTES];
    int ends[2] = {-1, -1};
    long child = ft_system_call(SYS_pipe2, (long)ends, O_CLOEXEC, 0, 0);
    child = child < 0 ? child : ft_system_call(SYS_clone, SIGCHLD, 0, 0, 0);
    if (child == 0 && ft_system_call(SYS_dup3, ends[1], STDOUT_FILENO, 0, 0) >= 0) {
        execute(path, (char *[]){path, NULL});
    }
    if (child <= 0) {
        put(STDERR_FILENO, JOIN("fragtune: cannot run the task prolog ", path, "\n"));
        leave(STATUS_NOT_RUNNABLE);
    }
    ft_system_call(SYS_close, ends[1], 0, 0, 0);
    for (long size = 0, got = 1; got > 0; size += got) {
        got = ft_system_call(SYS_read, ends[0], (long)(output + size), PROLOG_BYTES - 1 - size, 0);
    }
    ft_system_call(SYS_close, ends[0], 0, 0, 0);
    int status = 0;
    if (ft_system_call(SYS_wait4, child, (long)&status, 0, 0) < 0 || status != 0) {
        leave(status >> 8 ? status >> 8 : 1);
    }
    for (char *line = output, *rest = NULL; *line; line = rest) {
        rest = cut(line, '\n');
        const char *assignment = ft_after(line, "export ");
        if (assignment && line[ft_span(line, '=')]) {
            set(assignment, cut(line, '='));
        } else {
            put(STDOUT_FILENO, JOIN(line, "\n"));
        }
    }
}

static void check_trace_folder(void)
{
    static struct utsname system;
    const char *folder = value_or("FRAGTUNE_TRACE_DIR", "");
    if (*folder && ft_is_same(value_or("OMPI_COMM_WORLD_LOCAL_RANK", ""), "0") &&
        ft_system_call(SYS_faccessat, AT_FDCWD, (long)folder, F_OK, 0) != 0 &&
        ft_system_call(SYS_uname, (long)&system, 0, 0, 0) == 0) {
        put(STDERR_FILENO, JOIN("fragtune: warning: ", system.nodename, " does not see ", folder,
                                "; record into a shared folder\n"));
    }
}

/* Open MPI also looks for the program under --path and in the working folder. */
static _Noreturn void become(char **words)
{
    const char *name = words[0];
    long cause = ENOENT;
    if (name[ft_span(name, '/')]) {
        cause = execute(words[0], words);
    } else {
        char *rest = JOIN(value_or("OMPI_exec_path", ""), ":", value_or("PATH", ""), ":.");
        while (*rest) {
            const char *folder = rest;
            rest = cut(rest, ':');
            long failure = *folder ? execute(JOIN(folder, "/", name), words) : ENOENT;
            cause = failure == ENOENT || failure == ENOTDIR ? cause : failure;
        }
    }
    put(STDERR_FILENO,
        JOIN("fragtune: cannot run ", name, ": ",
             cause == ENOENT ? "there is no such program" : "it is not executable", "\n"));
    leave(cause == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_RUNNABLE);
}

static _Noreturn void serve(char **words, char **environment)
{
    for (size_t i = 0; environment[i]; i++) {
        if (i == MOST_VARIABLES) {
            refuse_size();
        }
        variables[i] = environment[i];
    }
    is_prolog = !words[0];
    if (is_prolog && *value_or(FT_USER_PROLOG_VARIABLE, "")) {
        run_user_prolog(JOIN(value_or(FT_USER_PROLOG_VARIABLE, "")));
    }
    unpack(words);
    if (!words[0]) {
        leave(0);
    }
    check_trace_folder();
    become(words);
}

#ifdef FRAGTUNE_BARE
__attribute__((used)) static void enter(char **stack)
{
    size_t count = (size_t)stack[0];
    serve(stack + 2, stack + count + 2);
}

__asm__(".pushsection .text\n.globl _start\n_start:\n" FT_BARE_ENTRY("enter") "\n.popsection");
#else
int main(int count, char **words, char **environment)
{
    serve(words + (count > 0), environment);
}
#endif
