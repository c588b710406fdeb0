#include "common/assignments.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "common/bounds.h"
#include "common/text.h"

/* The length of the variable's name at the start of the text; 0 if there is none. */
static size_t name_length(const char *text)
{
    static const char ALLOWED[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    return isdigit((unsigned char)*text) ? 0 : strspn(text, ALLOWED);
}

bool ft_is_variable_name(const char *text)
{
    return *text && text[name_length(text)] == '\0';
}

int ft_assignments_add(ft_assignments *list, const char *key, const char *value)
{
    ft_assignment assignment = {.key = strdup(key), .value = strdup(value)};
    if (!assignment.key || !assignment.value || ft_array_push(list, assignment) != 0) {
        free(assignment.key);
        free(assignment.value);
        return -1;
    }
    return 0;
}

const char *ft_assignments_find(const ft_assignments *list, const char *key)
{
    for (size_t i = list->count; i > 0; i--) {
        if (strcmp(list->items[i - 1].key, key) == 0) {
            return list->items[i - 1].value;
        }
    }
    return NULL;
}

static const char BETWEEN_WORDS[] = " \t;";

/* Whether only a `;`, space or a comment is left. `#` starts a comment only after a space. */
static bool ends_value(const char *rest)
{
    const char *next = rest + strspn(rest, BETWEEN_WORDS);
    return *next == '\0' || (*next == '#' && next > rest);
}

/* A shell takes "A=1 B=2" and "A=1; B=2" for two assignments. As one, B would be lost. */
static bool starts_assignment(const char *word)
{
    size_t length = name_length(word);
    return length > 0 && word[length + strspn(word + length, " \t")] == '=';
}

/* Removes the quotes, the escapes and what follows the value, in place. */
static int unquote(char *value, ft_error *error)
{
    char *out = value;
    char quote = '\0';
    const char *start = ends_value(value) ? "" : ft_text_trim(value);
    for (const char *in = start; *in; in++) {
        size_t gap = quote ? 0 : strspn(in, BETWEEN_WORDS);
        bool escapes =
            *in == '\\' && in[1] && (!quote || (quote == '"' && strchr("\"\\$`", in[1])));
        if (gap > 0 && ends_value(in)) {
            break;
        }
        if (gap > 0 && starts_assignment(in + gap)) {
            return ft_fail(error, "'%.60s' needs a line of its own, or quotes around the value",
                           in + gap);
        }
        if (gap > 0) {
            memmove(out, in, gap);
            out += gap;
            in += gap - 1;
        } else if (escapes) {
            *out++ = *++in;
        } else if (*in == quote) {
            quote = '\0';
        } else if (!quote && (*in == '"' || *in == '\'')) {
            quote = *in;
        } else if ((quote != '\'' && (*in == '$' || *in == '`')) || (in == start && *in == '~')) {
            return ft_fail(error,
                           "'%c' is not expanded here; write the value out, or put it in "
                           "single quotes",
                           *in);
        } else {
            *out++ = *in;
        }
    }
    *out = '\0';
    return quote ? ft_fail(error, "the quote %c is never closed", quote) : 0;
}

static int parse_line(ft_assignments *list, char *line, size_t line_number, ft_error *error)
{
    line = ft_text_trim(line);
    if (*line == '\0' || *line == '#') {
        return 0;
    }
    static const char EXPORT[] = "export";
    if (strncasecmp(line, EXPORT, strlen(EXPORT)) == 0 &&
        isblank((unsigned char)line[strlen(EXPORT)])) {
        line += strlen(EXPORT);
    }
    char *equals = strchr(line, '=');
    if (!equals) {
        return ft_fail(error, "'%.60s' is not KEY=value; start a comment with #",
                       ft_text_trim(line));
    }
    *equals = '\0';
    const char *key = ft_text_trim(line);
    if (!ft_is_variable_name(key)) {
        return ft_fail(error, "'%.60s' is not a name of letters, digits and underscores", key);
    }
    if (unquote(equals + 1, error) != 0) {
        return ft_fail_within(error, "%s", key);
    }
    if (ft_assignments_add(list, key, equals + 1) != 0) {
        return ft_fail_memory(error);
    }
    list->items[list->count - 1].line_number = line_number;
    return 0;
}

int ft_assignments_parse(ft_assignments *list, ft_text_file *file, const char *name,
                         ft_error *error)
{
    for (char *line = ft_text_file_next_line(file); line; line = ft_text_file_next_line(file)) {
        if (parse_line(list, line, file->line_number, error) != 0) {
            return ft_fail_within(error, "%s:%zu", name, file->line_number);
        }
    }
    return 0;
}

int ft_assignments_read(ft_assignments *list, const char *path, ft_error *error)
{
    ft_text_file file;
    if (ft_text_file_read(&file, path, FT_MAX_SETTINGS_BYTES, error) != 0) {
        return -1;
    }
    int status = ft_assignments_parse(list, &file, path, error);
    ft_text_file_free(&file);
    return status;
}

void ft_assignment_write(FILE *stream, const char *key, const char *value)
{
    fprintf(stream, "%s=", key);
    ft_text_write_shell_word(stream, value);
    fputc('\n', stream);
}

void ft_assignments_free(ft_assignments *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i].key);
        free(list->items[i].value);
    }
    ft_array_free(list);
}
