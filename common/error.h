/* Failures: a function that can fail returns 0 or -1 and explains itself in a
 * caller-owned message. */
#ifndef FRAGTUNE_COMMON_ERROR_H
#define FRAGTUNE_COMMON_ERROR_H

#define FT_PRINTF(format_index, first_index) \
    __attribute__((format(printf, format_index, first_index)))

/* One line, with no final newline and no program name: the thing, the cause and the way out. */
typedef struct ft_error {
    char message[1024];
} ft_error;

/* Sets the message. `error` may be NULL, and the arguments may point into its old message. */
void ft_error_set(ft_error *error, const char *format, ...) FT_PRINTF(2, 3);

/* Sets the message and appends ": " and the text of the current errno. */
void ft_error_set_errno(ft_error *error, const char *format, ...) FT_PRINTF(2, 3);

/* Puts context and ": " in front of the message that is already there. */
void ft_error_prefix(ft_error *error, const char *format, ...) FT_PRINTF(2, 3);

/* Each of these yields -1, for `return ft_fail(...)`.
 * They are macros so that compilers see that. */
#define ft_fail(...) (ft_error_set(__VA_ARGS__), ft_failure())
#define ft_fail_errno(...) (ft_error_set_errno(__VA_ARGS__), ft_failure())
#define ft_fail_within(...) (ft_error_prefix(__VA_ARGS__), ft_failure())
#define ft_fail_memory(error) ft_fail(error, "out of memory")

static inline int ft_failure(void)
{
    return -1;
}

/* Where a library sends what the user should know although the work goes on. */
typedef struct ft_warnings {
    void (*emit)(void *context, const char *message);
    void *context;
} ft_warnings;

/* Formats one line and emits it. `warnings` may be NULL. */
void ft_warn(const ft_warnings *warnings, const char *format, ...) FT_PRINTF(2, 3);

#endif
