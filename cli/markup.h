/* Three ways to set the same help on stdout: for a terminal, a manual page and Markdown. */
#ifndef FRAGTUNE_CLI_MARKUP_H
#define FRAGTUNE_CLI_MARKUP_H

typedef struct cli_markup {
    void (*heading)(const char *title);
    void (*paragraph)(const char *text);
    void (*command_line)(const char *label, const char *line);
    void (*begin_terms)(const char *kind);
    void (*term)(const char *term, const char *meaning);
} cli_markup;

extern const cli_markup cli_terminal_markup;
extern const cli_markup cli_roff_markup;
extern const cli_markup cli_markdown_markup;

#endif
