#include "cli/markup.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
    TERMINAL_WIDTH = 80,
    MEANING_COLUMN = 28,
    MARKDOWN_WIDTH = 110
};

/* Prints words from the column `indent` on, where the cursor already is. */
static void print_wrapped(const char *text, int indent, int width)
{
    int column = indent;
    while (*text) {
        int length = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + length > width) {
            printf("\n%*s", indent, "");
            column = indent;
        }
        column += printf("%s%.*s", column > indent ? " " : "", length, text);
        text += length + (int)strspn(text + length, " \n");
    }
    putchar('\n');
}

/* Puts a backslash before each of the `special` characters. */
static void print_escaped(const char *text, const char *special)
{
    for (; *text; text++) {
        if (strchr(special, *text)) {
            putchar('\\');
        }
        putchar(*text == '\n' ? ' ' : *text);
    }
}

static void terminal_heading(const char *title)
{
    puts(title);
}

static void terminal_paragraph(const char *text)
{
    putchar('\n');
    print_wrapped(text, 0, TERMINAL_WIDTH);
}

static void terminal_command_line(const char *label, const char *line)
{
    printf("\n%s: %s\n", label, line);
}

static void terminal_begin_terms(const char *kind)
{
    printf("\n%ss:\n", kind);
}

static void terminal_term(const char *term, const char *meaning)
{
    int column = printf("  %s", term);
    bool fits = column + 2 <= MEANING_COLUMN;
    printf("%s%*s", fits ? "" : "\n", MEANING_COLUMN - (fits ? column : 0), "");
    print_wrapped(meaning, MEANING_COLUMN, TERMINAL_WIDTH);
}

const cli_markup cli_terminal_markup = {terminal_heading, terminal_paragraph, terminal_command_line,
                                        terminal_begin_terms, terminal_term};

/* "\&" keeps a line that starts with a full stop or a quote from being a request. */
static void roff_line(const char *request, const char *text)
{
    printf("%s\\&", request);
    print_escaped(text, "\\-");
    putchar('\n');
}

static void roff_heading(const char *title)
{
    roff_line(".SH\n", title);
}

static void roff_paragraph(const char *text)
{
    roff_line(".PP\n", text);
}

static void roff_command_line(const char *label, const char *line)
{
    printf(".PP\n%s:\n", label);
    roff_line(".B\n", line);
}

static void roff_begin_terms(const char *kind)
{
    printf(".PP\n%ss:\n", kind);
}

static void roff_term(const char *term, const char *meaning)
{
    roff_line(".TP\n", term);
    roff_line("", meaning);
}

const cli_markup cli_roff_markup = {roff_heading, roff_paragraph, roff_command_line,
                                    roff_begin_terms, roff_term};

static void markdown_heading(const char *title)
{
    printf("\n## %s\n", title);
}

static void markdown_paragraph(const char *text)
{
    putchar('\n');
    print_wrapped(text, 0, MARKDOWN_WIDTH);
}

static void markdown_command_line(const char *label, const char *line)
{
    printf("\n%s: `%s`\n", label, line);
}

static void markdown_begin_terms(const char *kind)
{
    printf("\n| %s | Meaning |\n|---|---|\n", kind);
}

static void markdown_term(const char *term, const char *meaning)
{
    fputs("| `", stdout);
    print_escaped(term, "|");
    fputs("` | ", stdout);
    print_escaped(meaning, "|*<");
    puts(" |");
}

const cli_markup cli_markdown_markup = {markdown_heading, markdown_paragraph, markdown_command_line,
                                        markdown_begin_terms, markdown_term};
